// arch: sm_100
// owners: activations|pixel|channel=46 in=15 shortcut=14
// others: activations|pixel|channel=9 in=6 shortcut=6 sum=2 origin=2 args=4
#include <cuda_bf16.h>

template <typename T, int N>
struct alignas(sizeof(T) * N) Packed {
  T elem[N];
  __device__ T& operator[](int i) { return elem[i]; }
};

struct GroupNormArgs {
  const __nv_bfloat16* src;
  const __nv_bfloat16* skip;
  __nv_bfloat16* dst;
  float epsilon;
};

__device__ __forceinline__ float Silu(float v) {
  float t;
  asm volatile("tanh.approx.f32 %0, %1;" : "=f"(t) : "f"(0.5f * v));
  return 0.5f * v * (t + 1.f);
}

template <int kThreads>
__device__ float BlockAllReduce(float part) {
  __shared__ float total;
  __syncthreads();
  if (threadIdx.x == 0) total = 0.f;
  __syncthreads();
  atomicAdd(&total, part);
  __syncthreads();
  return total;
}

template <int kThreads, int kPixels>
__global__ void __launch_bounds__(kThreads) GroupNormSilu(GroupNormArgs args) {
  using Vec = Packed<__nv_bfloat16, 8>;
  const size_t origin = size_t(blockIdx.x) * kThreads * kPixels + threadIdx.x;
  float activations[kPixels][8];
  float sum = 0.f;
#pragma unroll
  for (int px = 0; px < kPixels; ++px) {
    Vec in = reinterpret_cast<const Vec*>(args.src)[origin + px * kThreads];
    Vec shortcut = reinterpret_cast<const Vec*>(args.skip)[origin + px * kThreads];
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      activations[px][c] =
          static_cast<float>(in[c]) + static_cast<float>(shortcut[c]);
      sum += activations[px][c];
    }
  }
  constexpr float kInvCount = 1.f / (kThreads * kPixels * 8);
  const float mean = BlockAllReduce<kThreads>(sum) * kInvCount;
  float squares = 0.f;
  for (auto& pixel : activations) {
    for (float& channel : pixel) {
      channel -= mean;
      squares += channel * channel;
    }
  }
  const float inv_std = rsqrtf(BlockAllReduce<kThreads>(squares) * kInvCount + args.epsilon);
#pragma unroll
  for (int px = 0; px < kPixels; ++px) {
    Vec out;
#pragma unroll
    for (int c = 0; c < 8; ++c) {
      activations[px][c] *= inv_std;
      out[c] = Silu(activations[px][c]);
    }
    reinterpret_cast<Vec*>(args.dst)[origin + px * kThreads] = out;
    __syncthreads();
  }
}

template __global__ void GroupNormSilu<256, 10>(GroupNormArgs);
