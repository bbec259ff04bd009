# arch: sm_89
# owners: b_h=64 b_q=16 b_k=16
# others: b_v=8 b_g=1 b_o=16 p_q=4 p_k=4 p_v=4 p_o=4 p_g=2 p_h=8 o_k=4 o_v=4 i_bh=1
import triton
import triton.language as tl


@triton.jit
def fused_recurrent_fwd(q, k, v, g, o, h0, T, BK: tl.constexpr, BV: tl.constexpr):
    i_bh = tl.program_id(0)
    o_k, o_v = tl.arange(0, BK), tl.arange(0, BV)
    p_q = q + i_bh * T * BK + o_k
    p_k = k + i_bh * T * BK + o_k
    p_v = v + i_bh * T * BV + o_v
    p_o = o + i_bh * T * BV + o_v
    p_g = g + i_bh * T
    p_h = h0 + i_bh * BK * BV + o_k[:, None] * BV + o_v[None, :]
    b_h = tl.load(p_h)
    for _ in range(T):
        b_q = tl.load(p_q)
        b_k = tl.load(p_k)
        b_v = tl.load(p_v)
        b_g = tl.load(p_g)
        b_h *= tl.exp(b_g)
        b_h += b_k[:, None] * b_v[None, :]
        b_o = tl.sum(b_h * b_q[:, None], 0)
        tl.store(p_o, b_o)
        p_q += BK
        p_k += BK
        p_v += BV
        p_o += BV
        p_g += 1


KERNEL = fused_recurrent_fwd
TYPES = {name: "*fp32" for name in ("q", "k", "v", "g", "o", "h0")}
CONSTANTS = {"BK": 64, "BV": 128}
OPTIONS = {"num_warps": 4, "num_stages": 1}
