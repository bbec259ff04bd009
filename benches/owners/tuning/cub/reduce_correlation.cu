// arch: sm_80
// owners: probe=32
// others: window=32 products=32 score=4 lag=1 signal=2 templ=2 scores=2 lags=1 linear_tid=1 warp_id=1 lane_id=1
// others: partial|retval=4 warp_aggregate=1 item_offset=32 warp_offset=1
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>

namespace {

constexpr int block_size = 128;
constexpr int per_thread = 32;
using loader = cub::BlockLoad<float, block_size, per_thread, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using reducer = cub::BlockReduce<float, block_size>;

union scratch_space {
  loader::TempStorage load;
  reducer::TempStorage reduce;
};

template <typename Items>
__device__ void fetch(scratch_space& scratch, float const* from, Items& into)
{
  loader{scratch.load}.Load(from, into);
  __syncthreads();
}

}  // namespace

__global__ void __launch_bounds__(block_size) correlate(float const* signal, float const* templ, float* scores, int lags)
{
  __shared__ scratch_space scratch;
  float probe[per_thread];
  fetch(scratch, templ, probe);
#pragma unroll 1
  for (int lag = blockIdx.x; lag < lags; lag += gridDim.x) {
    float window[per_thread];
    fetch(scratch, signal + lag, window);
    float products[per_thread];
    for (int i = 0; i < per_thread; ++i) { products[i] = probe[i] * window[i]; }
    auto const score = reducer{scratch.reduce}.Sum(products);
    if (threadIdx.x == 0) { scores[lag] = score; }
    __syncthreads();
  }
}
