//! Findings about wgmma and setmaxnreg, on code from the real compilers.

use crate::common::Scratch;
use serde_json::Value;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const NVCC: &str = "nvcc -cubin -arch=sm_90a -o k.cubin";

fn findings(scratch: &Scratch, source: &str, flags: &str) -> Vec<Value> {
    scratch.shell(&format!("{NVCC} {source} {flags}"));
    scratch.kernels("explain k.cubin")[0]["findings"].as_array().unwrap().clone()
}

fn has(findings: &[Value], kind: &str) -> bool {
    findings.iter().any(|finding| finding["kind"] == kind)
}

#[track_caller]
fn assert_says(finding: &Value, field: &str, words: &str) {
    assert!(finding[field].as_str().is_some_and(|text| text.contains(words)), "no {words:?} in {finding}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_call_among_wgmma_is_the_first_finding() {
    let (scratch, source) = (Scratch::new(), format!("{CASES}/wgmma_serial.cu"));
    for (flags, place) in [("", "the call at 0x"), ("-lineinfo", "the call at wgmma_serial.cu:14")] {
        let first = &findings(&scratch, &source, &format!("-DSERIAL {flags}"))[0];
        assert_says(first, "headline", "ptxas has serialised wgmma: each of the 4 ");
        assert_says(first, "evidence", place);
        assert!(!has(&findings(&scratch, &source, flags), "serialized_wgmma"));
    }
    assert_says(&findings(&scratch, &source, "-G")[0], "evidence", "a debug build");
}

/// The cause that each pattern of `wgmma_pipelines.py` must be given, where ptxas serialises it.
const CAUSES: [(&str, &str); 7] = [
    ("print_inside", "the call at"),
    ("assert_outside", "the call at"),
    ("starved", "too few registers"),
    ("sum_read", "an accumulator that is used"),
    ("read_before_wait", "an accumulator that is used"),
    ("input_rewritten", "an input that is written"),
    ("divergent_unfenced", "no fence"),
];

#[test]
#[ignore = "needs the CUDA tools"]
fn serialised_wgmma_agrees_with_the_warnings_of_ptxas() {
    let scratch = Scratch::new();
    scratch.shell(&format!("python3 {CASES}/wgmma_pipelines.py tuning 1 3 >k.cu"));
    for has_ptx in [true, false] {
        let log = scratch.shell(&format!("{NVCC} k.cu -Xptxas -v {} 2>&1", if has_ptx { "-lineinfo" } else { "" }));
        let kernels = scratch.kernels("explain k.cubin");
        let (mut warned, mut missed) = (0, Vec::new());
        for kernel in &kernels {
            let name = kernel["name"].as_str().unwrap();
            let is_warned = log.lines().any(|line| line.contains("serialized") && line.contains(&format!("'{name}'")));
            let first = &kernel["findings"][0];
            warned += usize::from(is_warned);
            match (first["kind"] == "serialized_wgmma", is_warned) {
                (true, true) if has_ptx => {
                    let causes = CAUSES.iter().filter(|(pattern, _)| name.starts_with(pattern));
                    causes.for_each(|(_, cause)| assert_says(first, "evidence", cause));
                }
                (true, false) => {
                    assert!(!has_ptx && name.starts_with("single"), "{name}: {first}");
                    assert_says(first, "headline", "probably");
                }
                (false, true) => missed.push(name),
                _ => {}
            }
        }
        assert!(warned >= 20 && kernels.len() - warned >= 20, "{warned} of {}", kernels.len());
        assert!(missed.len() <= if has_ptx { 0 } else { warned / 5 }, "{missed:?}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn roles_that_ask_for_more_than_the_pool_are_the_first_finding() {
    let (scratch, source) = (Scratch::new(), format!("{CASES}/setmaxnreg.cu"));
    let over = findings(&scratch, &source, "-lineinfo -DTHREADS=512");
    assert_says(&over[0], "headline", "ask for 95,232 of 65,536 registers");
    assert_says(&over[0], "remedy", "setmaxnreg.inc 160 in place of 240 at setmaxnreg.cu:18");
    assert!(!has(&over, "budget"));
    for source in [&source, "warp_roles.cu"] {
        let fitting = findings(&scratch, source, "");
        assert!(!has(&fitting, "budget_overflow") && !has(&fitting, "serialized_wgmma") && has(&fitting, "budget"));
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_split_that_is_offered_removes_the_spills() {
    let scratch = Scratch::new();
    let with_split = |producer: u32, consumer: u32| {
        scratch.shell(&format!(
            "sed 's/u32 24;/u32 {producer};/; s/u32 240;/u32 {consumer};/' {CASES}/setmaxnreg.cu >k.cu"
        ));
        findings(&scratch, "k.cu", "-lineinfo -DW=200")
    };
    let starved = with_split(120, 192);
    assert_says(
        &starved[0],
        "remedy",
        "setmaxnreg.dec 56 in place of 120 at k.cu:15 and setmaxnreg.inc 224 in place of 192",
    );
    assert!(has(&starved, "loop_spills"));
    assert_says(&with_split(56, 224)[1], "headline", "fits: no role spills");
}
