// One module, so that every kernel's shared section is laid out for dynamic shared memory, used or not.
extern __shared__ float staged[];
#define SWAP(buffer) buffer[threadIdx.x] = data[0]; __syncthreads(); data[threadIdx.x] += buffer[threadIdx.x ^ 1]
extern "C" __global__ void neither(float* data) { data[threadIdx.x] = 1; }
extern "C" __global__ void fixed(float* data) { __shared__ __align__(16) float tile[128]; SWAP(tile); }
extern "C" __global__ void dynamic(float* data) { SWAP(staged); }
extern "C" __global__ void both(float* data) { __shared__ float tile[101]; SWAP(tile); SWAP(staged); }
