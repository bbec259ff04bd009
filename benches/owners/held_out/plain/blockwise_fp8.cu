// arch: sm_90a
// owners: final_accum|shifted=96 accum=32
// others: row_scale=2 k_block=1 stage=1 scales_a=2 gmem_d=2
#include <cstdint>

#define ACC8(d, i) \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), \
      "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])

struct Wgmma64x64x32 {
  static constexpr int kNumAccum = 32;

  __device__ static void issue(uint64_t desc_a, uint64_t desc_b, float* d, bool keep) {
    asm volatile(
        "{\n.reg .pred p;\nsetp.ne.b32 p, %34, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n64k32.f32.e4m3.e4m3 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
        "%32, %33, p, 1, 1;\n}\n"
        : ACC8(d, 0), ACC8(d, 8),
          ACC8(d, 16), ACC8(d, 24)
        : "l"(desc_a), "l"(desc_b), "r"(int(keep)));
  }
};

__device__ __forceinline__ uint64_t make_desc(const void* smem) {
  return (__cvta_generic_to_shared(smem) & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62;
}

__device__ __forceinline__ void fence_operand(float& reg) { asm volatile("" : "+f"(reg)::"memory"); }

// The math warps of a GEMM with one scale for each 128 values of a row.
__global__ void __launch_bounds__(128) blockwise_fp8(const float2* scales_a, float4* gmem_d, int num_k_blocks) {
  using MMA = Wgmma64x64x32;
  constexpr int kWaves = 3;
  extern __shared__ __align__(1024) uint8_t stages[];
  float final_accum[kWaves * MMA::kNumAccum] = {0};
  float accum[MMA::kNumAccum];
#pragma unroll 1
  for (int k_block = 0; k_block < num_k_blocks; ++k_block) {
    const uint8_t* stage = stages + k_block % 4 * 32768;
    __syncthreads();
#pragma unroll
    for (int wave = 0; wave < kWaves; ++wave) {
      const float2 row_scale = scales_a[(k_block * kWaves + wave) * 32 + threadIdx.x / 4];
      for (float& reg : accum) fence_operand(reg);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int k = 0; k < 4; ++k)
        MMA::issue(make_desc(stage + wave * 8192 + k * 32), make_desc(stage + 24576 + k * 32), accum, k);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
      for (float& reg : accum) fence_operand(reg);
      auto shifted = final_accum + wave * MMA::kNumAccum;
#pragma unroll
      for (int i = 0; i < MMA::kNumAccum; ++i) shifted[i] += (i & 2 ? row_scale.y : row_scale.x) * accum[i];
    }
  }
#pragma unroll
  for (int i = 0; i < kWaves * MMA::kNumAccum / 4; ++i)
    gmem_d[(blockIdx.x * 24 + i) * 128 + threadIdx.x] =
        make_float4(final_accum[4 * i], final_accum[4 * i + 1], final_accum[4 * i + 2], final_accum[4 * i + 3]);
}
