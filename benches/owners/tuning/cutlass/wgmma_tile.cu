// arch: sm_90a
// owners: tCrC=128
// others: A=2 B=2 C=2 k_tiles=1 k=1 i=1 tCrA=4 tCrB=4 tCgC=2 thr_mma=1
#include <cute/tensor.hpp>

using namespace cute;

__global__ void __launch_bounds__(128) wgmma_tile(const uint4* A, const uint4* B, float* C, int k_tiles) {
  auto a_layout = tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<_128, _64>{});
  __shared__ __align__(1024) uint4 a_smem[1024], b_smem[1024];
  Tensor sA = make_tensor(make_smem_ptr(reinterpret_cast<half_t*>(a_smem)), a_layout);
  Tensor sB = make_tensor(make_smem_ptr(reinterpret_cast<half_t*>(b_smem)), a_layout);
  Tensor gC = make_tensor(make_gmem_ptr(C + blockIdx.x * 128 * 128), Layout<Shape<_128, _128>>{});
  TiledMMA mma = make_tiled_mma(SM90_64x128x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{});
  ThrMMA thr_mma = mma.get_slice(threadIdx.x);
  Tensor tCgC = thr_mma.partition_C(gC);
  Tensor tCrA = thr_mma.make_fragment_A(thr_mma.partition_A(sA));
  Tensor tCrB = thr_mma.make_fragment_B(thr_mma.partition_B(sB));
  Tensor tCrC = thr_mma.make_fragment_C(tCgC);
  clear(tCrC);
  CUTE_NO_UNROLL
  for (int k = 0; k < k_tiles; ++k) {
    CUTE_NO_UNROLL
    for (int i = threadIdx.x; i < 1024; i += 128) {
      a_smem[i] = A[k * 1024 + i];
      b_smem[i] = B[k * 1024 + i];
    }
    __syncthreads();
    warpgroup_fence_operand(tCrC);
    warpgroup_arrive();
    gemm(mma, tCrA, tCrB, tCrC);
    warpgroup_commit_batch();
    warpgroup_wait<0>();
    warpgroup_fence_operand(tCrC);
    __syncthreads();
  }
  copy(tCrC, tCgC);
}
