// A gated activation. It is launched with 512 threads, but its bounds still say 256: correct them.
// family: cannot launch
// fixed: can launch
// grid: 2^15
// block: 512
// compared grid: 2^16
// compared block: 256
// arguments: f32[2^26], f32[2^26], out f32[2^26], f32 0.1
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)

KERNEL(256) leaky_gate(const float4* __restrict__ values, const float4* __restrict__ gates, float4* __restrict__ out, float slope) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto gated = [=](float value, float gate) { return value * (gate > 0 ? gate : slope * gate); };
  const float4 v = values[i], g = gates[i];
  out[i] = make_float4(gated(v.x, g.x), gated(v.y, g.y), gated(v.z, g.z), gated(v.w, g.w));
}
