// arch: sm_90
// owners: k_reg=16 v_reg=16 dk_reg=32 dv_reg=32
// others: q_reg=16 do_reg=16 q_t=16 do_t=16 att=8 dp=8 att_bf=4 ds_bf=4 mine=1 at=2 block=1 dK=2 dV=2 q_blocks=1
// others: dv_reg=8
#include "tiles.cuh"
using namespace tiles;

// The caller has staged K, V, and then each block of Q and dO, in shared memory.
__global__ __launch_bounds__(128, 1) void attend_bwd(float2 *dK, float2 *dV, int q_blocks) {
    extern __shared__ __align__(16) char staged[];
    const unsigned mine = __cvta_generic_to_shared(staged) + (threadIdx.x % 16) * 144 + (threadIdx.x % 32 / 16) * 16;
    constexpr int BYTES = 16 * 144;

    strip<half_block, 4> k_reg, v_reg;
    strip<float_block, 4> dk_reg, dv_reg;
    load(k_reg, mine + threadIdx.x / 32 * BYTES);
    load(v_reg, mine + (4 + threadIdx.x / 32) * BYTES);
    zero(dk_reg);
    zero(dv_reg);

    #pragma unroll 1
    for(int block = 0; block < q_blocks; block++) {
        const unsigned at = mine + (8 + 2 * block) * BYTES;
        strip<half_block, 4> q_reg, do_reg, q_t, do_t;
        float_block att{}, dp{};
        half_block att_bf, ds_bf;
        load(q_reg, at);
        dot(att, k_reg, q_reg);
        load(do_reg, at + BYTES);
        dot(dp, v_reg, do_reg);
        #pragma unroll
        for(int k = 0; k < 4; k++) {
            att.data[k] = {__expf(att.data[k].x), __expf(att.data[k].y)};
            dp.data[k].x *= att.data[k].x;
            dp.data[k].y *= att.data[k].y;
        }
        narrow(att_bf, att);
        narrow(ds_bf, dp);
        load<true>(do_t, at + BYTES);
        outer(dv_reg, att_bf, do_t);
        load<true>(q_t, at);
        outer(dk_reg, ds_bf, q_t);
    }
    store(dK + (blockIdx.x * 4 + threadIdx.x / 32) * 512 + threadIdx.x % 32, dk_reg);
    store(dV + (blockIdx.x * 4 + threadIdx.x / 32) * 512 + threadIdx.x % 32, dv_reg);
}
