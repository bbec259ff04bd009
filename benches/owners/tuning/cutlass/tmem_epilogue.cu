// arch: sm_100a
// owners: tDrAcc=64 tDrBias=64
// others: bias=2 D=2 tmem_base=1 tiles=1 tile=1 tDgD=2 tDgBias=2 tDtAcc=1 tAcc=1 thr_copy=1
#include <cute/tensor.hpp>
#include <cute/atom/copy_traits_sm100.hpp>
#include <cutlass/arch/barrier.h>

using namespace cute;

__global__ void __launch_bounds__(128) tmem_epilogue(const float* bias, float* D, uint32_t tmem_base, int tiles) {
  TiledMMA mma = make_tiled_mma(SM100_MMA_F16BF16_SS<half_t, half_t, float, 128, 64, UMMA::Major::K, UMMA::Major::K>{});
  auto cta_mma = mma.get_slice(0);
  auto layout = Layout<Shape<_128, _64>>{};
  Tensor gBias = cta_mma.partition_C(make_tensor(make_gmem_ptr(bias), layout));
  Tensor tAcc = cta_mma.make_fragment_C(gBias);
  tAcc.data() = tmem_base;
  TiledCopy t2r = make_tmem_copy(SM100_TMEM_LOAD_32dp32b64x{}, tAcc);
  ThrCopy thr_copy = t2r.get_slice(threadIdx.x);
  Tensor tDtAcc = thr_copy.partition_S(tAcc);
  Tensor tDgBias = thr_copy.partition_D(gBias);
  Tensor tDrBias = make_fragment_like(tDgBias);
  copy(tDgBias, tDrBias);
  CUTE_NO_UNROLL
  for (int tile = 0; tile < tiles; ++tile) {
    Tensor tDgD = thr_copy.partition_D(cta_mma.partition_C(make_tensor(make_gmem_ptr(D + tile * 8192), layout)));
    Tensor tDrAcc = make_tensor<float>(shape(tDgD));
    copy(t2r, tDtAcc, tDrAcc);
    cutlass::arch::fence_view_async_tmem_load();
    __syncthreads();
    CUTE_UNROLL
    for (int i = 0; i < size(tDrAcc); ++i) tDrAcc(i) += tDrBias(i);
    copy(tDrAcc, tDgD);
  }
}
