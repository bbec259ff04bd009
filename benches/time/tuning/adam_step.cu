// The Adam update in a grid-stride loop, with three 16-byte loads of each array in flight.
// family: streaming
// grid: 4096
// block: 256
// arguments: f32[3*2^24], f32[3*2^24], f32[3*2^24], f32[3*2^24] in 0.1..1, out f32[3*2^24], out f32[3*2^24]
// arguments: out f32[3*2^24], i32 3*2^22, f32 0.001
__device__ void update(float& weight, float gradient, float& mean, float& variance, float rate) {
  mean = 0.9f * mean + 0.1f * gradient;
  variance = 0.999f * variance + 0.001f * gradient * gradient;
  weight -= rate * (mean / (sqrtf(variance) + 1e-8f) + 0.01f * weight);
}

extern "C" __global__ void adam_step(const float4* weights, const float4* gradients, const float4* means,
                                     const float4* variances, float4* new_weights, float4* new_means,
                                     float4* new_variances, int count, float rate) {
  const int stride = gridDim.x * blockDim.x;
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at + 2 * stride < count; at += 3 * stride) {
    float4 w[3], g[3], m[3], v[3];
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const int j = at + i * stride;
      w[i] = weights[j], g[i] = gradients[j], m[i] = means[j], v[i] = variances[j];
    }
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      update(w[i].x, g[i].x, m[i].x, v[i].x, rate);
      update(w[i].y, g[i].y, m[i].y, v[i].y, rate);
      update(w[i].z, g[i].z, m[i].z, v[i].z, rate);
      update(w[i].w, g[i].w, m[i].w, v[i].w, rate);
      const int j = at + i * stride;
      new_weights[j] = w[i], new_means[j] = m[i], new_variances[j] = v[i];
    }
  }
}
