// A vibrating string for each thread, in a header. Eight blocks leave too few registers: ask for four.
// family: tight bounds
// fixed: no spills
// grid: 8192
// block: 128
// arguments: f32[36*2^20], out f32[36*2^20], f32 0.2, i32 64
#include "wave_string.cuh"

void simulate(const float* start, float* end, int strings, int steps) {
  strings::wave_string<float><<<strings / strings::Config::kThreads, strings::Config::kThreads>>>(start, end, 0.2f, steps);
}
