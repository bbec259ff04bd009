// arch: sm_100
// owners: mean=16 m2=16 shift=16 x=16
// others: delta=16 weight=1 r=1 col=1 data=2 offsets=2 out=2 rows=1 pitch=1
struct Lanes {
  float v[16];
};
struct Moments {
  Lanes first, second;
};

__device__ Lanes load_lanes(const float* from) {
  Lanes loaded;
  for (int i = 0; i < 4; i++)
    reinterpret_cast<float4*>(loaded.v)[i] = reinterpret_cast<const float4*>(from)[i];
  return loaded;
}

__device__ Moments no_moments() { return {}; }

__device__ void welford(float x, float weight, float* average, float* squares) {
  const float delta = x - *average;
  *average += delta * weight;
  *squares += delta * (x - *average);
}

__global__ void column_moments(const float* data, const float* offsets, float2* out, int rows, int pitch) {
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) * 16;
  const Lanes shift = load_lanes(offsets + col);
  auto [mean, m2] = no_moments();
#pragma unroll 1
  for (int r = 0; r < rows; r++) {
    const Lanes x = load_lanes(data + r * pitch + col);
    const float weight = __fdividef(1.f, r + 1.f);
    for (int i = 0; i < 16; i++)
      welford(x.v[i] - shift.v[i], weight,
              &mean.v[i], &m2.v[i]);
  }
  for (int i = 0; i < 16; i++) out[col + i] = make_float2(mean.v[i], m2.v[i]);
}
