// The softmax over 80 classes at each pixel, with every logit held in a register.
// family: loop_free
// grid: 8192
// block: 256
// arguments: f32[80*2^21] in -4..4, out f32[80*2^21], i32 2^21
constexpr int CLASSES = 80;

extern "C" __global__ void __launch_bounds__(256)
    channel_softmax(const float* __restrict__ logits, float* __restrict__ out, int pixels) {
  const int id = blockIdx.x * 256 + threadIdx.x;
  float x[CLASSES], largest = -INFINITY, total = 0;
#pragma unroll
  for (int i = 0; i < CLASSES; ++i) largest = fmaxf(largest, x[i] = logits[i * pixels + id]);
#pragma unroll
  for (int i = 0; i < CLASSES; ++i) total += x[i] = __expf(x[i] - largest);
  const float scale = __fdividef(1, total);
#pragma unroll
  for (int i = 0; i < CLASSES; ++i) out[i * pixels + id] = x[i] * scale;
}
