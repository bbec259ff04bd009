// BLAKE2b's mixing over a message for each thread, with an affine message schedule.
// family: integer
// grid: 4096
// block: 256
// arguments: u32[2*6*16*2^20], u32[2*8], out u32[2*8*2^20], i32 2^20, i32 6
using Word = unsigned long long;

__device__ Word rotate(Word x, int n) { return x >> n | x << (64 - n); }

__device__ void mix(Word& a, Word& b, Word& c, Word& d, Word x, Word y) {
  a += b + x, d = rotate(d ^ a, 32), c += d, b = rotate(b ^ c, 24);
  a += b + y, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 63);
}

extern "C" __global__ void __launch_bounds__(256)
    blake2b_blocks(const Word* __restrict__ messages, const Word* __restrict__ initial, Word* __restrict__ digests,
                   int count, int blocks) {
  const int id = blockIdx.x * 256 + threadIdx.x;
  Word h[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) h[i] = initial[i];
  for (int block = 0; block < blocks; ++block) {
    Word m[16], v[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) m[i] = messages[(block * 16 + i) * count + id], v[i] = i < 8 ? h[i] : initial[i - 8];
    v[12] ^= 128 * (block + 1);
#pragma unroll
    for (int round = 0; round < 12; ++round)
#pragma unroll
      for (int g = 0; g < 8; ++g) {
        const int i = g % 4, skew = g / 4, stride = 2 * round + 1, word = 2 * g * stride + 5 * round;
        mix(v[i], v[4 + (i + skew) % 4], v[8 + (i + 2 * skew) % 4], v[12 + (i + 3 * skew) % 4], m[word % 16], m[(word + stride) % 16]);
      }
#pragma unroll
    for (int i = 0; i < 8; ++i) h[i] ^= v[i] ^ v[i + 8];
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) digests[i * count + id] = h[i];
}
