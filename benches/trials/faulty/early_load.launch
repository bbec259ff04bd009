// Every block updates the same array, so only one block gives a repeatable result.
// source: samples/early_load.cu
// family: early load
// fixed: more warps, no spills
// grid: 2^12
// block: 256
// compared grid: 1
// arguments: f32[10240] in -0.01..0.01, f32[10240], i32 128
