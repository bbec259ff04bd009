// arch: sm_90a
// owners: tYrY=96 tHrH|pairs_in=32
// others: slice=1 stage=1 slices=1 y=2 gY=2
#include <cute/tensor.hpp>
#include <cutlass/numeric_conversion.h>

using namespace cute;

template <bool ZeroInit, class Mma, class TensorA, class TensorB, class TensorC>
CUTE_DEVICE void gemm_and_wait(Mma mma, TensorA const& tA, TensorB const& tB, TensorC& tC) {
  warpgroup_fence_operand(tC);
  warpgroup_arrive();
  mma.accumulate_ = ZeroInit ? GMMA::ScaleOut::Zero : GMMA::ScaleOut::One;
  CUTE_UNROLL
  for (int k_block = 0; k_block < size<2>(tA); ++k_block) {
    cute::gemm(mma, tA(_, _, k_block), tB(_, _, k_block), tC);
    mma.accumulate_ = GMMA::ScaleOut::One;
  }
  warpgroup_commit_batch();
  warpgroup_wait<0>();
  warpgroup_fence_operand(tC);
}

// Both layers of an MLP, a slice of the hidden units at a time, which never leave the registers.
__global__ void __launch_bounds__(128) chained_mlp(float* y, int slices) {
  using T = bfloat16_t;
  extern __shared__ __align__(1024) T smem[];
  auto tile = [&](int offset, auto rows) {
    return make_tensor(make_smem_ptr(smem + offset),
                       tile_to_shape(GMMA::Layout_K_SW128_Atom<T>{}, make_shape(rows, _64{})));
  };
  auto mma_in = make_tiled_mma(SM90_64x64x16_F32BF16BF16_SS<GMMA::Major::K, GMMA::Major::K>{});
  auto mma_out = make_tiled_mma(SM90_64x192x16_F32BF16BF16_RS<GMMA::Major::K, GMMA::Major::K>{});
  auto thr_in = mma_in.get_slice(threadIdx.x);
  auto thr_out = mma_out.get_slice(threadIdx.x);
  Tensor tYrY = partition_fragment_C(mma_out, Shape<_64, _192>{});
  clear(tYrY);

  CUTE_NO_UNROLL
  for (int slice = 0; slice < slices; ++slice) {
    const int stage = 4096 + slice % 2 * 16384;
    __syncthreads();
    Tensor tHrH = partition_fragment_C(mma_in, Shape<_64, _64>{});
    gemm_and_wait<true>(mma_in, thr_in.partition_fragment_A(tile(0, _64{})),
                        thr_in.partition_fragment_B(tile(stage, _64{})), tHrH);
    Tensor tYrH = make_tensor<T>(partition_shape_A(mma_out, Shape<_64, _64>{}));
    Tensor pairs_in = recast<cutlass::Array<float, 2>>(tHrH);
    Tensor pairs_out = recast<cutlass::Array<T, 2>>(tYrH);
    cute::transform(tHrH, [](float h) { return fmaxf(h, 0.f); });
    CUTE_UNROLL
    for (int i = 0; i < size(pairs_in); ++i) pairs_out(i) = cutlass::NumericArrayConverter<T, float, 2>{}(pairs_in(i));
    gemm_and_wait<false>(mma_out, tYrH, thr_out.partition_fragment_B(tile(stage + 4096, _192{})), tYrY);
  }
  Tensor gY = make_tensor(make_gmem_ptr(y + blockIdx.x * 64 * 192), Layout<Shape<_64, _192>>{});
  copy(tYrY, thr_out.partition_C(gY));
}
