// The squared length of each row, with a warp to a row.
// family: clean
// grid: 2^14
// block: 256
// arguments: f32[2^28], out f32[2^17], i32 512
__global__ void row_norms(const float4* __restrict__ rows, float* __restrict__ norms, int vectors) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
#pragma unroll 4
  for (int i = lane; i < vectors; i += 32) {
    const float4 v = rows[size_t(row) * vectors + i];
    sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  for (int lanes = 16; lanes; lanes /= 2) sum += __shfl_down_sync(0xffffffff, sum, lanes);
  if (lane == 0) norms[row] = sum;
}
