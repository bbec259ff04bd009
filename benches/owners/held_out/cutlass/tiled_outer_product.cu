// arch: sm_100a
// owners: tGrG=64 tLrNext=16 tRrNext=16
// others: tGrL=8 tGrR=8 tLgL=2 tRgR=2 tLsL=1 tRsR=1 tGsL=1 tGsR=1 tGgG=2 tile=1 k=1
#include <cute/tensor.hpp>

// A SIMT product that fetches the next tiles into registers while it works on those in shared memory.
template <class CtaTiler, class TiledCopy, class TiledMma>
__global__ void __launch_bounds__(256) gram_update(float const* lhs, float const* rhs, float* gram, int num_tiles) {
  using namespace cute;
  using SmemLayout = Layout<Shape<_128, _32>>;
  __shared__ __align__(16) float smem_lhs[cosize_v<SmemLayout>], smem_rhs[cosize_v<SmemLayout>];
  auto sL = make_tensor(make_smem_ptr(smem_lhs), SmemLayout{});
  auto sR = make_tensor(make_smem_ptr(smem_rhs), SmemLayout{});
  auto gL = make_tensor(make_gmem_ptr(lhs), make_shape(_128{}, _32{}, num_tiles + 1));
  auto gR = make_tensor(make_gmem_ptr(rhs), make_shape(_128{}, _32{}, num_tiles + 1));
  auto gG = make_tensor(make_gmem_ptr(gram), CtaTiler{});

  TiledCopy loader;
  auto thr_loader = loader.get_slice(threadIdx.x);
  auto tLgL = thr_loader.partition_S(gL);
  auto tRgR = thr_loader.partition_S(gR);
  auto tLsL = thr_loader.partition_D(sL);
  auto tRsR = thr_loader.partition_D(sR);
  auto tLrNext = make_fragment_like(tLsL);
  auto tRrNext = make_fragment_like(tRsR);
  copy(loader, tLgL(_, _, _, 0), tLrNext);
  copy(loader, tRgR(_, _, _, 0), tRrNext);

  TiledMma mma;
  auto thr_mma = mma.get_slice(threadIdx.x);
  auto tGsL = thr_mma.partition_A(sL);
  auto tGsR = thr_mma.partition_B(sR);
  auto tGgG = thr_mma.partition_C(gG);
  auto tGrG = thr_mma.make_fragment_C(tGgG);
  clear(tGrG);

  CUTE_NO_UNROLL
  for (int tile = 1; tile <= num_tiles; ++tile) {
    __syncthreads();
    copy(tLrNext, tLsL);
    copy(tRrNext, tRsR);
    __syncthreads();
    copy(loader, tLgL(_, _, _, tile), tLrNext);
    copy(loader, tRgR(_, _, _, tile), tRrNext);
    CUTE_NO_UNROLL
    for (int k = 0; k < size<2>(tGsL); ++k) {
      auto tGrL = make_fragment_like(tGsL(_, _, 0));
      auto tGrR = make_fragment_like(tGsR(_, _, 0));
      copy(tGsL(_, _, k), tGrL);
      copy(tGsR(_, _, k), tGrR);
      gemm(mma, tGrL, tGrR, tGrG);
    }
  }
  copy(tGrG, tGgG);
}

using Threads = cute::Layout<cute::Shape<cute::_32, cute::_8>>;
using Loader = decltype(cute::make_tiled_copy(cute::Copy_Atom<cute::UniversalCopy<cute::uint128_t>, float>{}, Threads{},
                                              cute::Layout<cute::Shape<cute::_4, cute::_1>>{}));
using Fma = decltype(cute::make_tiled_mma(cute::UniversalFMA<float>{},
                                          cute::Layout<cute::Shape<cute::_16, cute::_16, cute::_1>>{}));
template __global__ void gram_update<cute::Shape<cute::_128, cute::_128>, Loader, Fma>(float const*, float const*,
                                                                                       float*, int);
