// A warp checksums a burst of packets, follows a long chain of forwarding rules, and only then rewrites the packets.
// family: spills_win
// grid: 8192
// block: 128
// arguments: u32[56*2^20], u32[2^24], out u32[56*2^20], i32 2^20, i32 2^24, i32 128
constexpr int WORDS = 56;

extern "C" __global__ void trie_routing(const unsigned* packets, const unsigned* rules, unsigned* out, int count, int size,
                                        int depth) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned word[WORDS], checksum = 0;
#pragma unroll
  for (int i = 0; i < WORDS; ++i) word[i] = packets[i * count + id], checksum = 31 * checksum + word[i];
  // The packets of a burst belong to one flow.
  const unsigned flow = __shfl_sync(~0u, checksum, 0);
  unsigned node = flow, label = 0;
  for (int level = 0; level < depth; ++level) {
    node = rules[(node + (flow >> level % 8 * 4 & 15)) & (size - 1)];
    label = __funnelshift_l(label, label, 5) ^ node;
  }
#pragma unroll
  for (int i = 0; i < WORDS; ++i) {
    label = label * 1664525 + 1013904223;
    out[i * count + id] = word[i] ^ label;
  }
}
