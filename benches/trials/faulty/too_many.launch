// Every block updates the same array, so only one block gives a repeatable result.
// source: tests/cases/too_many.cu
// family: cannot launch
// fixed: can launch
// grid: 1056
// block: 512
// compared grid: 1
// compared block: 256
// arguments: f32[140*512], i32 64
