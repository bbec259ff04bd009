// arch: sm_89
// owners: psum|sum=64 group_scale=8
// others: levels=8 biased|res=8 weight=4 act=4 qw=2 column=1 group=1 k=1 inputs=2 qweight=2
#include <cuda_fp16.h>
#include <cstdint>

constexpr int kBatch = 4;
constexpr int kPacks = 2;

template <int lut>
__device__ __forceinline__ uint32_t lop3(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t res;
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(res) : "r"(a), "r"(b), "r"(c), "n"(lut));
  return res;
}

__device__ __forceinline__ void dequantize(uint32_t packed, half2 (&result)[4]) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    uint32_t biased = lop3<0xea>(packed >> (4 * i), 0x000f000f, 0x64006400);
    result[i] = __hsub2(reinterpret_cast<half2&>(biased), __float2half2_rn(1032.f));
  }
}

// Each thread makes 16 output channels for a few tokens.
__global__ void __launch_bounds__(128)
gemv_w4a16(const half2* __restrict__ inputs, const uint2* __restrict__ qweight, const half2* __restrict__ scales,
           float2* __restrict__ outputs, int groups, int group_size, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float2 psum[kBatch][kPacks * 4] = {};
#pragma unroll 1
  for (int group = 0; group < groups; ++group) {
    half2 group_scale[kPacks * 4];
#pragma unroll
    for (int n = 0; n < kPacks * 4; ++n) group_scale[n] = scales[(group * columns + column) * kPacks * 4 + n];
#pragma unroll 1
    for (int k = group * group_size; k < (group + 1) * group_size; ++k) {
      const uint2 qw = qweight[k * columns + column];
      const float2 act[2] = {__half22float2(inputs[2 * k]), __half22float2(inputs[2 * k + 1])};
#pragma unroll
      for (int p = 0; p < kPacks; ++p) {
        half2 levels[4];
        dequantize(p ? qw.y : qw.x, levels);
#pragma unroll
        for (int n = 0; n < 4; ++n) {
          const float2 weight = __half22float2(__hmul2(levels[n], group_scale[p * 4 + n]));
#pragma unroll
          for (int b = 0; b < kBatch; ++b) {
            float2& sum = psum[b][p * 4 + n];
            sum.x = fmaf(weight.x, b & 1 ? act[b / 2].y : act[b / 2].x, sum.x);
            sum.y = fmaf(weight.y, b & 1 ? act[b / 2].y : act[b / 2].x, sum.y);
          }
        }
      }
    }
  }
#pragma unroll
  for (int b = 0; b < kBatch; ++b)
#pragma unroll
    for (int n = 0; n < kPacks * 4; ++n) outputs[(column * kBatch + b) * kPacks * 4 + n] = psum[b][n];
}
