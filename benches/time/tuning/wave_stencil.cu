// One step of the acoustic wave equation, of order 16 in space. Threads march along z with a queue in registers.
// family: tiles
// grid: 32, 128
// block: 32, 8
// arguments: f32[80*1040*1040], f32[64*2^20], f32[64*2^20] in 0.1..0.2, f32[9], out f32[64*2^20], i32 1024, i32 64
constexpr int R = 8;

extern "C" __global__ void wave_stencil(const float* __restrict__ now, const float* __restrict__ before,
                                        const float* __restrict__ speed, const float* __restrict__ coefficients,
                                        float* __restrict__ next, int size, int depth) {
  __shared__ float tile[8 + 2 * R][32 + 2 * R];
  const int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 32 + tx, y = blockIdx.y * 8 + ty;
  const int pitch = size + 2 * R, plane = pitch * pitch;
  const float* column = now + (y + R) * pitch + x + R;
  float weight[R + 1], queue[2 * R + 1];
#pragma unroll
  for (int i = 0; i <= R; ++i) weight[i] = coefficients[i];
#pragma unroll
  for (int i = 0; i < 2 * R; ++i) queue[i + 1] = column[i * plane];
  for (int z = 0; z < depth; ++z) {
#pragma unroll
    for (int i = 0; i < 2 * R; ++i) queue[i] = queue[i + 1];
    queue[2 * R] = column[(z + 2 * R) * plane];
    const float* centre = column + (z + R) * plane;
    __syncthreads();
    tile[ty + R][tx + R] = queue[R];
    tile[ty][tx + R] = centre[-R * pitch];
    tile[ty + 8 + R][tx + R] = centre[8 * pitch];
    if (tx < R) {
      tile[ty + R][tx] = centre[-R];
      tile[ty + R][tx + 32 + R] = centre[32];
    }
    __syncthreads();
    float laplacian = weight[0] * queue[R];
#pragma unroll
    for (int i = 1; i <= R; ++i)
      laplacian += weight[i] * (queue[R - i] + queue[R + i] + tile[ty + R - i][tx + R] + tile[ty + R + i][tx + R] +
                                tile[ty + R][tx + R - i] + tile[ty + R][tx + R + i]);
    const int at = (z * size + y) * size + x;
    next[at] = 2 * queue[R] - before[at] + speed[at] * laplacian;
  }
}
