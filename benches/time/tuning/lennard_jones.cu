// Forces, energy and virial from a neighbour list, with a cut-off and periodic walls. Neighbours lie near in memory.
// family: nbody
// grid: 16384
// block: 128
// arguments: f32[4*2^21] in 0..4, i32[64*2^21] in 0..512, out f32[10*2^21], i32 2^21, i32 64, f32 4, f32 3.5
extern "C" __global__ void __launch_bounds__(128)
    lennard_jones(const float4* __restrict__ atoms, const int* __restrict__ neighbours, float* __restrict__ out,
                  int count, int listed, float box, float cutoff_squared) {
  const int id = blockIdx.x * 128 + threadIdx.x;
  const float4 own = atoms[id];
  const float per_box = 1 / box;
  float sum[10] = {};
  for (int start = 0; start < listed; start += 8) {
    float4 batch[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) batch[j] = atoms[(id & ~511) + neighbours[(start + j) * count + id]];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      float dx = own.x - batch[j].x, dy = own.y - batch[j].y, dz = own.z - batch[j].z;
      dx -= box * rintf(dx * per_box);
      dy -= box * rintf(dy * per_box);
      dz -= box * rintf(dz * per_box);
      const float squared = dx * dx + dy * dy + dz * dz;
      if (squared < cutoff_squared && squared > 0.6f) {
        const float r2 = __fdividef(1, squared), r6 = r2 * r2 * r2, depth = own.w * batch[j].w;
        const float force = depth * r6 * (48 * r6 - 24) * r2;
        const float terms[10] = {dx, dy, dz, dx * dx, dy * dy, dz * dz, dx * dy, dx * dz, dy * dz};
#pragma unroll
        for (int i = 0; i < 9; ++i) sum[i] += force * terms[i];
        sum[9] += 4 * depth * r6 * (r6 - 1);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 10; ++i) out[i * count + id] = sum[i];
}
