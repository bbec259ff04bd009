#pragma once

// The K smallest values seen, in order.
template <int K>
class Smallest {
 public:
  __device__ Smallest() {
#pragma unroll
    for (int i = 0; i < K; ++i) kept_[i] = 3e38f;
  }

  __device__ void insert(float value) {
    #pragma unroll 1
    for (int i = 0; i < K; ++i) {
      const float larger = fmaxf(kept_[i], value);
      kept_[i] = fminf(kept_[i], value);
      value = larger;
    }
  }

  __device__ float last() const { return kept_[K - 1]; }

 private:
  float kept_[K];
};
