// Rounds of adds, rotations and XORs, all in registers.
// family: clean
// grid: 2^16
// block: 256
// arguments: out u32[2^26], u32 12345
__device__ __forceinline__ void mix(unsigned& a, unsigned& b, int bits) {
  a += b;
  b = __funnelshift_l(b, b, bits) ^ a;
}

template <int ROUNDS>
__global__ void counter_hash(uint4* out, unsigned key) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 s = {i, key, ~i, 0x9e3779b9};
#pragma unroll
  for (int round = 0; round < ROUNDS; ++round) {
    mix(s.x, s.y, 13);
    mix(s.z, s.w, 7);
    mix(s.x, s.w, 17);
    mix(s.z, s.y, 11);
  }
  out[i] = s;
}

template __global__ void counter_hash<40>(uint4*, unsigned);
