// arch: sm_90a
// owners: accumulators=64 accumulation|accum_temp_=64
// others: work_tile_info=4 scheduler=4 mainloop_pipe_consumer_state=3 smem_pipe_read=3 smem_pipe_release=3
// others: k_tile_count=1 read_stage=1 smem_addr=2 barrier_token=1 tCrA=4 tCrB=4 mainloop_pipeline=3 thread_idx=1
// others: epi_store_pipe_producer_state=3 epi_load_pipe_consumer_state=3 math_wg_order_barrier=4 accumulation=2
// others: params_math_wg_order_barrier=1 warp_group_thread_idx=1 warp_group_idx=1 blk_coord=3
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
