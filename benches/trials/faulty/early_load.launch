// Every block updates the same array, so only a launch of one block is free of races.
// source: samples/early_load.cu
// family: early load
// fixed: more warps, no spills
// grid: 1
// block: 256
// arguments: f32[10240] in -0.01..0.01, f32[10240], i32 4096
