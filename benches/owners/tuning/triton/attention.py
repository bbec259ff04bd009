# arch: sm_90a
# owners: acc=64 qk=32
# others: p=32 q=32 k=16 v=16 m_i=2 l_i=2 m_new=8 alpha=2 rows=8 dims=2 keys=8 start=1 K=2 V=2
import triton
import triton.language as tl


@triton.jit
def online_softmax(qk, m_i, l_i):
    m_new = tl.maximum(m_i, tl.max(qk, 1))
    p = tl.exp2(qk - m_new[:, None])
    alpha = tl.exp2(m_i - m_new)
    return p, alpha, m_new, l_i * alpha + tl.sum(p, 1)


@triton.jit
def attention(Q, K, V, Out, seq, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    dims = tl.arange(0, D)
    q = tl.load(Q + rows[:, None] * D + dims[None, :])
    m_i = tl.full((BM,), float("-inf"), tl.float32)
    l_i = tl.zeros((BM,), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for start in range(0, seq, BN):
        keys = start + tl.arange(0, BN)
        k = tl.load(K + keys[None, :] * D + dims[:, None])
        qk = tl.dot(q, k)
        p, alpha, m_i, l_i = online_softmax(qk, m_i, l_i)
        v = tl.load(V + keys[:, None] * D + dims[None, :])
        acc = tl.dot(p.to(tl.float16), v, acc * alpha[:, None])
    acc = acc / l_i[:, None]
    tl.store(Out + rows[:, None] * D + dims[None, :], acc.to(tl.float16))


KERNEL = attention
TYPES = {"Q": "*fp16", "K": "*fp16", "V": "*fp16", "Out": "*fp16"}
CONSTANTS = {"BM": 128, "BN": 64, "D": 128}
OPTIONS = {"num_warps": 8, "num_stages": 2}
