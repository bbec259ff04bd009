// arch: sm_75
// owners: kern=25 partial=16
// others: line=8 partial=8 y=1 x0=1 c=1 srcRow=2 dstRow=2 src=2 dst=2 filters=2 height=1
namespace imgproc { namespace device {

template <typename T> struct PtrStep
{
    T* data;
    int step;
    __device__ __forceinline__ T* ptr(int y) const { return data + y * step; }
};

template <int KSIZE, int COLS>
__global__ void depthwise(const PtrStep<const float> src, PtrStep<float> dst, const float* filters, int height)
{
    const int x0 = (blockIdx.x * blockDim.x + threadIdx.x) * COLS;
    const int c = threadIdx.y;

    float kern[KSIZE][KSIZE];
    #pragma unroll
    for (int i = 0; i < KSIZE * KSIZE; ++i)
        kern[i / KSIZE][i % KSIZE] = filters[c * KSIZE * KSIZE + i];

    float partial[KSIZE][COLS] = {{0}};

    #pragma unroll 1
    for (int y = 0; y < height; ++y)
    {
        const float* srcRow = src.ptr(c * height + y) + x0;
        float line[COLS + KSIZE - 1];
        #pragma unroll
        for (int i = 0; i < COLS + KSIZE - 1; ++i)
            line[i] = srcRow[i];

        #pragma unroll
        for (int ky = 0; ky < KSIZE; ++ky)
            #pragma unroll
            for (int o = 0; o < COLS; ++o)
            {
                partial[ky][o] = ky + 1 < KSIZE ? partial[ky + 1][o] : 0.0f;
                #pragma unroll
                for (int kx = 0; kx < KSIZE; ++kx)
                    partial[ky][o] = partial[ky][o]
                                   + kern[ky][kx] * line[o + kx];
            }

        float* dstRow = dst.ptr(c * height + y) + x0;
        #pragma unroll
        for (int o = 0; o < COLS; ++o)
            dstRow[o] = partial[0][o];
    }
}

template __global__ void depthwise<5, 4>(const PtrStep<const float>, PtrStep<float>, const float*, int);

}}
