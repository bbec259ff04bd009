// Multiplies the complex 3 x 3 links around a path of four steps, by a rolled loop, and applies them to a spinor.
// family: short_loops
// grid: 16384
// block: 128
// arguments: f32[2*4*9*2^21], f32[2*12*2^21], out f32[2*12*2^21], i32 2^21
__device__ void add_product(float2& sum, float2 a, float2 b) {
  sum.x += a.x * b.x - a.y * b.y;
  sum.y += a.x * b.y + a.y * b.x;
}

extern "C" __global__ void gauge_links(const float2* __restrict__ links, const float2* __restrict__ spinors,
                                       float2* __restrict__ out, int sites) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float2 spinor[12], path[9] = {};
#pragma unroll
  for (int i = 0; i < 12; ++i) spinor[i] = spinors[i * sites + id];
  path[0].x = path[4].x = path[8].x = 1;
#pragma unroll 1
  for (int direction = 0; direction < 4; ++direction) {
    const int site = (id + (1 << 5 * direction)) & (sites - 1);
    float2 link[9], longer[9] = {};
#pragma unroll
    for (int i = 0; i < 9; ++i) link[i] = links[(direction * 9 + i) * sites + site];
#pragma unroll
    for (int i = 0; i < 27; ++i) add_product(longer[i / 3], path[i / 9 * 3 + i % 3], link[i % 3 * 3 + i / 3 % 3]);
#pragma unroll
    for (int i = 0; i < 9; ++i) path[i] = longer[i];
  }
#pragma unroll
  for (int i = 0; i < 12; ++i) {
    float2 sum = {};
#pragma unroll
    for (int k = 0; k < 3; ++k) add_product(sum, path[i % 3 * 3 + k], spinor[i / 3 * 3 + k]);
    out[i * sites + id] = sum;
  }
}
