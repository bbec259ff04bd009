// arch: sm_100a
// owners: tTR_rAcc=128
// others: work_tile_info=4 next_work_tile_info|work_tile=4 scheduler=16 params=16 cta_coord_mnkl=3 warp_idx=1
// others: cta_coord_m|new_cta_coord_m=2 cta_coord_n|new_cta_coord_n=2 quotient=4 remainder=4 cluster_m=1 cluster_n=1
// others: cluster_coord_major=1 cluster_coord_minor=1 cluster_offset_m=1 cluster_offset_n=1 block_id_in_cluster=2
// others: tmem_base_ptr=1 tmem_storage=1 collective_epilogue=2 cst_callbacks|scalar=1 clc_pipe_consumer_state=3
// others: accumulator_pipe_consumer_state=3 epi_store_pipe_producer_state=3 epi_load_pipe_consumer_state=3 tRS_sD=8
#include <cutlass/cutlass.h>
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/device_kernel.h>

using MmaTile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;
using Row = cutlass::layout::RowMajor;

using CollectiveEpilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm100, cutlass::arch::OpClassTensorOp, MmaTile, Cluster, cute::Shape<cute::_128, cute::_128>,
    float, float, void, Row, 4, float, Row, 4, cutlass::epilogue::TmaWarpSpecialized1Sm>::CollectiveOp;
using CollectiveMainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm100, cutlass::arch::OpClassTensorOp, cutlass::bfloat16_t, Row, 8, cutlass::bfloat16_t,
    cutlass::layout::ColumnMajor, 8, float, MmaTile, Cluster, cutlass::gemm::collective::StageCount<2>,
    cutlass::gemm::KernelTmaWarpSpecialized1SmSm100>::CollectiveOp;
using GemmKernel =
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, CollectiveMainloop, CollectiveEpilogue>;

void* entry = (void*)cutlass::device_kernel<GemmKernel>;
