// arch: sm_80
// owners: real=32 imag=32
// others: re=2 im=2 base=1 rounds=1 round=1 linear_tid=1 item_offset=32
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

using Exchange = cub::BlockExchange<double, 64, 16>;

__global__ void __launch_bounds__(64) exchange_pairs(double* re, double* im, int rounds) {
  __shared__ Exchange::TempStorage storage;
  const int base = blockIdx.x * 64 * 16;
  double real[16], imag[16];
  cub::LoadDirectStriped<64>(threadIdx.x, re + base, real);
  cub::LoadDirectStriped<64>(threadIdx.x, im + base, imag);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    Exchange(storage).StripedToBlocked(real, real);
    __syncthreads();
    Exchange(storage).BlockedToStriped(imag,
                                       imag);
    __syncthreads();
  }
  cub::StoreDirectStriped<64>(threadIdx.x, re + base, real);
  cub::StoreDirectStriped<64>(threadIdx.x, im + base, imag);
}
