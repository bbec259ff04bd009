// Attenuates rays through layers. The medium goes by pointer to a function that is not inlined, which copies it:
// make it `__grid_constant__`.
// family: parameter copy
// fixed: no stack
// grid: 2^15
// block: 256
// arguments: {f32[48] in 0..0.1; i32 12}, i32[2^23] in 0..2, f32[2^23] in 0.5..1, out f32[2^23]
typedef struct {
  float absorption[48];
  int layers;
} Medium;

static __device__ __noinline__ float optical_depth(const Medium* medium, int first) {
  float depth = 0.f;
  for (int layer = 0; layer < medium->layers; layer++) depth += medium->absorption[first + layer];
  return depth;
}

extern "C" __global__ void layered_medium(const Medium medium,  // the same for every ray
                                          const int* __restrict__ entry,
                                          const float* __restrict__ cosine,
                                          float* __restrict__ transmitted) {
  int ray = blockIdx.x * blockDim.x + threadIdx.x;
  transmitted[ray] = __expf(-optical_depth(&medium, entry[ray]) * cosine[ray]);
}
