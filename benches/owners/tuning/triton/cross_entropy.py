# arch: sm_86
# owners: logits=64
# others: logits=16 peak=8 total=8 label=1 vocab=16 row=1 logits_ptr=12 grad=16
import triton
import triton.language as tl


@triton.jit
def cross_entropy_grad(logits_ptr, labels_ptr, loss_ptr, stride, VOCAB: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    logits_ptr += row * stride
    vocab = tl.arange(0, VOCAB)
    label = tl.load(labels_ptr + row)
    logits = tl.load(
        logits_ptr + vocab,
        eviction_policy="evict_first",
    )
    peak = tl.max(logits, axis=0)
    logits -= peak
    logits = tl.exp(logits)
    total = tl.sum(logits, axis=0)
    tl.store(loss_ptr + row, peak + tl.log(total) - tl.load(logits_ptr + label))
    logits = logits * (1.0 / total)
    grad = tl.where(vocab == label, logits - 1.0, logits)
    tl.store(logits_ptr + vocab, grad)


KERNEL = cross_entropy_grad
TYPES = {"logits_ptr": "*fp32", "labels_ptr": "*i32", "loss_ptr": "*fp32"}
CONSTANTS = {"VOCAB": 16384}
OPTIONS = {"num_warps": 8}
