//! Whose the registers are, in code from the real compiler.

use crate::common::Scratch;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn registers_of(kernel: &Value, name: &str) -> usize {
    let values =
        kernel["values"].as_array().unwrap().iter().filter(|value| value["names"] == serde_json::json!([name]));
    values.map(|value| value["registers"].as_array().unwrap().len()).sum()
}

fn build(scratch: &Scratch, source: &str, arch: &str) {
    scratch.shell(&format!(
        "cp {ROOT}/{source} k.cu; cp {ROOT}/benches/owners/tuning/plain/*.cuh .
         nvcc -cubin -lineinfo -std=c++17 -arch={arch} k.cu -o k.cubin"
    ));
}

fn busiest(scratch: &Scratch) -> Value {
    scratch.kernels("explain k.cubin").into_iter().max_by_key(|kernel| kernel["live"].as_u64()).unwrap()
}

#[test]
#[ignore = "needs the CUDA tools"]
fn variables_of_known_size_hold_that_many_registers() {
    let scratch = Scratch::new();
    for (source, arch, owners) in [
        ("samples/sgemm.cu", "sm_90", &[("acc", 64)][..]),
        ("samples/early_load.cu", "sm_90", &[("bias", 40), ("cell", 40)]),
        ("samples/warp_roles.cu", "sm_90a", &[("d", 8)]),
        ("tests/cases/cub_sort.cu", "sm_90", &[("weight", 32), ("keys", 32), ("mass", 32)]),
        ("benches/owners/tuning/plain/attention_mma.cu", "sm_80", &[("q_frag", 32), ("out_acc", 64)]),
        ("benches/owners/tuning/plain/attention_backward.cu", "sm_90", &[("dk_reg.blocks", 32)]),
        ("benches/owners/tuning/cub/compact_rows.cu", "sm_100", &[("rowIds", 24), ("payload", 48)]),
    ] {
        build(&scratch, source, arch);
        let kernel = busiest(&scratch);
        for &(name, count) in owners {
            assert_eq!(registers_of(&kernel, name), count, "{name} in {source}");
        }
        let all = kernel["values"].as_array().unwrap().iter().flat_map(|value| value["registers"].as_array().unwrap());
        assert_eq!(kernel["live"], all.count(), "{source}");
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_source_that_has_changed_or_gone_gives_functions_but_no_names() {
    let scratch = Scratch::new();
    build(&scratch, "samples/sgemm.cu", "sm_90");
    for change in ["touch -d '1 minute' k.cu", "rm k.cu"] {
        scratch.shell(change);
        let kernel = busiest(&scratch);
        assert!(kernel["values"].as_array().unwrap().iter().all(|value| value["names"] == serde_json::json!([])));
        let functions = kernel["functions"].as_array().unwrap();
        let inner = functions.iter().find(|function| function["path"][1] == "outer_product").unwrap();
        assert_eq!(inner["registers"], 64);
    }
}
