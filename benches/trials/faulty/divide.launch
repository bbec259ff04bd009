// source: samples/divide.cu
// flags: -maxrregcount=64, -DSIZE=6
// kernel: project<double
// family: division
// fixed: no spills
// grid: 2^13
// block: 256
// arguments: f64[18*2^21], f64[18*2^21], out f64[6*2^21]
