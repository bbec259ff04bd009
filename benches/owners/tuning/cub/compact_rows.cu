// arch: sm_100
// owners: rowIds=24 payload=48
// others: keep=12 slots=12 base=1 state|columns=8 linear_tid=1 warp_id=1 lane_id=1 thread_prefix|thread_partial|retval=4
// others: inclusive_output=1 exclusive_output=1 warp_prefix=1 block_aggregate=1 addend=3 inclusive=2 exclusive=2
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>

struct Columns {
    const long long* ids;
    const float4* rows;
    long long* outIds;
    float4* outRows;
};

template <int Threads, int Items>
struct AgentCompact {
    using ScanT = cub::BlockScan<int, Threads, cub::BLOCK_SCAN_WARP_SCANS>;

    typename ScanT::TempStorage& storage;
    const Columns& state;

    __device__ __forceinline__ void ConsumeTile(int base) {
        long long rowIds[Items];
        float4 payload[Items];
        cub::BlockLoad<long long, Threads, Items>().Load(state.ids + base, rowIds);
        cub::BlockLoad<float4, Threads, Items>()
            .Load(state.rows + base, payload);

        int keep[Items], slots[Items];
#pragma unroll
        for (int i = 0; i < Items; ++i) keep[i] = rowIds[i] >= 0;
        ScanT(storage).ExclusiveSum(keep, slots);
#pragma unroll
        for (int i = 0; i < Items; ++i) {
            if (keep[i]) {
                state.outIds[base + slots[i]] = rowIds[i];
                state.outRows[base + slots[i]] = payload[i];
            }
        }
    }
};

__global__ void __launch_bounds__(128) CompactRows(Columns columns) {
    using Agent = AgentCompact<128, 12>;
    __shared__ Agent::ScanT::TempStorage storage;
    Agent{storage, columns}.ConsumeTile(blockIdx.x * 128 * 12);
}
