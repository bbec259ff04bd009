// The pull of a list of masses on six test bodies for each thread.
// family: nbody
// grid: 4096
// block: 256
// arguments: f32[4*6*2^20], f32[4*512] in 0..1, out f32[4*6*2^20], i32 512
constexpr int BODIES = 6;

extern "C" __global__ void gravity(const float4* __restrict__ bodies, const float4* __restrict__ masses,
                                   float4* __restrict__ pull, int count) {
  __shared__ float4 tile[256];
  const int first = blockIdx.x * 256 * BODIES + threadIdx.x;
  float4 own[BODIES], sum[BODIES] = {};
#pragma unroll
  for (int i = 0; i < BODIES; ++i) own[i] = bodies[first + i * 256];
  for (int start = 0; start < count; start += 256) {
    tile[threadIdx.x] = masses[start + threadIdx.x];
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < 256; ++j) {
      const float4 other = tile[j];
#pragma unroll
      for (int i = 0; i < BODIES; ++i) {
        const float dx = other.x - own[i].x, dy = other.y - own[i].y, dz = other.z - own[i].z;
        const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
        const float potential = other.w * inverse, strength = potential * inverse * inverse;
        sum[i].x += dx * strength;
        sum[i].y += dy * strength;
        sum[i].z += dz * strength;
        sum[i].w -= potential;
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < BODIES; ++i) pull[first + i * 256] = sum[i];
}
