// arch: sm_90
// owners: multiplicand=24 modulus=24 running=24
// others: running=6 np0=1 digit=1 word=1 instance=1 rhs=2
#include <cstdint>

namespace ptx {
__device__ __forceinline__ uint32_t mad_lo_cc(uint32_t x, uint32_t y, uint32_t z) {
  uint32_t result;
  asm volatile("mad.lo.cc.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(x), "r"(y), "r"(z));
  return result;
}
__device__ __forceinline__ void madc_lo_cc(uint32_t& sum, uint32_t x, uint32_t y) {
  asm volatile("madc.lo.cc.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(y));
}
__device__ __forceinline__ void madc_hi_cc(uint32_t& sum, uint32_t x, uint32_t y) {
  asm volatile("madc.hi.cc.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(y));
}
__device__ __forceinline__ void addc(uint32_t& sum) { asm volatile("addc.u32 %0, %0, 0;" : "+r"(sum)); }
}  // namespace ptx

template <unsigned N>
struct alignas(16) bignum {
  uint32_t limbs[N];
};

template <unsigned N>
__device__ __forceinline__ void mad_row(uint32_t* row, const bignum<N>& a, uint32_t digit) {
  row[0] = ptx::mad_lo_cc(a.limbs[0], digit, row[0]);
#pragma unroll
  for (unsigned i = 1; i < N; i++) ptx::madc_lo_cc(row[i], a.limbs[i], digit);
  ptx::addc(row[N]);
#pragma unroll
  for (unsigned i = 0; i < N; i++) ptx::madc_hi_cc(row[i + 1], a.limbs[i], digit);
}

constexpr unsigned LIMBS = 24;

// Every instance has a modulus of its own, which leaves the top bits of its last limb clear.
__global__ void montgomery_product(const bignum<LIMBS>* lhs, const uint32_t* rhs, const bignum<LIMBS>* moduli,
                                   const uint32_t* inverses, bignum<LIMBS>* products) {
  const unsigned instance = blockIdx.x * blockDim.x + threadIdx.x;
  const bignum<LIMBS> multiplicand = lhs[instance];
  const bignum<LIMBS> modulus = moduli[instance];
  const uint32_t np0 = inverses[instance];
  uint32_t running[LIMBS + 1] = {};
#pragma unroll 1
  for (unsigned word = 0; word < LIMBS; word++) {
    mad_row(running, multiplicand, rhs[instance * LIMBS + word]);
    mad_row(running, modulus, running[0] * np0);
#pragma unroll
    for (unsigned i = 0; i < LIMBS; i++) running[i] = running[i + 1];
    running[LIMBS] = 0;
  }
#pragma unroll
  for (unsigned i = 0; i < LIMBS; i++) products[instance].limbs[i] = running[i];
}
