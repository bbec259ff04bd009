// Looks pixels up in a curve that is passed by value. A reference to it escapes: make it `const __grid_constant__`.
// family: parameter copy
// fixed: no stack
// grid: 2^15
// block: 256
// arguments: f32[2^23] in 0..1, out f32[2^23], {f32[33]; f32 1.5}, i32 2^23
struct Curve {
  float knots[33];
  float gain;

  __device__ __noinline__ float operator()(float x) const {
    const float scaled = __saturatef(x) * 31.999f;
    const int knot = static_cast<int>(scaled);
    return gain * (knots[knot] + (scaled - knot) * (knots[knot + 1] - knots[knot]));
  }
};

template <class Map>
__global__ void tone_curve(const float* __restrict__ in, float* __restrict__ out, Map map, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = map(in[i]);
}

void grade(const float* in, float* out, const Curve& curve, int count) {
  tone_curve<<<(count + 255) / 256, 256>>>(in, out, curve, count);
}
