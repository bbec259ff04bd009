// arch: sm_100a
// owners: mixture|part=128 expert_out=32
// others: routing_weight=1 token=1 expert=1 router=2 top_k=1
#include <cute/tensor.hpp>
#include <cute/arch/copy_sm100.hpp>
#include <cutlass/arch/barrier.h>
#include <cutlass/array.h>
#include <cutlass/functional.h>
#include <cutlass/numeric_conversion.h>

namespace moe {

constexpr int kChunk = 32, kChunks = 4;
using Chunk = cutlass::Array<float, kChunk>;

template <size_t... Is>
CUTLASS_DEVICE void tmem_load(uint32_t address, Chunk& dst, cute::index_sequence<Is...>) {
  auto* words = reinterpret_cast<uint32_t*>(dst.data());
  cute::SM100_TMEM_LOAD_32dp32b32x::copy(address, words[Is]...);
  cutlass::arch::fence_view_async_tmem_load();
}

// Weighs each expert's output, as it appears in tensor memory, by the router's probability.
__global__ void __launch_bounds__(128)
expert_combine(float const* router, cutlass::AlignedArray<cutlass::bfloat16_t, kChunk, 16>* tokens, uint32_t tmem_ptr,
               int top_k) {
  int const token = blockIdx.x * 128 + threadIdx.x;
  cutlass::multiply_add<Chunk> fma_op;
  Chunk mixture[kChunks];
  for (auto& part : mixture) part.clear();

  CUTLASS_PRAGMA_NO_UNROLL
  for (int expert = 0; expert < top_k; ++expert) {
    float const routing_weight = router[token * top_k + expert];
    cutlass::arch::NamedBarrier::sync(128, 1);
    CUTLASS_PRAGMA_UNROLL
    for (int c = 0; c < kChunks; ++c) {
      Chunk expert_out;
      tmem_load(tmem_ptr + expert % 4 * 128 + c * kChunk, expert_out, cute::make_index_sequence<kChunk>{});
      mixture[c] = fma_op(routing_weight, expert_out, mixture[c]);
    }
  }

  cutlass::NumericArrayConverter<cutlass::bfloat16_t, float, kChunk> to_output;
  CUTLASS_PRAGMA_UNROLL
  for (int c = 0; c < kChunks; ++c) {
    static_cast<cutlass::Array<cutlass::bfloat16_t, kChunk>&>(tokens[token * kChunks + c]) = to_output(mixture[c]);
  }
}

}  // namespace moe
