// arch: sm_75
// owners: column=32 coeff=34
// others: column=4 value=4 index=2 z=1 in=2 out=2 weights=2 plane=1 depth=1
#define RADIUS 8
#define TAPS (2 * RADIUS + 1)
#define UNROLL _Pragma("unroll")
#define ADVANCE(queue, incoming)                                          \
  do {                                                                    \
    UNROLL for (int q = 0; q < TAPS - 1; q++) queue[q] = queue[q + 1];    \
    queue[TAPS - 1] = (incoming);                                         \
  } while (0)
#define MAD(sum, a, b) sum = fma(a, b, sum)

__global__ void stencil_z(const double* in, double* out, const double* weights, int plane, int depth) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  double coeff[TAPS];
  double column[TAPS];
  UNROLL for (int t = 0; t < TAPS; t++)
    coeff[t] = weights[t * plane + index];
  UNROLL for (int t = 1; t < TAPS; t++)
    column[t] = in[(t - 1) * plane + index];
#pragma unroll 1
  for (int z = 0; z < depth; z++) {
    ADVANCE(column, in[index + (TAPS - 1) * plane]);
    double value = 0;
    UNROLL for (int t = 0; t < TAPS; t++)
      MAD(value, coeff[t], column[t]);
    out[index] = value;
    index += plane;
  }
}
