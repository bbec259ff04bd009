// The forward pass of a Viterbi decoder with 32 states and rate one half. Each thread decodes one frame.
// family: integer
// grid: 8192
// block: 128
// arguments: i8[2*96*2^20], out u32[96*2^20], out i32[2^20], i32 2^20, i32 96
constexpr int STATES = 32;

__device__ constexpr int parity(int bits) { return (bits ^ bits >> 1 ^ bits >> 2 ^ bits >> 3 ^ bits >> 4 ^ bits >> 5) & 1; }

extern "C" __global__ void viterbi_decoder(const char2* __restrict__ symbols, unsigned* __restrict__ decisions,
                                           int* __restrict__ costs, int frames, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  int metric[STATES];
#pragma unroll
  for (int s = 0; s < STATES; ++s) metric[s] = s ? 4096 : 0;
  for (int t = 0; t < length; ++t) {
    const char2 soft = symbols[t * frames + id];
    int next[STATES];
    unsigned chosen = 0;
#pragma unroll
    for (int s = 0; s < STATES; ++s) {
      const int branch = (parity(s & 053) ? soft.x : -soft.x) + (parity(s & 075) ? soft.y : -soft.y);
      const int low = metric[s / 2] + branch, high = metric[s / 2 + STATES / 2] - branch;
      next[s] = min(low, high);
      chosen |= unsigned(high < low) << s;
    }
#pragma unroll
    for (int s = 0; s < STATES; ++s) metric[s] = next[s];
    decisions[t * frames + id] = chosen;
  }
  costs[id] = metric[0];
}
