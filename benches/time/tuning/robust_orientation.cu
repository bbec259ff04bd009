// Counts the side of each plane that a point lies on. A near tie, which is rare, is settled in compensated doubles.
// family: divergent
// grid: 8192
// block: 256
// arguments: f32[4*2^21], f32[4*3*256], out i32[2^21], i32 256
struct Pair {
  double high, low;
};

__device__ Pair product(Pair a, Pair b) {
  const double high = __dmul_rn(a.high, b.high);
  return {high, fma(a.high, b.high, -high) + a.high * b.low + a.low * b.high};
}

__device__ Pair sum(Pair a, Pair b, double sign) {
  const double other = sign * b.high, high = a.high + other, part = high - a.high;
  return {high, (a.high - (high - part)) + (other - part) + a.low + sign * b.low};
}

__device__ double careful_volume(const float4* corners, float4 point) {
  Pair m[3][3], volume = {};
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    m[i][0] = sum({corners[i].x}, {point.x}, -1);
    m[i][1] = sum({corners[i].y}, {point.y}, -1);
    m[i][2] = sum({corners[i].z}, {point.z}, -1);
  }
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    volume = sum(volume, product(m[0][i], sum(product(m[1][j], m[2][k]), product(m[1][k], m[2][j]), -1)), 1);
  }
  return volume.high + volume.low;
}

extern "C" __global__ void robust_orientation(const float4* __restrict__ points, const float4* __restrict__ triangles,
                                              int* __restrict__ above, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 p = points[id];
  int total = 0;
  for (int t = 0; t < count; ++t) {
    float3 e[3];
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const float4 corner = triangles[3 * t + i];
      e[i] = {corner.x - p.x, corner.y - p.y, corner.z - p.z};
    }
    const float volume = e[0].x * (e[1].y * e[2].z - e[1].z * e[2].y) + e[0].y * (e[1].z * e[2].x - e[1].x * e[2].z) +
                         e[0].z * (e[1].x * e[2].y - e[1].y * e[2].x);
    if (fabsf(volume) > 1e-5f) total += volume > 0;
    else total += careful_volume(triangles + 3 * t, p) > 0;
  }
  above[id] = total;
}
