// Answers each line of standard input with the blocks per SM that NVIDIA's calculator gives.
#include <cstdio>
#include <cuda_occupancy.h>

int main() {
  int sm, warps, shared_per_sm, registers_per_sm, registers_per_block, registers, block_size, shared, barriers, resources;
  while (scanf("%d %d %d %d %d %d %d %d %d %d", &sm, &warps, &shared_per_sm, &registers_per_sm, &registers_per_block,
               &registers, &block_size, &shared, &barriers, &resources) == 10) {
    cudaOccDeviceProp device;
    device.computeMajor = sm / 10;
    device.computeMinor = sm % 10;
    device.numSms = 1;
    device.warpSize = 32;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = warps * 32;
    device.regsPerMultiprocessor = registers_per_sm;
    device.regsPerBlock = registers_per_block;
    device.sharedMemPerBlock = 48 * 1024;
    device.sharedMemPerMultiprocessor = shared_per_sm;
    device.reservedSharedMemPerBlock = sm >= 80 ? 1024 : 0;
    device.sharedMemPerBlockOptin = shared_per_sm - device.reservedSharedMemPerBlock;

    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.numRegs = registers;
    kernel.numBlockBarriers = barriers;
    kernel.virtualResourceCount = resources;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = shared;

    cudaOccDeviceState state;
    cudaOccResult result;
    const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block_size, shared);
    printf("%d\n", error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1);
  }
}
