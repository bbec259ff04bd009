// SHA-256's compression function over a message for each thread. The round constants are an argument.
// family: integer
// grid: 4096
// block: 256
// arguments: u32[12*16*2^20], u32[64], out u32[8*2^20], i32 2^20, i32 12
__device__ unsigned rotate(unsigned x, int n) { return __funnelshift_r(x, x, n); }

extern "C" __global__ void sha256_blocks(const unsigned* __restrict__ messages, const unsigned* __restrict__ constants,
                                         unsigned* __restrict__ digests, int count, int blocks) {
  __shared__ unsigned k[64];
  if (threadIdx.x < 64) k[threadIdx.x] = constants[threadIdx.x];
  __syncthreads();
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  for (int block = 0; block < blocks; ++block) {
    unsigned w[16], v[8];
#pragma unroll
    for (int i = 0; i < 16; ++i) w[i] = __byte_perm(messages[(block * 16 + i) * count + id], 0, 0x0123);
#pragma unroll
    for (int i = 0; i < 8; ++i) v[i] = state[i];
#pragma unroll
    for (int t = 0; t < 64; ++t) {
      if (t >= 16) {
        const unsigned x = w[(t + 1) % 16], y = w[(t + 14) % 16];
        w[t % 16] += (rotate(x, 7) ^ rotate(x, 18) ^ x >> 3) + w[(t + 9) % 16] + (rotate(y, 17) ^ rotate(y, 19) ^ y >> 10);
      }
      const unsigned a = v[0], e = v[4];
      const unsigned first = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + (e & v[5] ^ ~e & v[6]) + k[t] + w[t % 16];
      const unsigned second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (a & v[1] ^ a & v[2] ^ v[1] & v[2]);
#pragma unroll
      for (int i = 7; i > 0; --i) v[i] = v[i - 1];
      v[4] += first;
      v[0] = first + second;
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) state[i] += v[i];
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) digests[i * count + id] = state[i];
}
