// arch: sm_90a
// owners: accumulators=64 accumulation=64
// others: work_tile_info=4
#include "cutlass/cutlass.h"
#include "cute/tensor.hpp"
#include "cutlass/epilogue/collective/collective_builder.hpp"
#include "cutlass/gemm/collective/collective_builder.hpp"
#include "cutlass/gemm/kernel/gemm_universal.hpp"
#include "cutlass/device_kernel.h"

namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

// FP8 without fast accumulation keeps a second accumulator, which it adds to the first every few steps.
struct Config {
  using In = cutlass::float_e4m3_t;
  using Out = cutlass::half_t;
  using TileShape = cute::Shape<cute::_64, cute::_128, cute::_128>;
  using ClusterShape = cute::Shape<cute::_1, cute::_2, cute::_1>;
  using Epilogue = epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, TileShape, ClusterShape,
      epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor, 8, Out, RowMajor, 8,
      epilogue::TmaWarpSpecialized>::CollectiveOp;
  using Mainloop = gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, In, RowMajor, 16, In, ColumnMajor, 16, float, TileShape,
      ClusterShape, gemm::collective::StageCount<4>, gemm::KernelTmaWarpSpecializedPingpong>::CollectiveOp;
  using Kernel = gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
};

void* entry = (void*)cutlass::device_kernel<Config::Kernel>;
