// arch: sm_89
// owners: frag_w=64 frag_c=32
// others: frag_x=16 token=1 lane=1 x_ptr=2 y_ptr=2 weights=2 activations=2 result=2 num_tokens=1
#include <stdint.h>

template <typename T, int n>
struct Vec {
  T elems[n];
  __device__ T& operator[](int i) { return elems[i]; }
};

using FragA = Vec<uint32_t, 4>;
using FragB = Vec<uint32_t, 2>;
using FragC = Vec<int32_t, 4>;

__device__ inline void ldg_stream(FragA& frag, const void* global) {
  uint32_t* a = reinterpret_cast<uint32_t*>(&frag);
  asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0,%1,%2,%3}, [%4];\n"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
               : "l"(global));
}

__device__ inline void imma(const FragA& a_frag, const FragB& b_frag, FragC& c_frag) {
  const uint32_t* a = reinterpret_cast<const uint32_t*>(&a_frag);
  const uint32_t* b = reinterpret_cast<const uint32_t*>(&b_frag);
  int* c = reinterpret_cast<int*>(&c_frag);
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};\n"
      : "=r"(c[0]), "=r"(c[1]), "=r"(c[2]), "=r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(c[0]), "r"(c[1]), "r"(c[2]), "r"(c[3]));
}

// The weights stay in registers while a window of tokens is pooled.
__global__ void pooled_linear(const int4* weights, const int2* activations, int4* result, int num_tokens) {
  const int lane = threadIdx.x % 32;
  FragA frag_w[8][2];
  FragC frag_c[8];
  FragB frag_x[2];

  auto fetch_weights = [&](int m) {
    ldg_stream(frag_w[m][0], &weights[(2 * m) * 32 + lane]);
    ldg_stream(frag_w[m][1], &weights[(2 * m + 1) * 32 + lane]);
  };
  auto zero_accums = [&]() {
#pragma unroll
    for (int i = 0; i < 8 * 4; i++) reinterpret_cast<int*>(frag_c)[i] = 0;
  };
  auto matmul = [&](int k) {
#pragma unroll
    for (int m = 0; m < 8; m++) imma(frag_w[m][k], frag_x[k], frag_c[m]);
  };

#pragma unroll
  for (int m = 0; m < 8; m++) fetch_weights(m);
  zero_accums();
  const int2* x_ptr = activations + blockIdx.x * num_tokens * 64 + lane;
#pragma unroll 1
  for (int token = 0; token < num_tokens; token++, x_ptr += 64) {
    *reinterpret_cast<int2*>(&frag_x[0]) = x_ptr[0];
    *reinterpret_cast<int2*>(&frag_x[1]) = x_ptr[32];
    matmul(0);
    matmul(1);
  }
  int4* y_ptr = result + blockIdx.x * 256 + lane;
#pragma unroll
  for (int m = 0; m < 8; m++) y_ptr[m * 32] = make_int4(frag_c[m][0], frag_c[m][1], frag_c[m][2], frag_c[m][3]);
}
