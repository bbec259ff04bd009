// arch: sm_90
// owners: decay=48 keys=8
// others: in=2 w=2 out=2 base=1 linear_tid=1 begin_bit=1 pass_bits=1 ranks=8 thread_prefixes=8 digit_counters=8
// others: cached_segment=9 raking_partial=1 exclusive_partial=1 warp_id=1 lane_id=1 warp_prefix=1 block_aggregate=1
// others: addend=3 inclusive_output=1 exclusive_output=1
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>

__global__ void __launch_bounds__(128) rank_weights(const unsigned* in, float* w, float* out) {
  using Sort = cub::BlockRadixSort<unsigned, 128, 8>;
  __shared__ Sort::TempStorage storage;
  const int base = blockIdx.x * 1024;
  unsigned keys[8];
  float decay[48];
  cub::LoadDirectStriped<128>(threadIdx.x, w, decay);
  cub::LoadDirectBlocked(threadIdx.x, in + base, keys);
  Sort(storage).Sort(keys);
#pragma unroll
  for (int i = 0; i < 48; ++i) out[base * 6 + i * 128 + threadIdx.x] = decay[i] * keys[i % 8];
}
