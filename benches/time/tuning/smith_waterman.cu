// The best local alignment of a read of 24 bases with a reference, under affine gap costs.
// family: integer
// grid: 8192
// block: 128
// arguments: u8[24*2^20] in 0..4, u8[96*2^20] in 0..4, out i32[2^20], i32 2^20, i32 96
constexpr int READ = 24, OPEN = 3, EXTEND = 1;

extern "C" __global__ void smith_waterman(const unsigned char* reads, const unsigned char* references, int* scores,
                                          int count, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  int base[READ], score[READ] = {}, deletion[READ] = {}, best = 0;
#pragma unroll
  for (int i = 0; i < READ; ++i) base[i] = reads[i * count + id];
  for (int j = 0; j < length; ++j) {
    const int letter = references[j * count + id];
    int diagonal = 0, insertion = 0;
#pragma unroll
    for (int i = 0; i < READ; ++i) {
      deletion[i] = max(deletion[i] - EXTEND, score[i] - OPEN);
      const int here = max(max(diagonal + (base[i] == letter ? 2 : -2), 0), max(deletion[i], insertion));
      insertion = max(insertion - EXTEND, here - OPEN);
      diagonal = score[i];
      score[i] = here;
      best = max(best, here);
    }
  }
  scores[id] = best;
}
