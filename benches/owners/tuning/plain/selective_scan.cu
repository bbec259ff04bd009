// arch: sm_100
// owners: A_log2=32 h=32
// others: h=4 B_vals=16 C_vals=16 decay=16 delta=1 u=1 out_val=2 t=1 dim_id=1 params=12 B_row=2 C_row=2
#include <cuda_bf16.h>

struct SSMParams {
    int dim, seqlen;
    void *__restrict__ A_ptr, *__restrict__ B_ptr, *__restrict__ C_ptr;
    void *__restrict__ u_ptr, *__restrict__ delta_ptr, *__restrict__ out_ptr;
};

template <int kNState_, typename input_t_>
struct ScanTraits {
    static constexpr int kNState = kNState_;
    using input_t = input_t_;
};

template <typename Ktraits>
__global__ __launch_bounds__(128) void selective_scan_fwd(SSMParams params) {
    constexpr int kNState = Ktraits::kNState;
    using input_t = typename Ktraits::input_t;
    const int dim_id = blockIdx.x * 128 + threadIdx.x;

    float A_log2[kNState], h[kNState];
    #pragma unroll
    for (int n = 0; n < kNState; ++n) {
        A_log2[n] = reinterpret_cast<float *>(params.A_ptr)[dim_id * kNState + n];
        A_log2[n] *= 1.442695f;
        h[n] = 0.f;
    }
    #pragma unroll 1
    for (int t = 0; t < params.seqlen; ++t) {
        const float u = float(reinterpret_cast<input_t *>(params.u_ptr)[t * params.dim + dim_id]);
        const float delta = float(reinterpret_cast<input_t *>(params.delta_ptr)[t * params.dim + dim_id]);
        const float *B_row = reinterpret_cast<float *>(params.B_ptr) + t * kNState;
        const float *C_row = reinterpret_cast<float *>(params.C_ptr) + t * kNState;
        float out_val = 0.f;
        #pragma unroll
        for (int n = 0; n < kNState; ++n) {
            const float B_vals = B_row[n];
            const float C_vals = C_row[n];
            const float decay = exp2f(delta * A_log2[n]);
            h[n] = decay * h[n] + B_vals * (delta * u);
            out_val += C_vals * h[n];
        }
        reinterpret_cast<input_t *>(params.out_ptr)[t * params.dim + dim_id] = input_t(out_val);
    }
}

template __global__ void selective_scan_fwd<ScanTraits<32, __nv_bfloat16>>(SSMParams);
