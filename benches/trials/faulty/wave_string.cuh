#pragma once

namespace strings {

struct Config {
  static constexpr int kThreads = 128;
  static constexpr int kMinBlocks = 8;
  static constexpr int kPoints = 36;
};

template <typename Real, typename C = Config>
__global__ __launch_bounds__(C::kThreads, C::kMinBlocks) void wave_string(const Real* __restrict__ start,
                                                                          Real* __restrict__ end, Real stiffness,
                                                                          int steps) {
  const int id = blockIdx.x * C::kThreads + threadIdx.x, count = gridDim.x * C::kThreads;
  Real height[C::kPoints], speed[C::kPoints] = {};
#pragma unroll
  for (int i = 0; i < C::kPoints; ++i) height[i] = start[i * count + id];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 1; i + 1 < C::kPoints; ++i) speed[i] += stiffness * (height[i - 1] - 2 * height[i] + height[i + 1]);
#pragma unroll
    for (int i = 1; i + 1 < C::kPoints; ++i) height[i] += speed[i];
  }
#pragma unroll
  for (int i = 0; i < C::kPoints; ++i) end[i * count + id] = height[i];
}

}  // namespace strings
