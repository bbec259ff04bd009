// The exponential of a 5 x 5 matrix in each thread: a short Taylor series by Horner's rule, and then a few squarings.
// family: short_loops
// grid: 32768
// block: 128
// arguments: f32[25*2^22], out f32[25*2^22], i32 2^22, i32 10, i32 5
constexpr int N = 5;

// b = scale a b + shift I. The two matrices may be the same one.
__device__ __forceinline__ void multiply(const float (&a)[N * N], float (&b)[N * N], float scale, float shift) {
  float product[N * N] = {};
#pragma unroll
  for (int i = 0; i < N * N; ++i)
#pragma unroll
    for (int k = 0; k < N; ++k) product[i] += a[i / N * N + k] * b[k * N + i % N];
#pragma unroll
  for (int i = 0; i < N * N; ++i) b[i] = i / N == i % N ? scale * product[i] + shift : scale * product[i];
}

extern "C" __global__ void matrix_exponential(const float* __restrict__ in, float* __restrict__ out, int count, int terms,
                                              int squarings) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const float shrink = exp2f(-squarings);
  float a[N * N], power[N * N];
#pragma unroll
  for (int i = 0; i < N * N; ++i) a[i] = shrink * in[i * count + id], power[i] = i / N == i % N;
  for (int term = terms; term > 0; --term) multiply(a, power, __fdividef(1, term), 1);
  for (int i = 0; i < squarings; ++i) multiply(power, power, 1, 0);
#pragma unroll
  for (int i = 0; i < N * N; ++i) out[i * count + id] = power[i];
}
