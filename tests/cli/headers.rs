//! What `list` and `check` answer from a cubin alone.

use crate::common::{Scratch, kernels};
use crate::identity::{run, write};
use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The sample cubins, and an nvdisasm that leaves a mark and fails.
fn samples() -> Scratch {
    let scratch = Scratch::new();
    write(&scratch, "nvdisasm", "#!/bin/sh\ntouch \"$0.ran\"\nexit 1\n");
    scratch.shell(&format!("chmod +x nvdisasm; cp '{ROOT}'/samples/*.cubin '{ROOT}'/samples/sgemm_spills.sass ."));
    scratch
}

struct Ran {
    status: i32,
    text: String,
    disassembled: bool,
}

fn with_broken_nvdisasm(scratch: &Scratch, arguments: &str) -> Ran {
    let output = scratch.sasscope(arguments).env("SASSCOPE_NVDISASM", scratch.path("nvdisasm")).output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        disassembled: std::fs::remove_file(scratch.path("nvdisasm.ran")).is_ok(),
    }
}

/// `untagged.cubin` is the spilling sample as ptxas 12.4 would have described it.
fn write_untagged(scratch: &Scratch) {
    let mut bytes = std::fs::read(scratch.path("sgemm_spills.cubin")).unwrap();
    let find = |bytes: &[u8], wanted: &[u8]| bytes.windows(wanted.len()).position(|it| it == wanted).unwrap();
    let release = find(&bytes, &[4, 0x37, 4, 0]);
    bytes[release + 4] = 124;
    let tags = bytes.windows(8).position(|it| it[..2] == [4, 0x55] && it[4..] == [1, 0, 0, 0]).unwrap();
    bytes[tags + 1] = 0x7f;
    std::fs::write(scratch.path("untagged.cubin"), bytes).unwrap();
}

fn as_listed(mut reported: Value) -> Value {
    reported["spills"]["bytes_in_loops"] = json!(null);
    reported["spills"].take()
}

#[test]
fn list_gives_spills_and_sorts_by_them_with_no_disassembly() {
    let scratch = samples();
    let ran = with_broken_nvdisasm(&scratch, "list scale.cubin sgemm_spills.cubin --sort spills");
    assert!(ran.status == 0 && !ran.disassembled, "{}", ran.text);
    assert!(ran.text.lines().nth(1).unwrap().contains("440/380"), "{}", ran.text);
    let reported = as_listed(scratch.kernels("report sgemm_spills.sass").remove(0));
    for input in ["sgemm_spills.cubin", "sgemm_spills.sass"] {
        assert_eq!(scratch.kernels(&format!("list {input}"))[0]["spills"], reported);
    }
}

#[test]
fn unknown_spills_are_null_and_never_pass_for_zero() {
    let scratch = samples();
    write_untagged(&scratch);
    assert_eq!(scratch.kernels("list untagged.cubin")[0]["spills"], json!(null));
    let plain = with_broken_nvdisasm(&scratch, "list untagged.cubin");
    assert!(!plain.disassembled && plain.text.contains("? spills: only disassembly can tell"), "{}", plain.text);
    let sorted = with_broken_nvdisasm(&scratch, "list untagged.cubin scale.cubin --sort spills");
    assert!(sorted.disassembled && sorted.text.contains("1 kernel are not known"), "{}", sorted.text);
    let checked = with_broken_nvdisasm(&scratch, "check untagged.cubin --max-spill-bytes 9999");
    assert!(checked.disassembled && checked.status == 2, "{}", checked.text);
}

#[test]
fn check_disassembles_only_for_findings_json_and_failures() {
    let scratch = samples();
    let baseline = json!({"schema": 1, "kernels": scratch.kernels("report sgemm_spills.sass")});
    write(&scratch, "baseline.json", &baseline.to_string());
    for (budgets, status, disassembled) in [
        ("--max-spill-bytes 820 --max-registers 255 --max-stack-bytes 104 --min-occupancy 1", 0, false),
        ("--max-spill-bytes 820 --format markdown", 0, false),
        ("--baseline baseline.json", 0, false),
        ("--max-spill-bytes 819", 1, true),
        ("--max-stack-bytes 103", 1, true),
        ("--max-spill-bytes 820 --format json", 2, true),
        ("--deny fp64", 2, true),
    ] {
        let ran = with_broken_nvdisasm(&scratch, &format!("check sgemm_spills.cubin {budgets}"));
        assert_eq!((ran.status, ran.disassembled), (status, disassembled), "{budgets}: {}", ran.text);
    }
    let text = with_broken_nvdisasm(&scratch, "check sgemm_spills.cubin --max-spill-bytes 0").text;
    assert!(text.contains("820 spill bytes (440 stored, 380 loaded)") && text.contains("not looked for in 1 kernel"));
}

/// `check --format json` analyses every kernel, so it is what the short way is held to.
#[test]
#[ignore = "needs the CUDA tools"]
fn headers_give_the_figures_and_verdicts_of_the_code() {
    let scratch = Scratch::new();
    let old = std::env::var("SASSCOPE_TEST_CUDA12").unwrap();
    scratch.shell(&format!(
        "cp '{ROOT}'/tests/cases/*.cu .; mkdir built
        for name in rdc_kernel rdc_callee control recursion_stack; do
            nvcc -arch=sm_90 -rdc=true -maxrregcount=32 -cubin $name.cu -o built/$name.rdc.cubin
        done
        nvlink -arch=sm_90 built/rdc_kernel.rdc.cubin built/rdc_callee.rdc.cubin -o built/linked.cubin
        for name in control recursion_stack shared_kinds mixed_local; do
            nvcc -arch=sm_90 -cubin $name.cu -o built/$name.cubin
        done
        nvcc -arch=sm_80 -ptx mixed_local.cu -o - | sed 's/^.version.*/.version 8.4/' > old.ptx
        {old}/ptxas -arch=sm_80 old.ptx -o built/old.cubin"
    ));
    let reported = scratch.kernels("report built");
    let listed = scratch.kernels("list built");
    for (listed, reported) in listed.iter().zip(&reported).filter(|(listed, _)| !listed["spills"].is_null()) {
        assert_eq!(listed["spills"], as_listed(reported.clone()), "{listed}");
    }
    let step_in =
        |file: &str| scratch.kernels(&format!("list built/{file} --kernel ^step$")).remove(0)["spills"].take();
    assert_eq!(step_in("rdc_kernel.rdc.cubin")["exact"], false);
    assert!(step_in("linked.cubin")["store_bytes"].as_u64() > Some(0));
    let order = |command: &str| {
        let sorted = kernels(&mut scratch.sasscope(&format!("{command} built --sort spills")));
        Vec::from_iter(sorted.iter().map(|kernel| (kernel["name"].clone(), kernel["path"].clone())))
    };
    assert_eq!(order("list"), order("report"));

    for budget in [
        "--max-spill-bytes 0",
        "--max-spill-bytes 99999",
        "--max-registers 30",
        "--max-stack-bytes 16",
        "--min-occupancy 60",
        "--min-occupancy 60 --block-size 128",
    ] {
        let (status, text) = run(&scratch, &format!("check built {budget}"));
        let full = scratch.sasscope(&format!("check built {budget} --format json")).output().unwrap();
        assert_eq!(Some(status), full.status.code(), "{budget}");
        assert!(text.ends_with(&String::from_utf8(full.stderr).unwrap()), "{budget}: {text}");
        let full: Value = serde_json::from_slice(&full.stdout).unwrap();
        let failed = full["kernels"].as_array().unwrap().iter().filter(|kernel| kernel["failures"] != json!([]));
        assert_eq!(text.matches("FAIL ").count(), failed.count(), "{budget}");
        assert_eq!(text.matches("error:").count(), full.to_string().matches("cannot be checked").count(), "{budget}");
    }
}
