// arch: sm_90
// owners: q_vecs=32 accs=64 exp_sums=8
// others: k_vec=8 v_vec=8 qk=8 dot=16 prob=8 slot=1 token_idx=1 sub_lane=1 f=8
// others: query=2 key_cache=2 value_cache=2 slot_table=2 out=2 seq_len=1
#include <cuda_fp16.h>

namespace paged {

union Half8 {
  uint4 raw;
  half2 pairs[4];
};

inline __device__ float group_dot(const Half8& a, const Half8& b) {
  half2 dot = __hmul2(a.pairs[0], b.pairs[0]);
#pragma unroll
  for (int ii = 1; ii < 4; ++ii) {
    dot = __hfma2(a.pairs[ii], b.pairs[ii], dot);
  }
#pragma unroll
  for (int mask = 8; mask >= 1; mask >>= 1) {
    dot = __hadd2(dot, __shfl_xor_sync(0xffffffff, dot, mask));
  }
  return __low2float(dot) + __high2float(dot);
}

inline __device__ void axpy(float2* y, float alpha, const Half8& x) {
#pragma unroll
  for (int ii = 0; ii < 4; ++ii) {
    const float2 f = __half22float2(x.pairs[ii]);
    float2& target = y[ii];
    target.x = fmaf(alpha, f.x, target.x);
    target.y = fmaf(alpha, f.y, target.y);
  }
}

constexpr int kGroup = 8;

__global__ void decode_kernel(float2* __restrict__ out, const uint4* __restrict__ query,
                              const uint4* __restrict__ key_cache, const uint4* __restrict__ value_cache,
                              const int* __restrict__ slot_table, const int seq_len) {
  const int sub_lane = threadIdx.x % 16;
  Half8 q_vecs[kGroup];
  float2 accs[kGroup][4];
  float exp_sums[kGroup];
#pragma unroll
  for (int head = 0; head < kGroup; ++head) {
    q_vecs[head].raw = query[(blockIdx.x * kGroup + head) * 16 + sub_lane];
    exp_sums[head] = 0.f;
#pragma unroll
    for (int ii = 0; ii < 4; ++ii) accs[head][ii] = make_float2(0.f, 0.f);
  }
#pragma unroll 1
  for (int token_idx = 0; token_idx < seq_len; ++token_idx) {
    const int slot = slot_table[blockIdx.x * seq_len + token_idx];
    Half8 k_vec, v_vec;
    k_vec.raw = key_cache[slot * 16 + sub_lane];
    v_vec.raw = value_cache[slot * 16 + sub_lane];
#pragma unroll
    for (int head = 0; head < kGroup; ++head) {
      const float qk = group_dot(q_vecs[head], k_vec);
      const float prob = __expf(qk);
      exp_sums[head] += prob;
      axpy(accs[head], prob, v_vec);
    }
  }
#pragma unroll
  for (int head = 0; head < kGroup; ++head) {
    out[(blockIdx.x * kGroup + head) * 65 + 64].x = exp_sums[head];
#pragma unroll
    for (int ii = 0; ii < 4; ++ii) out[(blockIdx.x * kGroup + head) * 65 + sub_lane * 4 + ii] = accs[head][ii];
  }
}

}  // namespace paged
