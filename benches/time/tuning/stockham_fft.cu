// Transforms of 4096 points in radix 16, repeated with a mask between them, as in a split-step solver.
// family: shared
// grid: 4096
// block: 256
// arguments: f32[2*2^24], f32[2*4096] in -0.02..0.02, out f32[2*2^24], i32 8
__device__ float2 times(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
__device__ constexpr int reversed(int i) { return (i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3; }
__device__ int padded(int i) { return i + i / 16; }

// Leaves its results in bit-reversed order.
__device__ void radix16(float2 (&x)[16]) {
  constexpr float COSINE[12] = {1, .9238795f, .7071068f, .3826834f, 0, -.3826834f, -.7071068f, -.9238795f, -1, -.9238795f, -.7071068f, -.3826834f};
#pragma unroll
  for (int level = 0; level < 4; ++level)
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int half = 8 >> level, turn = i % half << level;
      if (i & half) continue;
      const float2 a = x[i], b = x[i + half], gap = {a.x - b.x, a.y - b.y};
      x[i] = {a.x + b.x, a.y + b.y};
      x[i + half] = turn == 0 ? gap : turn == 4 ? float2{gap.y, -gap.x} : times(gap, {COSINE[turn], COSINE[turn + 4]});
    }
}

extern "C" __global__ void __launch_bounds__(256)
    stockham_fft(const float2* __restrict__ in, const float2* __restrict__ mask, float2* __restrict__ out, int repeats) {
  __shared__ float2 exchange[4096 + 256];
  const int t = threadIdx.x;
  float2 x[16];
#pragma unroll
  for (int i = 0; i < 16; ++i) x[i] = in[blockIdx.x * 4096 + i * 256 + t];
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll 1
    for (int span = 1; span < 4096; span *= 16) {
      const int k = t & (span - 1);
      const float angle = __fdividef(-0.39269908f * k, span);
      const float2 step = {__cosf(angle), __sinf(angle)};
      float2 twiddle = step;
#pragma unroll
      for (int i = 1; i < 16; ++i) x[i] = times(x[i], twiddle), twiddle = times(twiddle, step);
      radix16(x);
      __syncthreads();
#pragma unroll
      for (int i = 0; i < 16; ++i) exchange[padded((t - k) * 16 + k + i * span)] = x[reversed(i)];
      __syncthreads();
#pragma unroll
      for (int i = 0; i < 16; ++i) x[i] = exchange[padded(i * 256 + t)];
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) x[i] = times(x[i], mask[i * 256 + t]);
  }
#pragma unroll
  for (int i = 0; i < 16; ++i) out[blockIdx.x * 4096 + i * 256 + t] = x[i];
}
