# arch: sm_80
# owners: out_re|cr=32 out_im|ci=32
# others: a_re|ar=16 a_im|ai=16 b_re|br=20 b_im|bi=16 a_offs=8 b_offs=8 m=4 n=4 k=4 c_offs=8 step=1
import triton
import triton.language as tl


@triton.jit
def complex_fma(ar, ai, br, bi, cr, ci):
    cr = tl.dot(ar, br, cr)
    cr = tl.dot(-ai, bi, cr)
    ci = tl.dot(ar, bi, ci)
    ci = tl.dot(ai, br, ci)
    return cr, ci


@triton.jit
def cgemm(a_ptr, b_ptr, c_ptr, size, plane, TILE: tl.constexpr, DEPTH: tl.constexpr):
    m = tl.program_id(0) * TILE + tl.arange(0, TILE)
    n = tl.program_id(1) * TILE + tl.arange(0, TILE)
    k = tl.arange(0, DEPTH)
    a_offs = m[:, None] * size + k[None, :]
    b_offs = k[:, None] * size + n[None, :]
    out_re = tl.zeros([TILE, TILE], tl.float32)
    out_im = tl.zeros_like(out_re)
    for step in range(tl.cdiv(size, DEPTH)):
        a_re = tl.load(a_ptr + step * DEPTH + a_offs)
        a_im = tl.load(a_ptr + plane + step * DEPTH + a_offs)
        b_re = tl.load(b_ptr + step * DEPTH * size + b_offs)
        b_im = tl.load(b_ptr + plane + step * DEPTH * size + b_offs)
        out_re, out_im = complex_fma(a_re, a_im, b_re, b_im, out_re, out_im)
    c_offs = m[:, None] * size + n[None, :]
    tl.store(c_ptr + c_offs, out_re)
    tl.store(c_ptr + plane + c_offs, out_im)


KERNEL = cgemm
TYPES = {"a_ptr": "*fp16", "b_ptr": "*fp16", "c_ptr": "*fp32"}
CONSTANTS = {"TILE": 64, "DEPTH": 16}
OPTIONS = {"num_warps": 4, "num_stages": 3}
