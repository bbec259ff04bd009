// Each thread takes an 8 x 8 block through a Walsh-Hadamard transform, shrinks it, and takes it back.
// family: loop_free
// grid: 16, 1024
// block: 128
// arguments: f32[2^27], out f32[2^27], i32 16384, f32 3
__device__ void transform(float (&x)[64]) {
#pragma unroll
  for (int level = 0; level < 6; ++level)
#pragma unroll
    for (int i = 0; i < 64; ++i) {
      if (i >> level & 1) continue;
      const float a = x[i], b = x[i + (1 << level)];
      x[i] = a + b, x[i + (1 << level)] = a - b;
    }
}

extern "C" __global__ void block_denoise(const float4* __restrict__ image, float4* __restrict__ out, int width, float noise) {
  const int pitch = width / 4, corner = blockIdx.y * 8 * pitch + (blockIdx.x * blockDim.x + threadIdx.x) * 2;
  float x[64];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const float4 four = image[corner + i / 2 * pitch + i % 2];
    x[4 * i] = four.x, x[4 * i + 1] = four.y, x[4 * i + 2] = four.z, x[4 * i + 3] = four.w;
  }
  transform(x);
#pragma unroll
  for (int i = 0; i < 64; ++i) x[i] *= __fdividef(x[i] * x[i], 64 * (x[i] * x[i] + noise));
  transform(x);
#pragma unroll
  for (int i = 0; i < 16; ++i) out[corner + i / 2 * pitch + i % 2] = {x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]};
}
