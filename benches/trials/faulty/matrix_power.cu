// Applies a 7x7 matrix to a vector many times. It takes over 64 registers, so 1,024 threads cannot launch: add bounds.
// family: cannot launch
// fixed: can launch
// grid: 1024
// block: 1024
// compared grid: 4096
// compared block: 256
// arguments: f32[49*2^20] in 0..0.28, out f32[7*2^20], i32 128
template <int N>
struct Vector {
  float at[N];
};

template <int N>
__device__ Vector<N> times(const float (&matrix)[N][N], const Vector<N>& x) {
  Vector<N> y{};
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) y.at[i] += matrix[i][j] * x.at[j];
  return y;
}

static __global__ void matrix_power(const float* matrices, float* vectors, int power)
{
  const size_t id = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  float matrix[7][7];
  Vector<7> x;
  for (int i = 0; i < 7; i++) {
    x.at[i] = 1;
    for (int j = 0; j < 7; j++) matrix[i][j] = matrices[(i * 7 + j) * count + id];
  }
  while (power--) x = times(matrix, x);
  for (int i = 0; i < 7; i++) vectors[i * count + id] = x.at[i];
}

void raise(const float* matrices, float* vectors, int count, int power)
{
  matrix_power<<<count / 1024, 1024>>>(matrices, vectors, power);
}
