// arch: sm_90
// owners: energy=40 frame=20
// others: deltas=20 f=1 video=2 result=2 frames=1 linear_tid=1 item_offset=20 offset=1
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

#define NT 96
#define VT 20

struct Minus {
  __device__ int operator()(int a, int b) const { return a - b; }
};

__global__ void __launch_bounds__(NT) edge_energy(const int *video, long long *result, int frames) {
  typedef cub::BlockLoad<int, NT, VT, cub::BLOCK_LOAD_TRANSPOSE> Load;
  typedef cub::BlockAdjacentDifference<int, NT> Difference;
  typedef cub::BlockStore<long long, NT, VT, cub::BLOCK_STORE_DIRECT> Store;
  __shared__ struct {
    Load::TempStorage load;
    Difference::TempStorage difference;
  } smem;

  const int offset = blockIdx.x * NT * VT;
  long long energy[VT] = {0};
#pragma unroll 1
  for (int f = 0; f < frames; f++) {
    int frame[VT], deltas[VT];
    Load(smem.load).Load(video + f * gridDim.x * NT * VT + offset, frame);
    Difference(smem.difference).SubtractLeft(frame, deltas, Minus());
    for (int v = 0; v < VT; v++) energy[v] += (long long)deltas[v] * deltas[v];
    __syncthreads();
  }
  Store().Store(result + offset, energy);
}
