// Escape times with a distance estimate and an orbit trap, for four samples of each pixel.
// family: divergent
// grid: 128, 256
// block: 16, 8
// arguments: out f64[3*2^22], i32 2048, i32 160
constexpr int SAMPLES = 4;

extern "C" __global__ void mandelbrot(double* image, int size, int limit) {
  const int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  const double pixel = 2.5 / size;
  double2 c[SAMPLES], z[SAMPLES] = {}, slope[SAMPLES] = {};
  double trap = 4;
  int escaped[SAMPLES] = {};
#pragma unroll
  for (int i = 0; i < SAMPLES; ++i) c[i] = {(px + 0.25 * i) * pixel - 2, (py + 0.25 * (i * 3 % 4)) * pixel - 1.25};
  for (int step = 1, running = SAMPLES; step <= limit && running > 0; ++step) {
#pragma unroll
    for (int i = 0; i < SAMPLES; ++i) {
      if (escaped[i]) continue;
      slope[i] = {2 * (z[i].x * slope[i].x - z[i].y * slope[i].y) + 1, 2 * (z[i].x * slope[i].y + z[i].y * slope[i].x)};
      z[i] = {fma(z[i].x, z[i].x, fma(-z[i].y, z[i].y, c[i].x)), fma(2 * z[i].x, z[i].y, c[i].y)};
      const double squared = z[i].x * z[i].x + z[i].y * z[i].y;
      trap = fmin(trap, squared);
      if (squared > 64) escaped[i] = step, --running;
    }
  }
  double distance = 0, steps = 0;
#pragma unroll
  for (int i = 0; i < SAMPLES; ++i) {
    if (!escaped[i]) continue;
    const double squared = z[i].x * z[i].x + z[i].y * z[i].y;
    distance += sqrt(squared / (slope[i].x * slope[i].x + slope[i].y * slope[i].y + 1)) * __logf(squared);
    steps += escaped[i];
  }
  double* colour = image + py * size + px;
  colour[0] = distance, colour[size * size] = steps, colour[2 * size * size] = trap;
}
