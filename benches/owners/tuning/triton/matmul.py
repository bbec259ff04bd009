# arch: sm_90a
# owners: acc=128
# others: a_ptrs=16 b_ptrs=16 a=16 b=16 rm=4 rn=4 rk=4 k=1 pid_m=1 pid_n=1 c_ptrs=32 c=64
import triton
import triton.language as tl


@triton.jit
def matmul(A, B, C, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    pid_m, pid_n = tl.program_id(0), tl.program_id(1)
    rm = pid_m * BM + tl.arange(0, BM)
    rn = pid_n * BN + tl.arange(0, BN)
    rk = tl.arange(0, BK)
    a_ptrs = A + rm[:, None] * K + rk[None, :]
    b_ptrs = B + rk[:, None] * N + rn[None, :]
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for k in range(0, K, BK):
        a = tl.load(a_ptrs)
        b = tl.load(b_ptrs)
        acc = tl.dot(a, b, acc)
        a_ptrs += BK
        b_ptrs += BK * N
    c = acc.to(tl.float16)
    c_ptrs = C + rm[:, None] * N + rn[None, :]
    tl.store(c_ptrs, c)


KERNEL = matmul
TYPES = {"A": "*fp16", "B": "*fp16", "C": "*fp16"}
CONSTANTS = {"BM": 128, "BN": 128, "BK": 32}
OPTIONS = {"num_warps": 4, "num_stages": 3}
