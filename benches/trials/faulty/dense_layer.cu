// A small dense layer, applied repeatedly. Unrolling the loop over inputs keeps every weight in a register: roll it.
// That ends the spills, but measured slower on an H200.
// family: over-unrolling
// fixed: no spills
// grid: 2^13
// block: 128
// arguments: f32[2^24], f32[256] in -0.4..0.4, out f32[2^24], i32 16
#define WIDTH 16

__global__ void __launch_bounds__(128)
dense_layer(const float* __restrict__ in, const float* __restrict__ weights, float* __restrict__ out, int repeats) {
  __shared__ float activations[WIDTH][128];
  const int id = blockIdx.x * 128 + threadIdx.x, count = gridDim.x * 128;
  for (int i = 0; i < WIDTH; ++i) activations[i][threadIdx.x] = in[i * count + id];
  for (int repeat = 0; repeat < repeats; ++repeat) {
    float sum[WIDTH] = {};
#pragma unroll
    for (int i = 0; i < WIDTH; ++i) {
      const float x = activations[i][threadIdx.x];
#pragma unroll
      for (int j = 0; j < WIDTH; ++j) sum[j] += weights[i * WIDTH + j] * x;
    }
#pragma unroll
    for (int j = 0; j < WIDTH; ++j) activations[j][threadIdx.x] = fmaxf(sum[j], 0.1f * sum[j]);
  }
  for (int i = 0; i < WIDTH; ++i) out[i * count + id] = activations[i][threadIdx.x];
}
