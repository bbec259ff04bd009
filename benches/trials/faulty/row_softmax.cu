// A softmax with a row to a warp. `#pragma unroll 1` makes the index of `logits` dynamic: unroll that loop.
// family: rolled loop
// fixed: no stack
// grid: 2^14
// block: 256
// arguments: f32[2^26], out f32[2^26]
constexpr unsigned ALL_LANES = 0xffffffff;

template <int COLUMNS>
__global__ void row_softmax(const float* __restrict__ in, float* __restrict__ out) {
  constexpr int PER_LANE = COLUMNS / 32;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * COLUMNS + threadIdx.x % 32;
  float logits[PER_LANE], most = -INFINITY, sum = 0;
#pragma unroll
  for (int i = 0; i < PER_LANE; ++i) {
    logits[i] = in[first + 32 * i];
    most = fmaxf(most, logits[i]);
  }
  for (int lanes = 16; lanes; lanes /= 2) most = fmaxf(most, __shfl_xor_sync(ALL_LANES, most, lanes));
#pragma unroll 1
  for (int i = 0; i < PER_LANE; ++i) {
    logits[i] = __expf(logits[i] - most);
    sum += logits[i];
  }
  for (int lanes = 16; lanes; lanes /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, lanes);
  const float scale = __frcp_rn(sum);
#pragma unroll
  for (int i = 0; i < PER_LANE; ++i) out[first + 32 * i] = logits[i] * scale;
}

template __global__ void row_softmax<512>(const float*, float*);
