# arch: sm_120
# owners: accumulator=128
# others: level=16 activation=16 nibbles=4 b_ptrs=2 x_ptr=2 offs_n=1 k=1
import triton
import triton.language as tl


@triton.jit
def int4_gemv(x_ptr, qweight_ptr, scale_ptr, y_ptr, K, N, TOKENS: tl.constexpr, BLOCK_N: tl.constexpr):
    offs_m = tl.arange(0, TOKENS)[:, None]
    offs_n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    b_ptrs = qweight_ptr + offs_n
    accumulator = tl.zeros((TOKENS, BLOCK_N), dtype=tl.float32)
    for k in range(0, K, 2):
        nibbles = tl.load(b_ptrs, eviction_policy="evict_first")
        for half in tl.static_range(2):
            level = ((nibbles >> 4 * half) & 0xF).to(tl.float32) - 8.0
            activation = tl.load(x_ptr + (k + half) * TOKENS + offs_m)
            accumulator += activation * level
        b_ptrs += N
    tl.store(y_ptr + offs_m * N + offs_n, accumulator * tl.load(scale_ptr + offs_n))


KERNEL = int4_gemv
TYPES = {"x_ptr": "*fp32", "qweight_ptr": "*u8", "scale_ptr": "*fp32", "y_ptr": "*fp32"}
CONSTANTS = {"TOKENS": 8, "BLOCK_N": 2048}
OPTIONS = {"num_warps": 4, "num_stages": 1}
