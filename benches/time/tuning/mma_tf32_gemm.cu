// C = A B' in TF32 with mma.sync: a 128 x 128 tile, 32 x 64 for each warp, and fragments from plain shared loads.
// family: mma
// grid: 64, 64
// block: 256
// arguments: f32[8192*768], f32[8192*768], out f32[8192*8192], i32 8192, i32 768
#include "../tensor.cuh"

extern "C" __global__ void mma_tf32_gemm(const uint4* __restrict__ a, const uint4* __restrict__ b,
                                         float2* __restrict__ c, int n, int depth) {
  __shared__ __align__(16) unsigned a_tile[128][36], b_tile[128][36];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 64, chunks = depth / 4;
  const int group = lane / 4, member = lane % 4;
  float sum[2][8][4] = {};
  for (int first = 0; first < chunks; first += 8) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = i * 32 + threadIdx.x / 8, chunk = threadIdx.x % 8;
      reinterpret_cast<uint4*>(a_tile[row])[chunk] = a[(blockIdx.y * 128 + row) * chunks + first + chunk];
      reinterpret_cast<uint4*>(b_tile[row])[chunk] = b[(blockIdx.x * 128 + row) * chunks + first + chunk];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; k += 8) {
      unsigned x[2][4];
#pragma unroll
      for (int i = 0; i < 8; ++i) x[i / 4][i % 4] = a_tile[top + i / 4 * 16 + i % 2 * 8 + group][k + i / 2 % 2 * 4 + member];
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        const unsigned* column = b_tile[left + j * 8 + group] + k + member;
        mma_tf32(sum[0][j], x[0], column[0], column[4]);
        mma_tf32(sum[1][j], x[1], column[0], column[4]);
      }
    }
    __syncthreads();
  }
  float2* corner = c + ((blockIdx.y * 128 + top + group) * n + blockIdx.x * 128 + left) / 2 + member;
#pragma unroll
  for (int i = 0; i < 4; ++i)
#pragma unroll
    for (int j = 0; j < 8; ++j) corner[i * 4 * n + j * 4] = {sum[i / 2][j][i % 2 * 2], sum[i / 2][j][i % 2 * 2 + 1]};
}
