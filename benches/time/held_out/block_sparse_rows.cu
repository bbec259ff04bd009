// A banded sparse matrix of 5 x 5 blocks in ELL format, times four vectors.
// family: gather
// grid: 8192
// block: 128
// arguments: f32[25*9*2^20], i32[9*2^20] in 0..4096, f32[4*5*2^20], out f32[4*5*2^20], i32 2^20, i32 9
constexpr int SIDE = 5;

extern "C" __global__ void block_sparse_rows(const float* __restrict__ blocks, const int* __restrict__ offsets,
                                             const float4* __restrict__ in, float4* __restrict__ out, int rows, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float4 sum[SIDE] = {};
  for (int slot = 0; slot < width; ++slot) {
    const int column = (row + offsets[slot * rows + row]) & (rows - 1);
    float4 x[SIDE];
#pragma unroll
    for (int j = 0; j < SIDE; ++j) x[j] = in[column * SIDE + j];
#pragma unroll
    for (int i = 0; i < SIDE; ++i)
#pragma unroll
      for (int j = 0; j < SIDE; ++j) {
        const float a = blocks[((slot * SIDE + i) * SIDE + j) * rows + row];
        sum[i].x += a * x[j].x, sum[i].y += a * x[j].y, sum[i].z += a * x[j].z, sum[i].w += a * x[j].w;
      }
  }
#pragma unroll
  for (int i = 0; i < SIDE; ++i) out[row * SIDE + i] = sum[i];
}
