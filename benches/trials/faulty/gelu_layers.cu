// A GELU, applied several times. Its constants are doubles, in macros and in a device function: add `f`.
// family: double literals
// fixed: no fp64
// grid: 2^16
// block: 256
// arguments: f32[2^24], out f32[2^24], i32 8
#define SQRT_2_OVER_PI 0.7978845608
#define CUBIC 0.044715

__device__ __forceinline__ float gelu(float x) {
  float inner = SQRT_2_OVER_PI * (x + CUBIC * x * x * x);
  return 0.5 * x * (1.0 + tanhf(inner));
}

__global__ void gelu_layers(const float* __restrict__ in, float* __restrict__ out, int layers) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i];
  for (int layer = 0; layer < layers; ++layer) x = gelu(x) + 0.25f;
  out[i] = x;
}
