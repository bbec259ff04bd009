// arch: sm_86
// owners: thread_keys=8 thread_values=32
// others: d_keys=2 d_values=2 block_offset=1 linear_tid=1 begin_bit=1 pass_bits=1 ranks=8 thread_prefixes=8
// others: digit_counters=8 cached_segment=9 raking_partial=1 exclusive_partial=1 warp_id=1 lane_id=1 warp_prefix=1
// others: block_aggregate=1 addend=3 inclusive_output=1 exclusive_output=1 item_offset=8
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>

template <typename KeyT, typename ValueT, int BLOCK_THREADS, int ITEMS_PER_THREAD>
__launch_bounds__(BLOCK_THREADS) __global__ void SortParticlesKernel(KeyT* d_keys, ValueT* d_values)
{
  using BlockRadixSortT = cub::BlockRadixSort<KeyT, BLOCK_THREADS, ITEMS_PER_THREAD, ValueT>;
  __shared__ typename BlockRadixSortT::TempStorage temp_storage;

  const int block_offset = blockIdx.x * BLOCK_THREADS * ITEMS_PER_THREAD;
  KeyT thread_keys[ITEMS_PER_THREAD];
  ValueT thread_values[ITEMS_PER_THREAD];
  cub::LoadDirectBlocked(threadIdx.x, d_keys + block_offset, thread_keys);
  cub::LoadDirectBlocked(threadIdx.x, d_values + block_offset, thread_values);

  BlockRadixSortT(temp_storage).SortBlockedToStriped(thread_keys, thread_values);

  cub::StoreDirectStriped<BLOCK_THREADS>(threadIdx.x, d_keys + block_offset, thread_keys);
  cub::StoreDirectStriped<BLOCK_THREADS>(threadIdx.x, d_values + block_offset, thread_values);
}

template __global__ void SortParticlesKernel<unsigned, float4, 128, 8>(unsigned*, float4*);
