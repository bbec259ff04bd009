// Takes twelve basis vectors out of a new one, and sums its products with them again for the second Gram-Schmidt pass.
// family: streaming
// grid: 8192
// block: 256
// arguments: f32[12*2^25], f32[2^25], f32[12], out f32[2^25], out f32[12*65536], i32 2^23
constexpr int BASIS = 12;

extern "C" __global__ void krylov_projection(const float4* __restrict__ basis, const float4* __restrict__ vector,
                                             const float* __restrict__ shares, float4* __restrict__ out,
                                             float* __restrict__ partials, int quads) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float dot[BASIS] = {};
  for (int at = id; at < quads; at += gridDim.x * blockDim.x) {
    float4 v = vector[at], q[BASIS];
#pragma unroll
    for (int i = 0; i < BASIS; ++i) {
      q[i] = basis[i * quads + at];
      v.x -= shares[i] * q[i].x, v.y -= shares[i] * q[i].y, v.z -= shares[i] * q[i].z, v.w -= shares[i] * q[i].w;
    }
    out[at] = v;
#pragma unroll
    for (int i = 0; i < BASIS; ++i) dot[i] += v.x * q[i].x + v.y * q[i].y + v.z * q[i].z + v.w * q[i].w;
  }
#pragma unroll
  for (int i = 0; i < BASIS; ++i) {
#pragma unroll
    for (int step = 16; step; step /= 2) dot[i] += __shfl_xor_sync(~0u, dot[i], step);
    if (id % 32 == 0) partials[id / 32 * BASIS + i] = dot[i];
  }
}
