// The Biot-Savart velocity and the stretching that vortex particles induce on three particles for each thread.
// family: nbody
// grid: 8192
// block: 128
// arguments: f32[4*3*2^20], f32[4*3*2^20], out f32[4*3*2^20], out f32[4*3*2^20], i32 256
constexpr int OWN = 3;

__device__ float3 cross(float4 a, float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }

extern "C" __global__ void vortex_particles(const float4* __restrict__ positions, const float4* __restrict__ strengths,
                                            float4* __restrict__ velocities, float4* __restrict__ stretching, int sources) {
  const int first = blockIdx.x * blockDim.x * OWN + threadIdx.x;
  float4 place[OWN], spin[OWN], velocity[OWN] = {}, stretch[OWN] = {};
#pragma unroll
  for (int i = 0; i < OWN; ++i) place[i] = positions[first + i * blockDim.x], spin[i] = strengths[first + i * blockDim.x];
  for (int j = 0; j < sources; ++j) {
    const float4 other = positions[j], strength = strengths[j];
#pragma unroll
    for (int i = 0; i < OWN; ++i) {
      const float3 r = {place[i].x - other.x, place[i].y - other.y, place[i].z - other.z};
      const float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + 0.01f), cubed = inverse * inverse * inverse;
      const float3 swirl = cross(strength, r), twist = cross(strength, {spin[i].x, spin[i].y, spin[i].z});
      const float along = -3 * inverse * inverse * (spin[i].x * r.x + spin[i].y * r.y + spin[i].z * r.z);
      velocity[i].x += cubed * swirl.x, velocity[i].y += cubed * swirl.y, velocity[i].z += cubed * swirl.z;
      stretch[i].x += cubed * (twist.x + along * swirl.x);
      stretch[i].y += cubed * (twist.y + along * swirl.y);
      stretch[i].z += cubed * (twist.z + along * swirl.z);
    }
  }
#pragma unroll
  for (int i = 0; i < OWN; ++i) velocities[first + i * blockDim.x] = velocity[i], stretching[first + i * blockDim.x] = stretch[i];
}
