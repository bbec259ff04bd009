// arch: sm_100a
// owners: tTMEM_LOADrS=128
// others: row_max=8 old_max=1 row_sum=4 softmax=6 step=1 steps=1 stats=2 scale=1 tmem=1 tTMEM_LOADtS=1 tStS=1
#include <cute/tensor.hpp>
#include <cute/atom/copy_traits_sm100.hpp>
#include <cutlass/arch/barrier.h>

using namespace cute;

struct OnlineSoftmax {
  float row_max = -INFINITY;
  float row_sum = 0;

  template <class Scores>
  CUTLASS_DEVICE void update(Scores& scores, float scale) {
    float old_max = row_max;
    CUTLASS_PRAGMA_UNROLL
    for (int i = 0; i < size(scores); i++) {
      row_max = ::fmaxf(row_max, scores(i));
    }
    row_sum *= __expf(scale * (old_max - row_max));
    cute::transform(scores, [&](float s) { return __expf(scale * (s - row_max)); });
    CUTLASS_PRAGMA_UNROLL
    for (int i = 0; i < size(scores); i++) {
      row_sum += scores(i);
    }
  }
};

// The softmax warps of an attention kernel, which turn scores into probabilities in tensor memory.
__global__ void __launch_bounds__(128) softmax_warps(float2* stats, uint32_t tmem, int steps, float scale) {
  using Atom = SM100_MMA_F16BF16_SS<bfloat16_t, bfloat16_t, float, 128, 128, UMMA::Major::K, UMMA::Major::K>;
  auto mma = make_tiled_mma(Atom{});
  Tensor tStS = partition_fragment_C(mma, Shape<_128, _128>{});
  Tensor tScS = mma.get_slice(0).partition_C(make_identity_tensor(Shape<_128, _128>{}));
  OnlineSoftmax softmax;

  CUTLASS_PRAGMA_NO_UNROLL
  for (int step = 0; step < steps; step++) {
    tStS.data() = tmem + step % 2 * 128;
    auto tiled_load = make_tmem_copy(SM100_TMEM_LOAD_32dp32b32x{}, tStS);
    auto tiled_store = make_tmem_copy(SM100_TMEM_STORE_32dp32b32x{}, tStS);
    auto thr_load = tiled_load.get_slice(threadIdx.x);
    Tensor tTMEM_LOADtS = thr_load.partition_S(tStS);
    Tensor tTMEM_LOADrS = make_tensor<float>(shape(thr_load.partition_D(tScS)));
    copy(tiled_load, tTMEM_LOADtS, tTMEM_LOADrS);
    cutlass::arch::fence_view_async_tmem_load();
    softmax.update(tTMEM_LOADrS, scale);
    copy(tiled_store, tTMEM_LOADrS, tiled_store.get_slice(threadIdx.x).partition_D(tStS));
    cutlass::arch::fence_view_async_tmem_store();
  }
  stats[blockIdx.x * 128 + threadIdx.x] = make_float2(softmax.row_max, softmax.row_sum);
}
