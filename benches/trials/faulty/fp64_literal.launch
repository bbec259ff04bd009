// source: tests/cases/fp64_literal.cu
// family: double literals
// fixed: no fp64
// grid: 2^13
// block: 256
// arguments: f32[2^14], i32[2^14] in 0..4, out f32[1024], i32 2^14
