// Paths through a cloud of spheres that are matt, metal or glass.
// family: divergent
// grid: 64, 128
// block: 16, 8
// arguments: f32[4*48], f32[4*48] in 0..1, out f32[4*2^20], i32 48, i32 4
__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 unit(float3 a) { return a * rsqrtf(dot(a, a) + 1e-12f); }
__device__ float3 xyz(float4 a) { return {a.x, a.y, a.z}; }
__device__ float uniform(unsigned& seed) { return ((seed = seed * 747796405 + 2891336453) >> 8) * 0x1p-24f; }

extern "C" __global__ void __launch_bounds__(128)
    path_tracer(const float4* __restrict__ spheres, const float4* __restrict__ materials, float4* __restrict__ image,
                int count, int samples) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  unsigned seed = (y * 1024 + x) * 2654435761u;
  float3 light = {}, normals = {};
  for (int sample = 0; sample < samples; ++sample) {
    const float u = (x + uniform(seed)) / 512 - 1, v = (y + uniform(seed)) / 512 - 1;
    float3 origin = {0, 0, -3}, direction = unit({u, v, 2.8f}), filter = {1, 1, 1};
    for (int bounce = 0; bounce < 6; ++bounce) {
      float nearest = 1e9f;
      int hit = -1;
#pragma unroll 4
      for (int i = 0; i < count; ++i) {
        const float3 offset = xyz(spheres[i]) + origin * -1;
        const float along = dot(offset, direction), radius = 0.2f + 0.08f * spheres[i].w;
        const float chord = along * along - dot(offset, offset) + radius * radius;
        if (chord > 0) {
          const float half = sqrtf(chord), t = along - half > 1e-3f ? along - half : along + half;
          if (t > 1e-3f && t < nearest) nearest = t, hit = i;
        }
      }
      if (hit < 0) {
        light = light + filter * (0.6f + 0.4f * direction.y);
        break;
      }
      const float4 material = materials[hit];
      origin = origin + direction * nearest;
      const float3 normal = unit(origin + xyz(spheres[hit]) * -1);
      const float cosine = dot(direction, normal);
      if (bounce == 0) normals = normals + normal;
      filter = {filter.x * material.x, filter.y * material.y, filter.z * material.z};
      if (material.w < 0.5f) {
        const float height = 2 * uniform(seed) - 1, ring = sqrtf(1 - height * height), turn = 2 * uniform(seed);
        direction = unit(normal + float3{ring * cospif(turn), ring * sinpif(turn), height});
        continue;
      }
      const float ratio = cosine < 0 ? 1 / 1.5f : 1.5f, bent = 1 - ratio * ratio * (1 - cosine * cosine);
      if (material.w < 0.8f || bent < 0 || uniform(seed) < 0.04f + 0.96f * powf(1 - fabsf(cosine), 5))
        direction = direction + normal * (-2 * cosine);
      else
        direction = unit(direction * ratio + normal * (copysignf(sqrtf(bent), cosine) - ratio * cosine));
    }
  }
  image[y * 1024 + x] = make_float4(light.x / samples, light.y / samples, light.z / samples, dot(normals, normals));
}
