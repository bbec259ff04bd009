// arch: sm_120
// owners: above=48 incoming=48
// others: cursor=6 y=1 pitch=2 height=1
#include <cstdint>

constexpr int STRIP = 12;

__device__ __forceinline__ void operator+=(uint4& a, uint4 b) {
  a.x += b.x; a.y += b.y;
  a.z += b.z; a.w += b.w;
}

__device__ __forceinline__ uint4 load_streaming(const uint4* address) {
  uint4 loaded;
  asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
               : "l"(address));
  return loaded;
}

// The second pass of a summed-area table: adds up, down the image, RGBA rows that are already scanned.
__global__ void __launch_bounds__(64) scan_columns(uint4* table, int height, int pitch) {
  uint4* cursor = table + blockIdx.x * 64 * STRIP + threadIdx.x;
  uint4 above[STRIP] = {};
  uint4 incoming[STRIP];
#pragma unroll
  for (int x = 0; x < STRIP; x++) incoming[x] = load_streaming(cursor + 64 * x);
#pragma unroll 1
  for (int y = 0; y < height; y++, cursor += pitch) {
#pragma unroll
    for (int x = 0; x < STRIP; x++) {
      above[x] += incoming[x];
      incoming[x] = load_streaming(cursor + pitch + 64 * x);
      cursor[64 * x] = above[x];
    }
  }
}
