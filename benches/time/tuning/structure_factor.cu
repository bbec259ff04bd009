// Sums exp(i k.r) over atoms, for eight wave vectors in each thread, with the fast sine and cosine.
// family: special
// grid: 8192
// block: 128
// arguments: f32[3*8*2^20] in -3..3, f32[4*192], out f32[8*2^20], i32 8*2^20, i32 192
constexpr int WAVES = 8;

extern "C" __global__ void structure_factor(const float* __restrict__ vectors, const float4* __restrict__ atoms,
                                            float* __restrict__ intensity, int count, int atom_count) {
  const int first = blockIdx.x * blockDim.x * WAVES + threadIdx.x;
  float3 k[WAVES];
  float real[WAVES] = {}, imaginary[WAVES] = {};
#pragma unroll
  for (int i = 0; i < WAVES; ++i) {
    const int at = first + i * blockDim.x;
    k[i] = make_float3(vectors[at], vectors[count + at], vectors[2 * count + at]);
  }
  for (int j = 0; j < atom_count; ++j) {
    const float4 atom = atoms[j];
#pragma unroll
    for (int i = 0; i < WAVES; ++i) {
      const float phase = k[i].x * atom.x + k[i].y * atom.y + k[i].z * atom.z;
      real[i] += atom.w * __cosf(phase);
      imaginary[i] += atom.w * __sinf(phase);
    }
  }
#pragma unroll
  for (int i = 0; i < WAVES; ++i) intensity[first + i * blockDim.x] = real[i] * real[i] + imaginary[i] * imaginary[i];
}
