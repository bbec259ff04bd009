// The density of a Gaussian mixture at many points. Unrolled, its components are all hoisted into registers, which
// leaves room for one block: unroll by less.
// family: over-unrolling
// fixed: more warps, no spills
// grid: 2^12
// block: 256
// arguments: f32[2^26], f32[160] in 0.1..1, out f32[2^25], i32 2^25
template <int COMPONENTS>
__device__ float density(float2 point, const float4* __restrict__ components) {
  float sum = 0;
#pragma unroll 40
  for (int k = 0; k < COMPONENTS; k++) {
    const float4 c = __ldg(components + k);
    const float dx = point.x - c.x, dy = point.y - c.y;
    sum += c.w * __expf(-c.z * (dx * dx + dy * dy));
  }
  return sum;
}

__global__ void mixture_density(const float2* __restrict__ points, const float4* __restrict__ components,
                                float* __restrict__ densities, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    densities[i] = density<40>(points[i], components);
}
