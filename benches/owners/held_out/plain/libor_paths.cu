// arch: sm_75
// owners: forwards=40
// others: forwards=4 drift=8 rng|s_=5 t=2 radius=1 shock=1 path=2 date=1
#include <cstdint>

constexpr int TENORS = 40;
__constant__ float volatility[TENORS], halfVariance[TENORS];

class Xorshift {
 public:
  __device__ explicit Xorshift(uint4 seed) : s_(seed) {}

  __device__ float normal() {
    const float radius = __powf(-2.f * __logf(uniform()), 0.5f);
    return radius * __cosf(6.2831853f * uniform());
  }

 private:
  __device__ float uniform() {
    const uint32_t t = s_.x ^ (s_.x << 11);
    s_ = make_uint4(s_.y, s_.z, s_.w, s_.w ^ (s_.w >> 19) ^ t ^ (t >> 8));
    return (s_.w + 1.f) * 0x1p-32f;
  }

  uint4 s_;
};

__global__ void liborPaths(const float* curves, const uint4* seeds, float* payoffs, int dates, float accrual) {
  const int path = blockIdx.x * blockDim.x + threadIdx.x;
  Xorshift rng(seeds[path]);
  float forwards[TENORS];
  for (int n = 0; n < TENORS; ++n) forwards[n] = curves[path * TENORS + n];

  auto evolve = [&](float shock) {
    float drift = 0.f;
#pragma unroll
    for (int n = 0; n < TENORS; ++n) {
      drift += volatility[n] * __fdividef(forwards[n], 1.f + accrual * forwards[n]);
      forwards[n] *= __expf(volatility[n] * (accrual * drift + shock) -
                            halfVariance[n]);
    }
  };
#pragma unroll 1
  for (int date = 0; date < dates; ++date) evolve(rng.normal());

  float discount = 1.f;
  for (int n = 0; n < TENORS; ++n) discount = __fdividef(discount, 1.f + accrual * forwards[n]);
  payoffs[path] = fmaxf(0.8f - discount, 0.f);
}
