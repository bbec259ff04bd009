# arch: sm_90a
# owners: dk|grad_k=64 dv|grad_v=64 pT=16 dpT=16
# others: sT=16 dsT=16 lse=8 delta=8 q=8 do=8 k=8 v=8 offs_n=8 offs_m=8 offs_d=2 start_m=1 tile=8
import triton
import triton.language as tl


@triton.jit
def _sweep_queries(grad_k, grad_v, k, v, Q, DO, LSE, DELTA, n_ctx, offs_d, BLOCK_M: tl.constexpr, DIM: tl.constexpr):
    for start_m in tl.range(0, n_ctx, BLOCK_M):
        offs_m = start_m + tl.arange(0, BLOCK_M)
        q = tl.load(Q + offs_m[:, None] * DIM + offs_d[None, :])
        do = tl.load(DO + offs_m[:, None] * DIM + offs_d[None, :])
        lse = tl.load(LSE + offs_m)
        delta = tl.load(DELTA + offs_m)
        sT = tl.dot(k, tl.trans(q))
        pT = tl.math.exp2(sT - lse[None, :])
        grad_v += tl.dot(pT.to(tl.bfloat16), do)
        dpT = tl.dot(v, tl.trans(do))
        dsT = pT * (dpT - delta[None, :])
        grad_k += tl.dot(dsT.to(tl.bfloat16), q)
    return grad_k, grad_v


@triton.jit
def _attn_bwd(Q, K, V, DO, DK, DV, LSE, DELTA, n_ctx, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, DIM: tl.constexpr):
    offs_n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)
    offs_d = tl.arange(0, DIM)
    tile = offs_n[:, None] * DIM + offs_d[None, :]
    k = tl.load(K + tile)
    v = tl.load(V + tile)
    dk = tl.zeros([BLOCK_N, DIM], dtype=tl.float32)
    dv = tl.zeros([BLOCK_N, DIM], dtype=tl.float32)
    dk, dv = _sweep_queries(dk, dv, k, v, Q, DO, LSE, DELTA, n_ctx, offs_d, BLOCK_M, DIM)
    tl.store(DK + tile, dk.to(tl.bfloat16))
    tl.store(DV + tile, dv.to(tl.bfloat16))


KERNEL = _attn_bwd
TYPES = {**dict.fromkeys(["Q", "K", "V", "DO", "DK", "DV"], "*bf16"), "LSE": "*fp32", "DELTA": "*fp32"}
CONSTANTS = {"BLOCK_M": 32, "BLOCK_N": 64, "DIM": 128}
OPTIONS = {"num_warps": 4, "num_stages": 2}
