// arch: sm_80
// owners: r_p=16 r_m=16 r_v=16
// others: r_g=16 g=16 denom=8 update=8 micro=1 i_start=1 tl=8 hp=5 n_micro=1
#include <cuda_fp16.h>

#define ILP 16

template <typename T, int N>
struct alignas(16) aligned_vector {
  T val[N];
};

template <typename T>
__device__ __forceinline__ void load_store(T* dst, const T* src, int dst_offset, int src_offset) {
  using LT = aligned_vector<T, ILP>;
  ((LT*)dst)[dst_offset] = ((const LT*)src)[src_offset];
}

struct TensorList { float *p, *m, *v; const __half* g; int chunks; };
struct Hyper { float beta1, beta2, lr, eps; };

struct AdamFunctor {
  __device__ __forceinline__ void operator()(const TensorList& tl, Hyper hp, int n_micro) {
    const int i_start = blockIdx.x * blockDim.x + threadIdx.x;
    alignas(16) float r_p[ILP];
    alignas(16) float r_m[ILP];
    alignas(16) float r_v[ILP];
    load_store(r_p, tl.p, 0, i_start);
    load_store(r_m, tl.m, 0, i_start);
    load_store(r_v, tl.v, 0, i_start);
#pragma unroll 1
    for (int micro = 0; micro < n_micro; micro++) {
      alignas(16) __half r_g[ILP];
      load_store(r_g, tl.g, 0, micro * tl.chunks + i_start);
#pragma unroll
      for (int ii = 0; ii < ILP; ii++) {
        float g = static_cast<float>(r_g[ii]);
        r_m[ii] = hp.beta1 * r_m[ii] + (1 - hp.beta1) * g;
        r_v[ii] = hp.beta2 * r_v[ii] +
                  (1 - hp.beta2) * g * g;
        float denom = rsqrtf(r_v[ii] + hp.eps);
        float update = r_m[ii] * denom;
        r_p[ii] = r_p[ii] - hp.lr * update;
      }
    }
    load_store(tl.p, r_p, i_start, 0);
    load_store(tl.m, r_m, i_start, 0);
    load_store(tl.v, r_v, i_start, 0);
  }
};

template <typename U, typename... ArgTypes>
__global__ void multi_tensor_apply(TensorList tl, U callable, ArgTypes... args) {
  callable(tl, args...);
}

template __global__ void multi_tensor_apply(TensorList, AdamFunctor, Hyper, int);
