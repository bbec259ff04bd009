// Clenshaw's recurrence, with coefficients passed by value and read in place.
// family: clean
// grid: 2^17
// block: 256
// arguments: {f32[24]}, f32[2^27], out f32[2^27]
struct Series {
  float coefficients[24];
};

__global__ void chebyshev_series(Series series, const float4* __restrict__ in, float4* __restrict__ out) {
  const auto evaluate = [&](float x) {
    float next = 0, after = 0;
#pragma unroll
    for (int k = 23; k > 0; --k) {
      const float current = 2 * x * next - after + series.coefficients[k];
      after = next;
      next = current;
    }
    return x * next - after + series.coefficients[0];
  };
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 x = in[i];
  out[i] = make_float4(evaluate(x.x), evaluate(x.y), evaluate(x.z), evaluate(x.w));
}
