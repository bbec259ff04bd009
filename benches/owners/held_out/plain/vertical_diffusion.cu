// arch: sm_90
// owners: zbeta=40 theta=40
// others: off_diag=2 isub=1 flux=2 coupling=2 tracers=2 nsub=1
#define NLEV 20
#define IDX(k) (((size_t)blockIdx.x * NLEV + (k)) * 128 + threadIdx.x)

using real = double;

// Solves with a tridiagonal matrix of constant off-diagonals, whose pivots are already inverted.
template <int N>
__device__ void back_substitute(const real (&inv_pivot)[N], real off_diag, real (&rhs)[N]) {
  rhs[0] *= inv_pivot[0];
#pragma unroll
  for (int k = 1; k < N; ++k)
    rhs[k] = (rhs[k] - off_diag * rhs[k - 1])
           * inv_pivot[k];
#pragma unroll
  for (int k = N - 2; k >= 0; --k)
    rhs[k] -= off_diag * inv_pivot[k] * rhs[k + 1];
}

__global__ void __launch_bounds__(128)
vertical_diffusion(real* __restrict__ tracers, const real* __restrict__ pivots, const real* __restrict__ flux,
                   const real* __restrict__ coupling, int nsub) {
  real zbeta[NLEV], theta[NLEV];
#pragma unroll
  for (int k = 0; k < NLEV; ++k) {
    zbeta[k] = pivots[IDX(k)];
    theta[k] = tracers[IDX(k)];
  }
#pragma unroll 1
  for (int isub = 0; isub < nsub; ++isub) {
    theta[0] += flux[isub * 128 + threadIdx.x];
    back_substitute(zbeta, coupling[isub], theta);
  }
#pragma unroll
  for (int k = 0; k < NLEV; ++k) tracers[IDX(k)] = theta[k];
}
