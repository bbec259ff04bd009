// Fifth-order WENO advection of four tracers on a periodic plane, with both faces of a cell worked out in place.
// family: loop_free
// grid: 32, 4096
// block: 128
// arguments: f32[4*2^24], f32[2*2^24] in 0..1, out f32[4*2^24], i32 4096, f32 0.1
__device__ __forceinline__ float square(float x) { return x * x; }

__device__ __forceinline__ float face(const float* q) {
  const float left = 13.f / 12 * square(q[0] - 2 * q[1] + q[2]) + 0.25f * square(q[0] - 4 * q[1] + 3 * q[2]);
  const float middle = 13.f / 12 * square(q[1] - 2 * q[2] + q[3]) + 0.25f * square(q[1] - q[3]);
  const float right = 13.f / 12 * square(q[2] - 2 * q[3] + q[4]) + 0.25f * square(3 * q[2] - 4 * q[3] + q[4]);
  const float a = __fdividef(0.1f, square(left + 1e-6f)), b = __fdividef(0.6f, square(middle + 1e-6f));
  const float c = __fdividef(0.3f, square(right + 1e-6f));
  const float sum = a * (2 * q[0] - 7 * q[1] + 11 * q[2]) + b * (5 * q[2] + 2 * q[3] - q[1]) + c * (2 * q[2] + 5 * q[3] - q[4]);
  return __fdividef(sum, 6 * (a + b + c));
}

extern "C" __global__ void weno_advection(const float* __restrict__ tracers, const float2* __restrict__ wind,
                                          float* __restrict__ out, int n, float step) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  const float2 speed = wind[y * n + x];
  float across[4][6], along[4][6];
#pragma unroll
  for (int t = 0; t < 4; ++t)
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      across[t][i] = tracers[(t * n + y) * n + ((x + i - 3) & (n - 1))];
      along[t][i] = tracers[(t * n + ((y + i - 3) & (n - 1))) * n + x];
    }
#pragma unroll
  for (int t = 0; t < 4; ++t) {
    const float flux = speed.x * (face(across[t] + 1) - face(across[t])) + speed.y * (face(along[t] + 1) - face(along[t]));
    out[(t * n + y) * n + x] = across[t][3] - step * flux;
  }
}
