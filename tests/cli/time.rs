//! Estimates of time, on code from the real compiler.

use crate::common::Scratch;
use serde_json::{Value, json};

fn ratio(scratch: &Scratch, source: &str, old: &str, new: &str) -> Value {
    scratch.shell(&format!("nvcc -cubin -arch=sm_90 {source} {old} -o old.cubin"));
    scratch.shell(&format!("nvcc -cubin -arch=sm_90 {source} {new} -o new.cubin"));
    scratch.kernels("diff old.cubin new.cubin")[0]["time_ratio"].clone()
}

/// On an H100 it took 6.2, 4.9 and 11.8 ms at one, two and three blocks.
#[test]
#[ignore = "needs the CUDA tools"]
fn more_blocks_help_a_gemm_until_it_spills() {
    let scratch = Scratch::new();
    let over_one_block = |flag| ratio(&scratch, "sgemm.cu", "-DMIN_BLOCKS=1", flag).as_f64().unwrap();
    assert!((0.6..0.95).contains(&over_one_block("-DMIN_BLOCKS=2")));
    assert!((1.4..2.6).contains(&over_one_block("-DMIN_BLOCKS=3")));
    let loops = &scratch.kernels("explain old.cubin")[0]["loops"];
    assert_eq!((&loops[0]["accumulators"], &loops[0]["depth"]), (&json!(64), &json!(1)));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn unrolling_is_compared_per_unit_of_work_and_other_work_is_not_compared() {
    let scratch = Scratch::new();
    let source = "__global__ void k(const float* x, float* y, int n) {
          float sum = 0;
          #pragma unroll (UNROLL)
          for (int i = 0; i < n; ++i) sum += TERM;
          y[threadIdx.x] = sum;
        }";
    let source = format!("constexpr int UNROLL = TIMES;\n#define AT(i) x[(i) * 256 + threadIdx.x]\n{source}");
    std::fs::write(scratch.path("k.cu"), source).unwrap();
    let rolled = "-DTIMES=1 '-DTERM=AT(i)'";
    let unrolled = ratio(&scratch, "k.cu", rolled, "-DTIMES=4 '-DTERM=AT(i)'").as_f64().unwrap();
    assert!((0.3..1.05).contains(&unrolled), "{unrolled}");
    assert_eq!(ratio(&scratch, "k.cu", rolled, "-DTIMES=1 '-DTERM=AT(i)*AT(2*i)*AT(3*i)+sinf(sum)'"), Value::Null);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_sweep_says_when_no_cap_beats_the_present_build() {
    let scratch = Scratch::new();
    let said = |blocks: u32| {
        let output = scratch.sasscope(&format!("sweep sgemm.cu --arch sm_90 -- -DMIN_BLOCKS={blocks}")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert!(said(1).contains("Time cap 128 first"));
    assert!(said(2).contains("No cap beats the present build"));
}
