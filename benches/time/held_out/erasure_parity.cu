// Eight Reed-Solomon parity shards over GF(256), by doubling 16 packed bytes at a time.
// family: integer
// grid: 8192
// block: 256
// arguments: u32[4*12*2^21], u8[12*8], out u32[4*8*2^21], i32 2^21, i32 12
constexpr int PARITIES = 8;

__device__ unsigned doubled(unsigned bytes) { return (bytes & 0x7f7f7f7f) << 1 ^ (bytes >> 7 & 0x01010101) * 0x1d; }

extern "C" __global__ void erasure_parity(const uint4* __restrict__ data, const unsigned char* __restrict__ matrix,
                                          uint4* __restrict__ out, int length, int shards) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 parity[PARITIES] = {};
  for (int shard = 0; shard < shards; ++shard) {
    uint4 word = data[shard * length + id];
    unsigned factor[PARITIES];
#pragma unroll
    for (int p = 0; p < PARITIES; ++p) factor[p] = matrix[shard * PARITIES + p];
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
#pragma unroll
      for (int p = 0; p < PARITIES; ++p) {
        const unsigned mask = -(factor[p] >> bit & 1);
        parity[p].x ^= word.x & mask, parity[p].y ^= word.y & mask, parity[p].z ^= word.z & mask, parity[p].w ^= word.w & mask;
      }
      word = {doubled(word.x), doubled(word.y), doubled(word.z), doubled(word.w)};
    }
  }
#pragma unroll
  for (int p = 0; p < PARITIES; ++p) out[p * length + id] = parity[p];
}
