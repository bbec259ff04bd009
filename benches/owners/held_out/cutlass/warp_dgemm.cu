// arch: sm_90a
// owners: complement=128 frag_L=8 frag_U=16
// others: iter_L=2 iter_U=2 iter_tile=2 trailing=2 k=1 panel_depth=1
#include <cutlass/cutlass.h>
#include <cutlass/gemm/warp/default_mma_tensor_op.h>
#include <cutlass/layout/tensor_op_multiplicand_sm80.h>

using LayoutA = cutlass::layout::ColumnMajorTensorOpMultiplicandCongruous64b;
using LayoutB = cutlass::layout::RowMajorTensorOpMultiplicandCongruous64b;
using WarpMma = cutlass::gemm::warp::DefaultMmaTensorOp<
    cutlass::gemm::GemmShape<32, 64, 16>, cutlass::gemm::GemmShape<8, 8, 4>, double, LayoutA, double, LayoutB, double,
    cutlass::layout::RowMajor>::Type;

// The Schur complement of a blocked factorisation: one warp updates a tile with panels in shared memory.
__global__ void __launch_bounds__(32) schur_update(double* trailing, int panel_depth) {
  extern __shared__ double panels[];
  int const lane_idx = threadIdx.x;
  WarpMma::IteratorA iter_L({panels, LayoutA(32)}, lane_idx);
  WarpMma::IteratorB iter_U({panels + 32 * panel_depth, LayoutB(64)}, lane_idx);
  WarpMma::IteratorC iter_tile({trailing + blockIdx.x * 32 * 64, cutlass::layout::RowMajor(64)}, lane_idx);

  WarpMma::FragmentC complement;
  iter_tile.load(complement);
  WarpMma warp_mma;

  CUTLASS_GEMM_LOOP
  for (int k = 0; k < panel_depth; k += 4) {
    WarpMma::FragmentA frag_L;
    WarpMma::FragmentB frag_U;
    iter_L.load(frag_L);
    iter_U.load(frag_U);
    ++iter_L;
    ++iter_U;
    warp_mma(complement, frag_L, frag_U, complement);
  }
  iter_tile.store(complement);
}
