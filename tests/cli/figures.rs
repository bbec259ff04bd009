//! A figure is exact only when it is known, on code from the real compilers.

use crate::common::Scratch;
use crate::identity::run;
use serde_json::{Value, json};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

fn spills(kernel: &Value) -> Value {
    json!([kernel["spills"]["store_bytes"], kernel["spills"]["load_bytes"], kernel["spills"]["exact"]])
}

#[test]
#[ignore = "needs the CUDA tools"]
fn tags_that_have_wrapped_are_not_believed() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "python3 {CASES}/many_spills.py >big.cu; nvcc -ptx -arch=sm_90 big.cu
         for cap in 32 40; do ptxas -arch=sm_90 -maxrregcount=$cap big.ptx -o $cap.cubin & done; wait"
    ));
    assert_eq!(spills(&scratch.kernels("report 32.cubin")[0]), json!([16092, 21360, false]));
    let diff = run(&scratch, "diff 32.cubin 40.cubin").1;
    assert!(diff.contains("spills ~37452→31616 B ✓"), "{diff}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn loop_invariants_are_inferred_to_be_spills() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "nvcc -cubin -arch=sm_86 {CASES}/invariant_spill.cu -o k.cubin; cuobjdump -sass k.cubin >k.sass
         nvcc -ptx -arch=sm_86 {CASES}/invariant_spill.cu -o k.ptx; sed -i 's/^.version .*/.version 8.4/' k.ptx
         $SASSCOPE_TEST_CUDA12/ptxas -arch=sm_86 k.ptx -o old.cubin"
    ));
    assert_eq!(spills(&scratch.kernels("report k.cubin")[0]), json!([24, 24, true]));
    for input in ["k.sass", "old.cubin"] {
        let kernel = &scratch.kernels(&format!("explain {input}"))[0];
        assert_eq!(spills(kernel), json!([24, 24, false]), "{input}");
        assert!(!kernel["findings"].to_string().contains("not a spill"));
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn dynamic_shared_memory_makes_occupancy_a_bound_until_its_size_is_given() {
    let scratch = Scratch::new();
    for arch in [80, 90, 120] {
        scratch.shell(&format!("nvcc -cubin -arch=sm_{arch} {CASES}/shared_kinds.cu -o k.cubin"));
        for kernel in scratch.kernels("report k.cubin --block-size 128") {
            let is_known = kernel["name"] == "neither" || kernel["name"] == "fixed";
            assert_eq!(kernel["occupancy"]["exact"], is_known, "{} for sm_{arch}", kernel["name"]);
        }
    }
    scratch.shell(&format!("nvcc -cubin -arch=sm_90 {CASES}/dynamic_shared.cu -o k.cubin"));
    let findings = scratch.kernels("explain k.cubin")[0]["findings"].to_string();
    assert!(findings.contains("holds up to 28160 B"), "{findings}");
    let status = |flags: &str| {
        scratch.sasscope(&format!("check k.cubin --min-occupancy 100 {flags}")).output().unwrap().status.code()
    };
    assert_eq!(["", "--dynamic-shared 28160", "--dynamic-shared 28161"].map(status), [2, 0, 1].map(Some));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn tensor_memory_limits_occupancy() {
    let scratch = Scratch::new();
    scratch.shell(&format!("nvcc -cubin -arch=sm_100a {CASES}/tensor_memory.cu -o k.cubin; nvdisasm k.cubin >k.sass"));
    for input in ["k.cubin", "k.sass"] {
        let occupancy = &scratch.kernels(&format!("report {input}"))[0]["occupancy"];
        assert_eq!((&occupancy["blocks_per_sm"], &occupancy["limited_by"]), (&json!(1), &json!(["tensor memory"])));
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_linked_kernel_includes_its_callees() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        "build='nvcc -rdc=true -arch=sm_90 -maxrregcount=64 -cubin'
         $build -dlink {CASES}/rdc_kernel.cu {CASES}/rdc_callee.cu -o direct.cubin; nvdisasm direct.cubin >direct.sass
         $build -dlink {CASES}/fnptr_regs.cu -o pointer.cubin; $build {CASES}/rdc_kernel.cu -o unlinked.cubin"
    ));
    let step = &scratch.kernels("report direct.cubin -k ^step")[0];
    assert_eq!(
        (spills(step), &step["registers"], &step["stack_bytes"]),
        (json!([540, 544, true]), &json!(64), &json!(416))
    );
    assert_eq!(spills(&scratch.kernels("report pointer.cubin -k ^indirect")[0]), json!([540, 544, true]));
    for input in ["direct.sass", "unlinked.cubin"] {
        assert_eq!(spills(&scratch.kernels(&format!("report {input} -k ^step"))[0]), json!([0, 0, false]), "{input}");
    }
}
