// arch: sm_100
// owners: stamps=38 user_ids=19
// others: is_head=4 tile_base=1 heads=10 linear_tid=1
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_load.cuh>

namespace {
constexpr int block_size = 128;
constexpr int events_per_thread = 19;

struct starts_session {
  long long timeout;
  __device__ bool operator()(long long previous, long long current) const { return current - previous > timeout; }
};
}  // namespace

__global__ void __launch_bounds__(block_size, 2)
session_heads(const long long* times, const int* users, longlong2* heads, long long timeout) {
  using load_times = cub::BlockLoad<long long, block_size, events_per_thread, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using load_users = cub::BlockLoad<int, block_size, events_per_thread, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using discontinuity = cub::BlockDiscontinuity<long long, block_size>;
  __shared__ union {
    load_times::TempStorage times;
    load_users::TempStorage users;
    discontinuity::TempStorage flags;
  } smem;

  const int tile_base = blockIdx.x * block_size * events_per_thread;
  long long stamps[events_per_thread];
  int user_ids[events_per_thread];
  bool is_head[events_per_thread];
  load_times(smem.times).Load(times + tile_base, stamps);
  __syncthreads();
  load_users(smem.users)
      .Load(users + tile_base, user_ids);
  __syncthreads();
  discontinuity(smem.flags).FlagHeads(is_head, stamps, starts_session{timeout});
#pragma unroll
  for (int e = 0; e < events_per_thread; ++e) {
    if (is_head[e]) heads[tile_base + threadIdx.x * events_per_thread + e] = {stamps[e], user_ids[e]};
  }
}
