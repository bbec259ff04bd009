// Sums and sums of squares, added up in memory. They might overlap, so each turn loads them again: add `__restrict__`.
// family: aliasing
// fixed: fewer loads
// grid: 2^13
// block: 256
// arguments: f32[2^27], out f32[2^21], out f32[2^21], i32 2^21
template <typename T, int ROWS>
__global__ void column_moments(const T* table, T* sums, T* squares, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 8
  for (int row = 0; row < ROWS; ++row) {
    const T value = table[size_t(row) * columns + column];
    sums[column] += value;
    squares[column] += value * value;
  }
}

template __global__ void column_moments<float, 64>(const float*, float*, float*, int);
