# arch: sm_100a
# owners: w=16 dw=16 db=16 xhat=16
# others: dy=16 wdy=16 dx=16 c1=6 c2=6 rstd=1 cols=4 row=1 DX=2 DY=2 XHAT=2
import triton
import triton.language as tl


@triton.jit
def _norm_bwd(DX, DY, XHAT, W, RSTD, DW, DB, stride, rows_per_program, BLOCK_N: tl.constexpr):
    cols = tl.arange(0, BLOCK_N)
    first = tl.program_id(0) * rows_per_program
    w = tl.load(W + cols).to(tl.float32)
    dw = tl.zeros((BLOCK_N,), dtype=tl.float32)
    db = tl.zeros((BLOCK_N,), dtype=tl.float32)
    for row in range(first, first + rows_per_program):
        xhat = tl.load(XHAT + row * stride + cols)
        dy = tl.load(DY + row * stride + cols)
        rstd = tl.load(RSTD + row)
        wdy = w * dy
        dw += dy * xhat
        db += dy
        c1 = tl.sum(xhat * wdy, axis=0) / BLOCK_N
        c2 = tl.sum(wdy, axis=0) / BLOCK_N
        dx = (wdy - (xhat * c1 + c2)) * rstd
        tl.store(DX + row * stride + cols, dx)
    tl.store(DW + tl.program_id(0) * BLOCK_N + cols, dw)
    tl.store(DB + tl.program_id(0) * BLOCK_N + cols, db)


KERNEL = _norm_bwd
TYPES = dict.fromkeys(["DX", "DY", "XHAT", "W", "RSTD", "DW", "DB"], "*fp32")
CONSTANTS = {"BLOCK_N": 4096}
OPTIONS = {"num_warps": 8}
