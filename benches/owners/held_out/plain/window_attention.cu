// arch: sm_80
// owners: attn=48
// others: keys_t=20 q=1 d=1 token=1 queries=2
#include <cuda_fp16.h>

constexpr int WINDOW = 48, HEAD_DIM = 32;

template <int N, typename F>
__device__ __forceinline__ void static_for(F&& body) {
#pragma unroll
  for (int i = 0; i < N; ++i) body(i);
}

template <int N>
struct Logits {
  float value[N];

  __device__ void exponentiate(float& denominator) {
    float top = value[0];
    static_for<N>([&](int i) { top = fmaxf(top, value[i]); });
    static_for<N>([&](int i) {
      value[i] = exp2f(value[i] - top);
      denominator += value[i];
    });
  }
};

// One thread for each query of a window, whose keys and values lie transposed in shared memory.
__global__ void __launch_bounds__(WINDOW)
window_attention(const __half* queries, const float* keys, const float* values, const float* rel_bias,
                 __half* context) {
  __shared__ float keys_t[HEAD_DIM][WINDOW], values_t[HEAD_DIM][WINDOW];
  const int token = blockIdx.x * HEAD_DIM * WINDOW + threadIdx.x;
#pragma unroll 1
  for (int d = 0; d < HEAD_DIM; ++d) {
    keys_t[d][threadIdx.x] = keys[token + d * WINDOW];
    values_t[d][threadIdx.x] = values[token + d * WINDOW];
  }
  __syncthreads();

  Logits<WINDOW> attn;
  static_for<WINDOW>([&](int j) { attn.value[j] = rel_bias[j * WINDOW + threadIdx.x]; });
#pragma unroll 1
  for (int d = 0; d < HEAD_DIM; ++d) {
    const float q = __half2float(queries[token + d * WINDOW]);
    static_for<WINDOW>([&](int j) { attn.value[j] += q * keys_t[d][j]; });
  }
  float norm = 0.f;
  attn.exponentiate(norm);
#pragma unroll 1
  for (int d = 0; d < HEAD_DIM; ++d) {
    float mixed = 0.f;
    static_for<WINDOW>([&](int j) { mixed += attn.value[j] * values_t[d][j]; });
    context[token + d * WINDOW] = __float2half(__fdividef(mixed, norm));
  }
}
