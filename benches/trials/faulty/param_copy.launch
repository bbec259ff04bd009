// source: tests/cases/param_copy.cu
// family: parameter copy
// fixed: no stack
// grid: 2^15
// block: 256
// arguments: {f32[64]; i32 3}, i32[256], out f32[256]
