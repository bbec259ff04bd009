// arch: sm_86
// owners: position=24 accel=24
// others: other=4 r=18 dist_sq=8 inv=8 strength=8 first=1 base=1 j=1 bodies=2 out=2 count=1 softening=1
struct Vec3 {
  float x, y, z;
  __device__ Vec3 operator-(const Vec3& o) const { return {x - o.x, y - o.y, z - o.z}; }
  __device__ void add_scaled(const Vec3& v, float s) {
    x += v.x * s;
    y += v.y * s;
    z += v.z * s;
  }
};

__device__ void interact(Vec3& a, const Vec3& at, const float4& source, float softening) {
  Vec3 r = Vec3{source.x, source.y, source.z} - at;
  float dist_sq = r.x * r.x + r.y * r.y + r.z * r.z + softening;
  float inv = rsqrtf(dist_sq);
  float strength = source.w * inv * inv * inv;
  a.add_scaled(r, strength);
}

constexpr int PER_THREAD = 8;

__global__ void nbody(const Vec3* targets, const float4* bodies, Vec3* out, int count, float softening) {
  __shared__ float4 staged[128];
  const int first = (blockIdx.x * 128 + threadIdx.x) * PER_THREAD;
  Vec3 position[PER_THREAD];
  Vec3 accel[PER_THREAD] = {};
  for (int b = 0; b < PER_THREAD; ++b) position[b] = targets[first + b];
  for (int base = 0; base < count; base += 128) {
    staged[threadIdx.x] = bodies[base + threadIdx.x];
    __syncthreads();
#pragma unroll 1
    for (int j = 0; j < 128; ++j) {
      const float4 other = staged[j];
      for (int b = 0; b < PER_THREAD; ++b) interact(accel[b], position[b], other, softening);
    }
    __syncthreads();
  }
  for (int b = 0; b < PER_THREAD; ++b) out[first + b] = accel[b];
}
