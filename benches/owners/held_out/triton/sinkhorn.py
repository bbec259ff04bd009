# arch: sm_100a
# owners: gibbs=128 u=32
# others: v=68 idx=2 offsets=2
import triton
import triton.language as tl


@triton.jit
def sinkhorn_kernel(cost_ptr, plan_ptr, inv_temperature, n_iters, SIZE: tl.constexpr):
    idx = tl.arange(0, SIZE)
    offsets = tl.program_id(0) * SIZE * SIZE + idx[:, None] * SIZE + idx[None, :]
    gibbs = tl.exp2(-tl.load(cost_ptr + offsets) * inv_temperature)
    u = tl.full((SIZE, 1), 1.0, tl.float32)
    v = tl.full((1, SIZE), 1.0, tl.float32)
    for _ in range(n_iters):
        u = 1.0 / tl.sum(gibbs * v, axis=1, keep_dims=True)
        v = 1.0 / tl.sum(gibbs * u, axis=0, keep_dims=True)
    tl.store(plan_ptr + offsets, u * gibbs * v)


KERNEL = sinkhorn_kernel
TYPES = {"cost_ptr": "*fp32", "plan_ptr": "*fp32", "inv_temperature": "fp32"}
CONSTANTS = {"SIZE": 128}
OPTIONS = {"num_warps": 4}
