// source: samples/sgemm.cu
// flags: -DMIN_BLOCKS=3
// family: tight bounds
// fixed: no spills
// grid: 24, 24
// block: 256
// arguments: f32[3072^2], f32[3072^2], out f32[3072^2], i32 3072
