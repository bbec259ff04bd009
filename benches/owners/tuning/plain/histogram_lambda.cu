// arch: sm_89
// owners: edges=24 counts=24
// others: counts=24 sample|v=4 i=1 samples=2 bounds=2 totals=2 n=1 stride=1
template <int N, typename F>
__device__ __forceinline__ void repeat(F&& body) {
#pragma unroll
  for (int index = 0; index < N; ++index) body(index);
}

constexpr int kBins = 24;

__global__ void cumulative_histogram(const float4* samples, const float* bounds, int* totals, int n) {
  float edges[kBins];
  int counts[kBins];
  repeat<kBins>([&](int b) {
    edges[b] = bounds[threadIdx.y * kBins + b];
    counts[b] = 0;
  });
  auto tally = [&](float v) {
    repeat<kBins>([&](int b) {
      if (v < edges[b]) ++counts[b];
    });
  };
  const int stride = gridDim.x * blockDim.x;
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) {
    const float4 sample = samples[i];
    tally(sample.x);
    tally(sample.w);
  }
  repeat<kBins>([&](int b) { atomicAdd(&totals[threadIdx.y * kBins + b], counts[b]); });
}
