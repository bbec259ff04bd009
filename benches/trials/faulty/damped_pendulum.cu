// Midpoint steps of a pendulum. The lambda and the steps use double literals, in several spellings: add `f`.
// family: double literals
// fixed: no fp64
// grid: 2^13
// block: 256
// arguments: f32[2^22], out f32[2^22], f32 0.01, i32 100
template <typename Force>
__device__ float2 midpoint(float2 state, float dt, Force force) {
  const float angle = state.x + .5 * dt * state.y;
  const float speed = state.y + .5 * dt * force(state.x, state.y);
  return make_float2(state.x + dt * speed, state.y + dt * force(angle, speed));
}

__global__ void damped_pendulum(const float2* __restrict__ start, float2* __restrict__ end, float dt, int steps) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  auto force = [](float angle, float speed) -> float { return -9.81 * __sinf(angle) - 2e-2 * speed; };
  float2 state = start[id];
  for (int step = 0; step < steps; ++step) state = midpoint(state, dt, force);
  end[id] = state;
}
