// arch: sm_80
// owners: agent|coverage=32 decoded=28
// others: decoded=4 val=2 assigned_run=2 assigned_run_end=2 assigned_run_begin=1 thread_decoded_offset=1 layer=1
// others: offset=1 linear_tid=1
#include <cub/block/block_load.cuh>
#include <cub/block/block_run_length_decode.cuh>
#include <cub/block/block_store.cuh>

template <int BlockThreads, int RunsPerThread, int ItemsPerThread>
struct MaskAgent {
  using Decoder = cub::BlockRunLengthDecode<float, BlockThreads, RunsPerThread, ItemsPerThread>;

  typename Decoder::TempStorage& storage;
  float coverage[ItemsPerThread];

  __device__ explicit MaskAgent(typename Decoder::TempStorage& storage) : storage(storage), coverage{} {}

  __device__ void ConsumeLayer(const float* d_levels, const unsigned* d_lengths) {
    float run_levels[RunsPerThread];
    unsigned run_lengths[RunsPerThread];
    cub::LoadDirectBlocked(threadIdx.x, d_levels, run_levels);
    cub::LoadDirectBlocked(threadIdx.x, d_lengths, run_lengths);
    unsigned decoded_size;
    Decoder decoder(storage, run_levels, run_lengths, decoded_size);
    float decoded[ItemsPerThread];
    decoder.RunLengthDecode(decoded, 0);
#pragma unroll
    for (int item = 0; item < ItemsPerThread; ++item) {
      coverage[item] += decoded[item] * (1.0f - coverage[item]);
    }
    __syncthreads();
  }
};

__global__ void __launch_bounds__(128)
CompositeMasks(const float* d_levels, const unsigned* d_lengths, float* d_out, int num_layers) {
  using Agent = MaskAgent<128, 2, 32>;
  __shared__ Agent::Decoder::TempStorage temp_storage;
  Agent agent(temp_storage);
#pragma unroll 1
  for (int layer = 0; layer < num_layers; ++layer) {
    const int offset = (blockIdx.x * num_layers + layer) * 256;
    agent.ConsumeLayer(d_levels + offset, d_lengths + offset);
  }
  cub::StoreDirectBlocked(threadIdx.x, d_out + blockIdx.x * 128 * 32, agent.coverage);
}
