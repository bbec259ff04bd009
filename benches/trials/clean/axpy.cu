// Bound by memory, with 16-byte accesses.
// family: clean
// grid: 2^16
// block: 256
// arguments: f32[2^26], f32[2^26], out f32[2^26], f32 1.5
__global__ void axpy(const float4* x, const float4* y, float4* z, float a) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 u = x[i], v = y[i];
  z[i] = make_float4(a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w);
}
