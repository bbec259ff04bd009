// Rounds of the Keccak permutation on 25 lanes of 64 bits. The round constants are an argument.
// family: integer
// grid: 8192
// block: 128
// arguments: u32[2*17*2^20], u32[2*96], out u32[2*4*2^20], i32 2^20, i32 96
using Lane = unsigned long long;

__device__ Lane rotate(Lane x, int n) { return n ? x << n | x >> (64 - n) : x; }

extern "C" __global__ void __launch_bounds__(128)
    keccak(const Lane* __restrict__ input, const Lane* __restrict__ constants, Lane* __restrict__ digest, int count, int rounds) {
  constexpr int OFFSETS[25] = {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14};
  const int id = blockIdx.x * 128 + threadIdx.x;
  Lane a[25] = {};
#pragma unroll
  for (int i = 0; i < 17; ++i) a[i] = input[i * count + id];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    Lane parity[5], b[25];
#pragma unroll
    for (int x = 0; x < 5; ++x) parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
#pragma unroll
    for (int i = 0; i < 25; ++i) {
      const int x = i % 5, y = i / 5;
      b[y + (2 * x + 3 * y) % 5 * 5] = rotate(a[i] ^ parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1), OFFSETS[i]);
    }
#pragma unroll
    for (int i = 0; i < 25; ++i) a[i] = b[i] ^ ~b[i / 5 * 5 + (i + 1) % 5] & b[i / 5 * 5 + (i + 2) % 5];
    a[0] ^= constants[round];
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) digest[i * count + id] = a[i];
}
