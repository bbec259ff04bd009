// arch: sm_90a
// owners: accumulators=128
// others: work_tile_info=4 scheduler=4 mainloop_pipe_consumer_state=3 smem_pipe_read=3 smem_pipe_release=3
// others: k_tile_count=1 work_k_tile_count=1 read_stage=1 smem_addr=1 barrier_token=1 tCrA=4 tCrB=4
// others: epi_store_pipe_producer_state=3 epi_load_pipe_consumer_state=3 thread_idx=1 mma_thread_idx=1
#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/device_kernel.h>

using namespace cute;
using Element = cutlass::bfloat16_t;
using RowMajor = cutlass::layout::RowMajor;
using TileShape = Shape<_256, _128, _64>;
using Cluster = Shape<_1, _1, _1>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, TileShape, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor, 8, Element, RowMajor, 8,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, RowMajor, 8, Element, cutlass::layout::ColumnMajor, 8,
    float, TileShape, Cluster, cutlass::gemm::collective::StageCount<3>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int, int>, Mainloop, Epilogue>;

void* instance = reinterpret_cast<void*>(cutlass::device_kernel<Gemm>);
