// Euler steps of a chain of reactions. Arrays are passed to a `__noinline__` function, so they are on the stack: inline it.
// family: call
// fixed: no stack
// grid: 2^13
// block: 256
// arguments: f32[3*2^23] in 0..1, out f32[3*2^23], f32 0.01, i32 32
namespace {

const int species = 12;

__noinline__ __device__ void rates(const float* amount, float* change) {
  for (int i = 0; i < species; i++) {
    float made = amount[(i + species - 1) % species] * amount[(i + 2) % species];
    change[i] = made - amount[i] * amount[(i + 3) % species];
  }
}

}  // namespace

__global__ void reaction_steps(const float* __restrict__ before, float* __restrict__ after, float dt, int steps) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x, cells = gridDim.x * blockDim.x;
  float amount[species], change[species];
  for (int i = 0; i < species; i++) amount[i] = before[i * cells + cell];
  for (int step = 0; step < steps; step++) {
    rates(amount, change);
    for (int i = 0; i < species; i++) amount[i] = fmaf(dt, change[i], amount[i]);
  }
  for (int i = 0; i < species; i++) after[i * cells + cell] = amount[i];
}
