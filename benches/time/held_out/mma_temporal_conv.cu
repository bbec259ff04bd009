// A convolution along time from 128 to 64 channels in 8-bit integers, with mma.sync and 32 x 64 sums for each warp.
// family: mma
// grid: 32768
// block: 128
// arguments: i8[128*32769*128], i8[9*64*128], out u8[64*2^22], i32 9, i32 2
#include "../tensor.cuh"

// The taps may span 16 steps.
extern "C" __global__ void mma_temporal_conv(const uint4* __restrict__ in, const uint4* __restrict__ filters,
                                             uchar2* __restrict__ out, int taps, int dilation) {
  __shared__ uint4 window[144 * 8], filter[2][64 * 8];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 32 * 32;
  copy_tile<144, 128>(window, in + blockIdx.x * 128 * 8, 8);
  copy_tile<64, 128>(filter[0], filters, 8);
  int sum[2][8][4] = {};
  for (int tap = 0; tap < taps; ++tap) {
    copy_commit();
    copy_wait<0>();
    __syncthreads();
    if (tap + 1 < taps) copy_tile<64, 128>(filter[(tap + 1) % 2], filters + (tap + 1) * 64 * 8, 8);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      unsigned x[2][4], w[4];
#pragma unroll
      for (int i = 0; i < 2; ++i) load_matrices(x[i], window + swizzled(top + tap * dilation + i * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        load_matrices(w, filter[tap % 2] + swizzled(j * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
        for (int i = 0; i < 4; ++i) mma_int8(sum[i / 2][2 * j + i % 2], x[i / 2], w[i % 2], w[i % 2 + 2]);
      }
    }
  }
  const auto narrow = [](int value) { return min(max(value >> 11, 0), 255); };
  uchar2* corner = out + (blockIdx.x * 128 + top + lane / 4) * 32 + lane % 4;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const int* pair = sum[i / 16][i % 8] + i / 8 % 2 * 2;
    corner[i / 8 * 8 * 32 + i % 8 * 4] = make_uchar2(narrow(pair[0]), narrow(pair[1]));
  }
}
