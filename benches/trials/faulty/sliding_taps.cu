// Eight outputs of a filter for each thread. Each store might change the inputs, so they are loaded again: add `__restrict__`.
// family: aliasing
// fixed: fewer loads
// grid: 2^14
// block: 256
// arguments: f32[2^12*8208], f32[9], out f32[2^25]
#define WIDTH 4096
#define TAPS 9
#define ROWS 8

__global__ void sliding_taps(const float *image, const float *taps, float *filtered)
{
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int x = id % WIDTH, y = id / WIDTH * ROWS;
    #pragma unroll
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        for (int t = 0; t < TAPS; t++)
            sum += taps[t] * image[(y + row + t) * WIDTH + x];
        filtered[(y + row) * WIDTH + x] = sum;
    }
}
