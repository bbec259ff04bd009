# arch: sm_90a
# owners: cos=16 sin=16 x1=14 x2=14
# others: x1=2 x2=2 y1=16 y2=16 offs=8 tokens=4 feats=4 head=1 base=18 x_ptr=2
import triton
import triton.language as tl


@triton.jit
def _load_halves(ptr, HALF: tl.constexpr):
    return tl.load(ptr), tl.load(ptr + HALF)


@triton.jit
def _rope_fwd(x_ptr, cos_ptr, sin_ptr, n_heads, head_stride, BLOCK_T: tl.constexpr, HALF: tl.constexpr):
    tokens = tl.program_id(0) * BLOCK_T + tl.arange(0, BLOCK_T)
    feats = tl.arange(0, HALF)
    offs = tokens[:, None] * HALF + feats[None, :]
    cos, sin = tl.load(cos_ptr + offs), tl.load(sin_ptr + offs)
    for head in range(n_heads):
        base = x_ptr + head * head_stride + tokens[:, None] * (2 * HALF) + feats[None, :]
        x1, x2 = _load_halves(base, HALF)
        y1 = x1 * cos - x2 * sin
        y2 = x2 * cos + x1 * sin
        tl.store(base, y1)
        tl.store(base + HALF, y2)


KERNEL = _rope_fwd
TYPES = {"x_ptr": "*fp32", "cos_ptr": "*fp32", "sin_ptr": "*fp32"}
CONSTANTS = {"BLOCK_T": 32, "HALF": 64}
OPTIONS = {"num_warps": 4}
