# arch: sm_100a
# owners: running_max=32 running_sum=32
# others: running_max=8 logits=32 cols=8 row=1 X=2 Out=2
import triton
import triton.language as tl


@triton.jit
def column_softmax(X, Out, rows, pitch, BLOCK: tl.constexpr):
    cols = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    running_max, running_sum = tl.full((BLOCK,), -1e30, tl.float32), tl.zeros((BLOCK,), tl.float32)
    for row in range(rows):
        logits = tl.load(X + row * pitch + cols)
        running_sum *= tl.exp2(tl.minimum(running_max - logits, 0.0))
        running_max = tl.maximum(running_max, logits)
        running_sum += tl.exp2(
            logits - running_max,
        )
    tl.store(Out + cols, running_max)
    tl.store(Out + pitch + cols, running_sum)


KERNEL = column_softmax
TYPES = {"X": "*fp32", "Out": "*fp32"}
CONSTANTS = {"BLOCK": 4096}
OPTIONS = {"num_warps": 4}
