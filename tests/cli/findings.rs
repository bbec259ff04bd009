//! Findings on code from the real compiler: where each must fire, and where it must not.

use crate::common::Scratch;
use serde_json::Value;

fn findings_of(source: &str, compiler_flags: &str, flags: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("k.cu"), source).unwrap();
    scratch.shell(&format!("nvcc -cubin -lineinfo -arch=sm_90 {compiler_flags} k.cu"));
    scratch.kernels(&format!("explain k.cubin {flags}"))[0]["findings"].as_array().unwrap().clone()
}

fn kinds(findings: &[Value]) -> Vec<&str> {
    findings.iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(finding: &Value, words: &str) {
    assert!(finding.to_string().contains(words), "{finding}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn nothing_is_idle_across_a_wait() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("k.cu"), include_str!("../cases/spin_wait.cu")).unwrap();
    scratch.shell("nvcc -cubin -lineinfo -arch=sm_90 k.cu");
    let dump = scratch.kernels("dump k.cubin");
    let is_poll = |row: &&Value| row["text"].as_str().unwrap().contains("PHASECHK");
    for poll in dump[0]["instructions"].as_array().unwrap().iter().filter(is_poll) {
        let explained = &scratch.kernels(&format!("explain k.cubin --at {:#x}", poll["address"].as_u64().unwrap()))[0];
        assert_eq!(kinds(explained["findings"].as_array().unwrap()), ["calm"]);
        assert_eq!(explained["loops"][1]["kind"], "wait");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_sine_s_slow_path_is_not_the_user_s_code() {
    for source in
        [include_str!("../cases/trig_stack.cu"), &include_str!("../cases/trig_stack.cu").replace("double", "float")]
    {
        assert_eq!(kinds(&findings_of(source, "", "")), ["calm"]);
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_idle_values_beside_a_block_sort_are_the_weights() {
    let found = findings_of(include_str!("../cases/cub_sort.cu"), "", "");
    assert_says(&found[0]["headline"], "`weight` holds 32 idle");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_double_literal_is_found_and_deliberate_doubles_are_not() {
    let source = include_str!("../cases/fp64_literal.cu");
    let found = findings_of(source, "", "");
    assert_eq!(kinds(&found), ["fp64"]);
    assert_says(&found[0], "k.cu:5, k.cu:6, k.cu:7 and k.cu:8");
    assert_says(&found[0]["remedy"], "0.0f");
    let sum = "__global__ void k(const INPUT* x, float* y, int n) {
        double s = 0; for (int i = 0; i < n; ++i) s += x[i] * y[i]; y[0] = s; }";
    for (source, flags) in [(&*source.replace("0.0", "0.0f"), ""), (sum, "-DINPUT=float"), (sum, "-DINPUT=double")] {
        assert!(!kinds(&findings_of(source, flags, "")).contains(&"fp64"), "{flags}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_block_that_cannot_launch_gets_the_largest_that_can() {
    let source = include_str!("../cases/too_many.cu");
    let found = findings_of(source, "", "--block-size 512");
    assert_eq!(found[0]["headline"], "A block of 512 threads cannot launch. The largest that can is 384.");
    assert!(!kinds(&findings_of(source, "", "--block-size 384")).contains(&"cannot_launch"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn an_occupancy_step_needs_the_shared_memory_for_it() {
    let source = include_str!("../../samples/sgemm.cu");
    assert_says(&findings_of(source, "-DMIN_BLOCKS=1", "")[0]["remedy"], "__launch_bounds__(256, 2)");
    assert!(!kinds(&findings_of(source, "-DMIN_BLOCKS=1", "--dynamic-shared 150000")).contains(&"occupancy"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn no_flag_is_offered_against_an_exact_intrinsic() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("k.cu"), include_str!("../cases/no_loop.cu")).unwrap();
    for flags in ["--use_fast_math", "-lineinfo"] {
        scratch.shell(&format!("nvcc -cubin -arch=sm_90 {flags} k.cu"));
        let remedy = scratch.kernels("explain k.cubin")[0]["calls"][0]["remedy"].to_string();
        assert!(remedy.contains("__fdividef") && !remedy.contains("prec-div"), "{flags}: {remedy}");
    }
    assert_eq!(scratch.kernels("sweep k.cu --arch sm_90")[0]["time_first"], 128);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_fault_that_costs_next_to_nothing_comes_after_where_the_time_goes() {
    let source = "__global__ void k(float* x) {
        float v = x[threadIdx.x]; for (int i = 0; i < 9999; ++i) v = __expf(v) * x[i]; x[threadIdx.x] = v * 0.1; }";
    assert_eq!(kinds(&findings_of(source, "", "")), ["pace", "fp64"]);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn of_the_arrays_on_a_line_the_one_at_fault_is_named() {
    let source = "__global__ void k(const float* a, const float* b, float* o, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x; float s = 0;
        for (int j = 0; j < n; ++j) s += a[j * n + i] * b[i * n + j];
        o[i] = s; }";
    assert_says(&findings_of(source, "", "")[0]["headline"], "LDG of `b` at k.cu:3");
    let source = "__global__ void k(const float* a, float* o, int n) { __shared__ float tile[32][32];
        for (int j = 0; j < n; ++j) { tile[j & 31][threadIdx.x] = j; __syncthreads();
        for (int c = 0; c < 32; ++c) o[blockIdx.x] += tile[threadIdx.x][c] * tile[threadIdx.x][c ^ j & 31] * a[c]; } }";
    let found = findings_of(source, "", "");
    assert_says(found.iter().find(|it| it["kind"] == "bank_conflicts").unwrap(), "LDS of `tile` at k.cu:3");
}
