// A transpose through a padded tile.
// family: clean
// grid: 256, 256
// block: 32, 8
// arguments: f32[2^26], out f32[2^26], i32 8192
constexpr int TILE = 32, ROWS = 8;

__global__ void __launch_bounds__(TILE* ROWS) transpose(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float tile[TILE][TILE + 1];
  const int x = blockIdx.x * TILE, y = blockIdx.y * TILE;
#pragma unroll
  for (int i = 0; i < TILE; i += ROWS) tile[threadIdx.y + i][threadIdx.x] = in[(y + threadIdx.y + i) * n + x + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < TILE; i += ROWS) out[(x + threadIdx.y + i) * n + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y + i];
}
