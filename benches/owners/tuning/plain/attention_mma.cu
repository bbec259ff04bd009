// arch: sm_80
// owners: q_frag=32 out_acc=64
// others: scores=16 k_frag=24 v_frag=24 p_frag=8 row_sum=2 lane=1 warp=1 kv=1 q_addr=1 k_addr=1 v_addr=1 i=1
// others: Q=2 K=2 V=2 O=2 seq=1 scale=1
#include "ptx_wrappers.cuh"

constexpr int D = 128, KV = 32, PITCH = D + 8;

__global__ void __launch_bounds__(128) attention(const uint4* Q, const uint4* K, const uint4* V, float2* O, int seq,
                                                 float scale) {
  __shared__ __align__(16) __half tile[2 * KV][PITCH];
  const int lane = threadIdx.x & 31;
  const int warp = threadIdx.x >> 5;
  for (int i = threadIdx.x; i < 64 * 16; i += 128)
    *reinterpret_cast<uint4*>(&tile[i / 16][i % 16 * 8]) = Q[blockIdx.x * 1024 + i];
  __syncthreads();
  uint32_t q_frag[D / 16][4];
  const uint32_t q_addr = shared_address(&tile[warp * 16 + lane % 16][lane / 16 * 8]);
#pragma unroll
  for (int d = 0; d < D / 16; ++d) ldmatrix_x4(q_frag[d], q_addr + d * 32);

  float out_acc[D / 8][4] = {};
  float row_sum[2] = {};
  const uint32_t k_addr = shared_address(&tile[lane % 8 + lane / 16 * 8][lane / 8 % 2 * 8]);
  const uint32_t v_addr = k_addr + KV * PITCH * 2;
  for (int kv = 0; kv < seq; kv += KV) {
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < KV * 16; i += 128) {
      *reinterpret_cast<uint4*>(&tile[i / 16][i % 16 * 8]) = K[kv * 16 + i];
      *reinterpret_cast<uint4*>(&tile[KV + i / 16][i % 16 * 8]) = V[kv * 16 + i];
    }
    __syncthreads();
    float scores[KV / 8][4] = {};
#pragma unroll
    for (int d = 0; d < D / 16; ++d)
#pragma unroll
      for (int n = 0; n < KV / 16; ++n) {
        uint32_t k_frag[4];
        ldmatrix_x4(k_frag, k_addr + n * 16 * PITCH * 2 + d * 32);
        mma_16816(scores[2 * n], q_frag[d], k_frag);
        mma_16816(scores[2 * n + 1], q_frag[d], k_frag + 2);
      }
    uint32_t p_frag[KV / 16][4];
#pragma unroll
    for (int n = 0; n < KV / 8; ++n)
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        scores[n][2 * h] = __expf(scores[n][2 * h] * scale);
        scores[n][2 * h + 1] = __expf(scores[n][2 * h + 1] * scale);
        row_sum[h] += scores[n][2 * h] + scores[n][2 * h + 1];
        p_frag[n / 2][n % 2 * 2 + h] = pack_halves(scores[n][2 * h], scores[n][2 * h + 1]);
      }
#pragma unroll
    for (int n = 0; n < KV / 16; ++n)
#pragma unroll
      for (int d = 0; d < D / 16; ++d) {
        uint32_t v_frag[4];
        ldmatrix_x4(v_frag, v_addr + n * 16 * PITCH * 2 + d * 32);
        mma_16816(out_acc[2 * d], p_frag[n], v_frag);
        mma_16816(out_acc[2 * d + 1], p_frag[n], v_frag + 2);
      }
  }
#pragma unroll
  for (int d = 0; d < D / 8; ++d)
#pragma unroll
    for (int h = 0; h < 2; ++h)
      O[(blockIdx.x * 64 + warp * 16 + lane / 4 + 8 * h) * 64 + d * 4 + lane % 4] =
          make_float2(__fdividef(out_acc[d][2 * h], row_sum[h]), __fdividef(out_acc[d][2 * h + 1], row_sum[h]));
}
