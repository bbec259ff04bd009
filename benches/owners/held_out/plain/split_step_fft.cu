// arch: sm_80
// owners: phase=32 psi=28
// others: psi=8 mate=16 twiddle=2 sign=1 span=1 step=1 field=2 roots=2
typedef float2 cplx;

static __device__ __forceinline__ cplx cmul(cplx a, cplx b)
{
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* One radix-2 stage across the lanes of a warp. */
static __device__ __forceinline__ void lane_butterfly(cplx *z, cplx root, int span)
{
    const float sign = threadIdx.x & span ? -1.0f : 1.0f;
    cplx mate;
    *z = cmul(*z, root);
    mate.x = __shfl_xor_sync(0xffffffff, z->x, span);
    mate.y = __shfl_xor_sync(0xffffffff, z->y, span);
    z->x = mate.x + sign * z->x;
    z->y = mate.y + sign * z->y;
}

#define MODES 16

__global__ void propagate(cplx *field, const cplx *dispersion, const cplx *roots, int nsteps)
{
    cplx psi[MODES], phase[MODES];
    int m, step, span;

    field += blockIdx.x * 32 * MODES + threadIdx.x;
    for (m = 0; m < MODES; m++) {
        psi[m] = field[32 * m];
        phase[m] = dispersion[32 * m + threadIdx.x];
    }
#pragma unroll 1
    for (step = 0; step < nsteps; step++) {
#pragma unroll 1
        for (span = 16; span > 0; span >>= 1) {
            const cplx twiddle = roots[32 * span + threadIdx.x];
#pragma unroll
            for (m = 0; m < MODES; m++)
                lane_butterfly(psi + m, twiddle, span);
        }
#pragma unroll
        for (m = 0; m < MODES; m++)
            psi[m] = cmul(psi[m], phase[m]);
    }
    for (m = 0; m < MODES; m++)
        field[32 * m] = psi[m];
}
