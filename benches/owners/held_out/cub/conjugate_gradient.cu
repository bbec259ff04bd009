// arch: sm_90
// owners: diag=20 residual=20 search=20 solution=20
// others: local=10 rho=2 mass=2 energy=2 iter=1 system=1 linear_tid=1 warp_id=1 lane_id=1
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_store.cuh>

constexpr int NT = 128, VT = 10;
using Reduce = cub::BlockReduce<double, NT>;

template <class Term>
__device__ double block_sum(Term term) {
  __shared__ Reduce::TempStorage temp;
  __shared__ double broadcast;
  double local = 0;
#pragma unroll
  for (int i = 0; i < VT; ++i) local += term(i);
  local = Reduce(temp).Sum(local);
  if (threadIdx.x == 0) broadcast = local;
  __syncthreads();
  return broadcast;
}

// One block solves one system, a diagonal matrix plus a constant one.
__global__ void __launch_bounds__(NT) solve(const double* diagonals, const double* b, double* x, int max_iters) {
  const int system = blockIdx.x * NT * VT;
  double diag[VT], residual[VT], search[VT], solution[VT] = {};
  cub::LoadDirectStriped<NT>(threadIdx.x, diagonals + system, diag);
  cub::LoadDirectStriped<NT>(threadIdx.x, b + system, residual);
  for (int i = 0; i < VT; ++i) search[i] = residual[i];
  double rho = block_sum([&](int i) { return residual[i] * residual[i]; });
#pragma unroll 1
  for (int iter = 0; iter < max_iters; ++iter) {
    const double mass = block_sum([&](int i) { return search[i]; });
    const double energy = block_sum([&](int i) { return search[i] * search[i] * diag[i]; });
    const double alpha = rho * __frcp_rn(energy + mass * mass);
    for (int i = 0; i < VT; ++i) {
      solution[i] += alpha * search[i];
      residual[i] -= alpha * (diag[i] * search[i] + mass);
    }
    const double rho_next = block_sum([&](int i) { return residual[i] * residual[i]; });
    const double beta = rho_next * __frcp_rn(rho);
    for (int i = 0; i < VT; ++i) search[i] = residual[i] + beta * search[i];
    rho = rho_next;
  }
  cub::StoreDirectStriped<NT>(threadIdx.x, x + system, solution);
}
