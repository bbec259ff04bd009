// arch: sm_120
// owners: filter|weights_|delay_=48
// others: sample|input=1 result|oldest=1 t=1 channel=1 signal=2 taps=2 filtered=2 length=1 channels=1
#include <cuda_fp16.h>

template <typename T, int N>
struct Array {
  T storage[N];
  __device__ T& operator[](int i) { return storage[i]; }
  __device__ const T& operator[](int i) const { return storage[i]; }
  __device__ void fill(T with) {
    for (int i = 0; i < N; ++i) storage[i] = with;
  }
};

// Transposed direct form.
template <int N>
class Fir {
 public:
  __device__ Fir(const __half2* source, int pitch) {
    for (int i = 0; i < N; ++i) weights_[i] = source[i * pitch];
    delay_.fill(__float2half2_rn(0.f));
  }
  __device__ __half2 step(__half2 input) {
    const __half2 oldest = delay_[0];
    for (int i = 0; i + 1 < N; ++i)
      delay_[i] = __hfma2(weights_[i], input, delay_[i + 1]);
    this->delay_[N - 1] = __hmul2(weights_[N - 1], input);
    return oldest;
  }

 private:
  Array<__half2, N> weights_;
  Array<__half2, N> delay_;
};

__global__ void fir(const __half2* signal, const __half2* taps, __half2* filtered, int length, int channels) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  Fir<24> filter(taps + channel, channels);
#pragma unroll 1
  for (int t = 0; t < length; ++t) {
    const __half2 sample = signal[t * channels + channel];
    const __half2 result = filter.step(sample);
    filtered[t * channels + channel] = result;
  }
}
