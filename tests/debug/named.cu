// Each variable is given a constant of its own, so that its register can be followed in the SASS.
__device__ __forceinline__ int inlined(int argument) {
  int inside = argument ^ 0x1111;
  return inside + argument;
}

__device__ __noinline__ double called(double wide, short narrow) {
  double product = wide * 2.5;
  return product + narrow;
}

extern "C" __global__ void named(int* out, int count) {
  int total = threadIdx.x ^ 0x2222;
  long long big = (long long)out[1] ^ 0x444400003333;
  for (int index = 0; index < count; index += 0x66) {
    int step = out[index] ^ 0x7777;
    total += inlined(step);
  }
  {
    int alias = total;
    int late = alias ^ 0x8888;
    out[2] = late;
  }
  out[3] = total ^ 0x9999;
  out[0] = count > 0x5555 ? big : called(float(total) / count, count);
}
