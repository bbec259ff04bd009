# arch: sm_90a
# owners: dense=64 low_rank=32
# others: x=8 X=6 W=6 Down=4 k0=1 m0=1 n0=1
import triton
import triton.language as tl


@triton.jit
def _tile(base, row0, col0, stride, ROWS: tl.constexpr, COLS: tl.constexpr):
    return tl.load(base + (row0 + tl.arange(0, ROWS))[:, None] * stride + (col0 + tl.arange(0, COLS))[None, :])


@triton.jit
def lora_linear(X, W, Down, Up, Y, N, K, TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr, RANK: tl.constexpr):
    m0, n0 = tl.program_id(0) * TM, tl.program_id(1) * TN
    dense, low_rank = tl.zeros((TM, TN), tl.float32), tl.zeros((TM, RANK), tl.float32)
    for k0 in tl.range(0, K, TK):
        x = _tile(X, m0, k0, K, TM, TK)
        dense += tl.dot(x, _tile(W, k0, n0, N, TK, TN))
        low_rank += tl.dot(x, _tile(Down, k0, 0, RANK, TK, RANK))
    dense = tl.dot(low_rank.to(tl.bfloat16), _tile(Up, 0, n0, N, RANK, TN), dense)
    out = Y + (m0 + tl.arange(0, TM))[:, None] * N + (n0 + tl.arange(0, TN))[None, :]
    tl.store(out, dense.to(tl.bfloat16))


KERNEL = lora_linear
TYPES = {name: "*bf16" for name in ("X", "W", "Down", "Up", "Y")}
CONSTANTS = {"TM": 128, "TN": 128, "TK": 32, "RANK": 64}
OPTIONS = {"num_warps": 8, "num_stages": 3}
