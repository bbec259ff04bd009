// arch: sm_80
// owners: acc=64
// others: a_frag=8 b_frag=8 A=2 B=2 C=2 N=1 K=1 tx=1 ty=1 k0=1 a_src=2 b_src=2 a_next=4 b_next=4 row=1 col=1
constexpr int BM = 128, BN = 128, BK = 8, TM = 8, TN = 8;

template <int N>
__device__ __forceinline__ void load_fragment(float (&dst)[N], const float* src) {
#pragma unroll
  for (int i = 0; i < N; i += 4)
    *reinterpret_cast<float4*>(&dst[i]) = *reinterpret_cast<const float4*>(src + i);
}

__device__ __forceinline__ void rank1_update(float (&c)[TM][TN], const float* a, const float* b) {
#pragma unroll
  for (int m = 0; m < TM; ++m)
#pragma unroll
    for (int n = 0; n < TN; ++n) c[m][n] += a[m] * b[n];
}

// A is stored transposed.
__global__ void __launch_bounds__(256) gemm_tile(const float* A, const float* B, float* C, int N, int K) {
  __shared__ __align__(16) float As[BK][BM], Bs[BK][BN];
  const int tx = threadIdx.x % 16;
  const int ty = threadIdx.x / 16;
  const float* a_src = A + blockIdx.y * BM + threadIdx.x / 32 * N + threadIdx.x % 32 * 4;
  const float* b_src = B + blockIdx.x * BN + threadIdx.x / 32 * N + threadIdx.x % 32 * 4;
  float acc[TM][TN] = {};
  for (int k0 = 0; k0 < K; k0 += BK) {
    float4 a_next = *reinterpret_cast<const float4*>(a_src);
    float4 b_next = *reinterpret_cast<const float4*>(b_src);
    a_src += BK * N;
    b_src += BK * N;
    reinterpret_cast<float4*>(As)[threadIdx.x] = a_next;
    reinterpret_cast<float4*>(Bs)[threadIdx.x] = b_next;
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < BK; ++k) {
      float a_frag[TM], b_frag[TN];
      load_fragment(a_frag, &As[k][ty * TM]);
      load_fragment(b_frag, &Bs[k][tx * TN]);
      rank1_update(acc, a_frag, b_frag);
    }
    __syncthreads();
  }
  const int row = blockIdx.y * BM + ty * TM;
  const int col = blockIdx.x * BN + tx * TN;
#pragma unroll
  for (int m = 0; m < TM; ++m)
#pragma unroll
    for (int n = 0; n < TN; ++n) C[(row + m) * N + col + n] = acc[m][n];
}
