// A sketch of 24 minimum hashes over the shingles of each document, with its own seeds for each band.
// family: integer
// grid: 2048, 4
// block: 128
// arguments: u32[128*2^18], u32[2*4*24], out u32[4*24*2^18], i32 2^18, i32 128
constexpr int HASHES = 24;

extern "C" __global__ void minhash_sketch(const unsigned* __restrict__ tokens, const uint2* __restrict__ seeds,
                                          unsigned* __restrict__ sketches, int documents, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  uint2 seed[HASHES];
  unsigned least[HASHES], previous = 0, earlier = 0;
#pragma unroll
  for (int h = 0; h < HASHES; ++h) seed[h] = seeds[blockIdx.y * HASHES + h], least[h] = ~0u;
  for (int i = 0; i < length; ++i) {
    const unsigned token = tokens[i * documents + id], shingle = (earlier * 0x01000193 ^ previous) * 0x01000193 ^ token;
    earlier = previous, previous = token;
#pragma unroll
    for (int h = 0; h < HASHES; ++h) {
      const unsigned mixed = shingle * (seed[h].x | 1) + seed[h].y;
      least[h] = min(least[h], (mixed ^ mixed >> 15) * 0x85ebca6b);
    }
  }
#pragma unroll
  for (int h = 0; h < HASHES; ++h) sketches[(blockIdx.y * HASHES + h) * documents + id] = least[h];
}
