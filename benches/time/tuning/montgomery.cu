// Repeated Montgomery products of 384-bit numbers, with a modulus for each thread and no final subtraction.
// family: integer
// grid: 4096
// block: 256
// arguments: u32[12*2^20] in 0..2^29, u32[12*2^20] in 2^29..2^30, out u32[12*2^20], i32 2^20, i32 16
constexpr int LIMBS = 12;
using Wide = unsigned long long;

extern "C" __global__ void montgomery(const unsigned* __restrict__ bases, const unsigned* __restrict__ moduli,
                                      unsigned* __restrict__ powers, int count, int exponent) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned base[LIMBS], modulus[LIMBS], x[LIMBS];
#pragma unroll
  for (int i = 0; i < LIMBS; ++i) x[i] = base[i] = bases[i * count + id], modulus[i] = moduli[i * count + id];
  modulus[0] |= 1;
  unsigned inverse = modulus[0];
#pragma unroll
  for (int i = 0; i < 4; ++i) inverse *= 2 - modulus[0] * inverse;
#pragma unroll 1
  for (int step = 0; step < exponent; ++step) {
    unsigned t[LIMBS] = {};
#pragma unroll
    for (int i = 0; i < LIMBS; ++i) {
      Wide product = Wide(x[0]) * base[i] + t[0];
      const unsigned m = -inverse * unsigned(product);
      Wide reduced = Wide(m) * modulus[0] + unsigned(product);
#pragma unroll
      for (int j = 1; j < LIMBS; ++j) {
        product = Wide(x[j]) * base[i] + t[j] + (product >> 32);
        reduced = Wide(m) * modulus[j] + unsigned(product) + (reduced >> 32);
        t[j - 1] = reduced;
      }
      t[LIMBS - 1] = (product >> 32) + (reduced >> 32);
    }
#pragma unroll
    for (int i = 0; i < LIMBS; ++i) x[i] = t[i];
  }
#pragma unroll
  for (int i = 0; i < LIMBS; ++i) powers[i * count + id] = x[i];
}
