// arch: sm_90
// owners: gain=24 items=24
// others: carry=1 total=1 tile=1 in=2 gains=2 out=2 tiles=1 linear_tid=1 warp_id=1 lane_id=1
// others: thread_prefix|thread_partial|retval=4 inclusive_output=1
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

constexpr int THREADS = 128, ITEMS = 24;

__global__ void __launch_bounds__(THREADS) scan_rows(const float* in, const float* gains, float* out, int tiles) {
  using Load = cub::BlockLoad<float, THREADS, ITEMS, cub::BLOCK_LOAD_VECTORIZE>;
  using Scan = cub::BlockScan<float, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan_storage;
  float gain[ITEMS];
  cub::LoadDirectBlocked(threadIdx.x, gains, gain);
  float carry = 0;
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    float items[ITEMS];
    Load().Load(in + tile * THREADS * ITEMS, items);
    float total;
    Scan(scan_storage).InclusiveSum(items, items, total);
    for (int i = 0; i < ITEMS; ++i) items[i] = (items[i] + carry) * gain[i];
    cub::StoreDirectBlocked(threadIdx.x, out + tile * THREADS * ITEMS, items);
    carry += total;
    __syncthreads();
  }
}
