# arch: sm_80
# owners: weight=32 bias=32 centred=32
# others: x=32 y=32 mean=1 var=12 rstd=1 cols=8 row=1 X=2 Y=2
import triton
import triton.language as tl


@triton.jit
def statistics(values, N: tl.constexpr):
    mean = tl.sum(values, 0) / N
    centred = values - mean
    var = tl.sum(centred * centred, 0) / N
    return centred, var


@triton.jit
def layer_norm(X, W, B, Y, rows, eps, N: tl.constexpr):
    cols = tl.arange(0, N)
    weight = tl.load(W + cols)
    bias = tl.load(B + cols)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        x = tl.load(X + row * N + cols)
        centred, var = statistics(x, N)
        rstd = tl.rsqrt(var + eps)
        y = centred * rstd * weight + bias
        tl.store(Y + row * N + cols, y)


KERNEL = layer_norm
TYPES = {"X": "*fp32", "W": "*fp32", "B": "*fp32", "Y": "*fp32", "eps": "fp32"}
CONSTANTS = {"N": 4096}
OPTIONS = {"num_warps": 4}
