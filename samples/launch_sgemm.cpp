// Runs the sgemm in a cubin once, for a profiler: nvcc launch_sgemm.cpp -lcuda && ./a.out sgemm_spills.cubin
#include <cuda.h>

int main(int, char** arguments) {
  int n = 4096;
  CUcontext context;
  CUmodule module;
  CUfunction sgemm;
  CUdeviceptr a, b, c;
  void* parameters[] = {&a, &b, &c, &n};
  const size_t bytes = sizeof(float) * n * n;
  return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
         cuModuleLoad(&module, arguments[1]) || cuModuleGetFunction(&sgemm, module, "sgemm") ||
         cuMemAlloc(&a, bytes) || cuMemAlloc(&b, bytes) || cuMemAlloc(&c, bytes) ||
         cuLaunchKernel(sgemm, n / 128, n / 128, 1, 256, 1, 1, 0, nullptr, parameters, nullptr) || cuCtxSynchronize();
}
