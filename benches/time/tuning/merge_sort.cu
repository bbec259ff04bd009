// A block sorts 4096 keys: a network in registers, and then merges along diagonals in shared memory.
// family: shared
// grid: 8192
// block: 256
// arguments: f32[2^25], out f32[2^25]
constexpr int ITEMS = 16, TILE = 256 * ITEMS;

__device__ int padded(int index) { return index + index / 32; }

extern "C" __global__ void __launch_bounds__(256) merge_sort(const float* __restrict__ in, float* __restrict__ out) {
  __shared__ float keys[TILE + TILE / 32 + 2];
  float own[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; ++i) own[i] = in[blockIdx.x * TILE + i * 256 + threadIdx.x];
#pragma unroll
  for (int pass = 0; pass < ITEMS; ++pass)
#pragma unroll
    for (int i = pass % 2; i + 1 < ITEMS; i += 2) {
      const float low = fminf(own[i], own[i + 1]);
      own[i + 1] = fmaxf(own[i], own[i + 1]);
      own[i] = low;
    }
  for (int run = ITEMS; run < TILE; run *= 2) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) keys[padded(threadIdx.x * ITEMS + i)] = own[i];
    __syncthreads();
    const int left = threadIdx.x * ITEMS & -(2 * run), right = left + run, diagonal = threadIdx.x * ITEMS - left;
    int low = max(0, diagonal - run), high = min(diagonal, run);
    while (low < high) {
      const int middle = (low + high) / 2;
      if (keys[padded(left + middle)] <= keys[padded(right + diagonal - 1 - middle)]) low = middle + 1;
      else high = middle;
    }
    int a = left + low, b = right + diagonal - low;
    float from_a = keys[padded(a)], from_b = keys[padded(b)];
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      const bool takes_a = b >= right + run || (a < right && from_a <= from_b);
      own[i] = takes_a ? from_a : from_b;
      if (takes_a) from_a = keys[padded(++a)];
      else from_b = keys[padded(++b)];
    }
  }
  float4* to = reinterpret_cast<float4*>(out + blockIdx.x * TILE + threadIdx.x * ITEMS);
#pragma unroll
  for (int i = 0; i < ITEMS; i += 4) to[i / 4] = make_float4(own[i], own[i + 1], own[i + 2], own[i + 3]);
}
