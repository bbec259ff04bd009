// arch: sm_90a
// owners: acc_gate=64 acc_up=64 tXrX=16
// others: stage=1 stages=1 out=2 tGrW=4 tUrW=4 tXsX=4 tOgO=2 thread_mma=1 gate=16
#include <cute/tensor.hpp>

namespace fused {

using namespace cute;

template <bool kWait, typename Mma, typename TensorA, typename TensorB, typename TensorC>
__forceinline__ __device__ void issue(Mma& tiled_mma, TensorA const& tCrA, TensorB const& tCrB, TensorC& tCrC) {
    warpgroup_fence_operand(tCrC);
    warpgroup_arrive();
    #pragma unroll
    for (int k_block = 0; k_block < size<2>(tCrA); ++k_block) {
        cute::gemm(tiled_mma, tCrA(_, _, k_block), tCrB(_, _, k_block), tCrC);
    }
    warpgroup_commit_batch();
    if constexpr (kWait) { warpgroup_wait<0>(); }
    warpgroup_fence_operand(tCrC);
}

// The caller has staged the activations and both weights in shared memory.
__global__ void __launch_bounds__(128, 1) gated_projection(float* out, int stages) {
    using Element = bfloat16_t;
    using Atom = GMMA::Layout_K_SW128_Atom<Element>;
    extern __shared__ __align__(1024) char smem[];
    auto tiled_mma = make_tiled_mma(SM90_64x128x16_F32BF16BF16_RS<GMMA::Major::K, GMMA::Major::K>{});
    auto thread_mma = tiled_mma.get_thread_slice(threadIdx.x);
    Tensor acc_gate = partition_fragment_C(tiled_mma, Shape<_64, _128>{});
    Tensor acc_up = partition_fragment_C(tiled_mma, Shape<_64, _128>{});
    clear(acc_gate);
    clear(acc_up);

    #pragma unroll 1
    for (int stage = 0; stage < stages; ++stage) {
        Element* base = reinterpret_cast<Element*>(smem) + stage * 320 * 64;
        Tensor sX = make_tensor(make_smem_ptr(base), Layout<Shape<_64, _64>, Stride<_64, _1>>{});
        Tensor sGate = make_tensor(make_smem_ptr(base + 64 * 64), tile_to_shape(Atom{}, Shape<_128, _64>{}));
        Tensor sUp = make_tensor(make_smem_ptr(base + 192 * 64), tile_to_shape(Atom{}, Shape<_128, _64>{}));
        Tensor tXsX = thread_mma.partition_A(sX);
        Tensor tXrX = thread_mma.partition_fragment_A(sX);
        Tensor tGrW = thread_mma.partition_fragment_B(sGate);
        Tensor tUrW = thread_mma.partition_fragment_B(sUp);
        cute::copy(tXsX, tXrX);
        fused::issue</*kWait=*/false>(tiled_mma, tXrX, tGrW, acc_gate);
        fused::issue</*kWait=*/true>(tiled_mma, tXrX, tUrW, acc_up);
    }

    Tensor tOgO = thread_mma.partition_C(make_tensor(make_gmem_ptr(out + blockIdx.x * 8192), Layout<Shape<_64, _128>>{}));
    #pragma unroll
    for (int i = 0; i < size(acc_up); ++i) {
        const float gate = fmaxf(acc_gate(i), 0.f);
        tOgO(i) = gate * acc_up(i);
    }
}

}  // namespace fused
