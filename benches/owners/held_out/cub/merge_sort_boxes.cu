// arch: sm_89
// owners: corners=48 confidence=12
// others: ranked=12 key1=4 key2=4 keys1_beg=3 keys2_beg=3 keys1_end=1 keys2_end=1 first=1 linear_tid=1
// others: target_merged_threads_number=1
#include <cub/warp/warp_merge_sort.cuh>

struct ByScore {
  __device__ bool operator()(float lhs, float rhs) const { return lhs > rhs; }
};

constexpr int kPerLane = 12;

// Keeps the boxes whose scores are in the better half of their image's.
__global__ void __launch_bounds__(32) KeepBetterHalf(const float* scores, const float4* boxes, float4* kept) {
  using Sorter = cub::WarpMergeSort<float, kPerLane, 32>;
  __shared__ Sorter::TempStorage scratch;
  const int first = (blockIdx.x * 32 + threadIdx.x) * kPerLane;
  float4 corners[kPerLane];
  float confidence[kPerLane], ranked[kPerLane];
  for (int i = 0; i < kPerLane; ++i) {
    corners[i] = boxes[first + i];
    confidence[i] = scores[first + i];
    ranked[i] = confidence[i] * (corners[i].z - corners[i].x) * (corners[i].w - corners[i].y);
  }
  Sorter(scratch).Sort(ranked, ByScore{});
  const float median = __shfl_sync(~0u, ranked[0], 16);
  for (int i = 0; i < kPerLane; ++i) {
    if (confidence[i] > median) kept[first + i] = corners[i];
  }
}
