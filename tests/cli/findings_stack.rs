//! Findings about the stack and callees, on code from the real compilers.

use crate::common::Scratch;
use serde_json::Value;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const KINDS: [&str; 5] = ["local_array", "parameter_copy", "generic_access", "recursion", "callee_registers"];

fn build(scratch: &Scratch, flags: &str) -> Vec<Value> {
    scratch.shell(&format!("cd {CASES}; nvcc -cubin {flags} -o {}", scratch.path("k.cubin").display()));
    scratch.kernels("explain k.cubin")
}

/// The kernel's findings of those kinds are as many as `expected`, and each of these starts one's whole text.
#[track_caller]
fn assert_findings(kernels: &[Value], name: &str, expected: &[&str]) -> String {
    let kernel = kernels.iter().find(|kernel| kernel["name"] == name).unwrap();
    let findings =
        kernel["findings"].as_array().unwrap().iter().filter(|it| KINDS.iter().any(|kind| it["kind"] == *kind));
    let text =
        |it: &Value| ["kind", "headline", "evidence", "remedy"].map(|key| it[key].as_str().unwrap_or("")).join(" ");
    let found = Vec::from_iter(findings.map(text));
    let has = |start: &&str| found.iter().any(|text| text.starts_with(start));
    assert!(found.len() == expected.len() && expected.iter().all(has), "{name}: {found:#?}");
    found.join("\n")
}

#[test]
#[ignore = "needs the CUDA tools"]
fn each_object_has_its_name_size_and_cause() {
    let scratch = Scratch::new();
    let counts = "local_array `counts` (128 B) lives in local memory: its index at two_locals.cu:13 ";
    let padding = "local_array `padding` (32 B) lives in local memory: the pointer used at two_locals.cu:10 ";
    let generic = "generic_access 5 generic loads at two_locals.cu:10. The pointer may lead to `padding`";
    assert_findings(&build(&scratch, "-arch=sm_90 -lineinfo two_locals.cu"), "gather", &[counts, padding, generic]);
    assert_findings(&build(&scratch, "-arch=sm_90 -lineinfo -DFIX two_locals.cu"), "gather", &[counts]);
    let unnamed = ["local_array A variable lives in local memory: its index at 0x", "generic_access 5 generic loads"];
    let text = assert_findings(&build(&scratch, "-arch=sm_90 two_locals.cu"), "gather", &unnamed);
    assert!(text.contains("may lead to a variable, on the stack"), "{text}");
    assert_findings(&build(&scratch, "-arch=sm_90 -G two_locals.cu"), "gather", &[]);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn causes_are_told_apart_and_the_compilers_objects_left_out() {
    let scratch = Scratch::new();
    for flags in
        ["-arch=sm_80 -lineinfo", "-arch=sm_90 -lineinfo", "-arch=sm_120 -lineinfo", "-arch=sm_90", "-arch=sm_100"]
    {
        let kernels = build(&scratch, &format!("{flags} stack_kinds.cu"));
        for name in kernels.iter().filter_map(|kernel| kernel["name"].as_str()).filter(|it| it.starts_with("calm_")) {
            assert_findings(&kernels, name, &[]);
        }
        for (name, cause) in [
            ("passed_pointer", "is a parameter of `total`"),
            ("mixed_pointer", "may lead to shared memory"),
            ("loaded_pointer", "is itself loaded from memory"),
        ] {
            let text = assert_findings(&kernels, name, &["generic_access"]);
            assert!(text.contains(cause), "{flags}: {text}");
        }
        assert_findings(&kernels, "holds_parameters", &["local_array"]);
        let text = assert_findings(&kernels, "changes_parameter", &["parameter_copy"]);
        assert!(text.contains("(384 B)") && text.contains("The kernel writes to it"), "{flags}: {text}");
        let named = [
            ("escapes", "`bounds` (32 B) lives in local memory: its address is passed to `fill` at stack_kinds.cu:13."),
            ("inlined", "`window` (512 B) lives in local memory: its index at stack_kinds.cu:17 "),
            ("rolled", "`taps` (64 B) lives in local memory: its index at stack_kinds.cu:27 "),
            ("sine_and_array", "`phases` (400 B) "),
        ];
        for (name, headline) in named.into_iter().filter(|_| flags.contains("-lineinfo")) {
            assert_findings(&kernels, name, &[&format!("local_array {headline}")]);
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_copied_parameter_is_no_array() {
    let scratch = Scratch::new();
    for (flags, name) in [("-arch=sm_90 -lineinfo", "`t`"), ("-arch=sm_75", "1"), ("-arch=sm_89", "1")] {
        let copy = format!("parameter_copy Each thread copies parameter {name} (260 B) to its stack");
        let text = assert_findings(&build(&scratch, &format!("{flags} param_copy.cu")), "lookup", &[&copy]);
        assert!(text.contains("const __grid_constant__"), "{text}");
    }
    assert_findings(&build(&scratch, "-arch=sm_90 -lineinfo -DFIX param_copy.cu"), "lookup", &[]);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn recursion_has_the_frame_that_ptxas_reports_and_no_known_stack() {
    let scratch = Scratch::new();
    for flags in ["-arch=sm_75", "-arch=sm_90", "-arch=sm_120", "-arch=sm_90 -rdc=true -dlink"] {
        let log = scratch.shell(&format!("nvcc -cubin {flags} -Xptxas -v {CASES}/recursion_stack.cu -o k.cubin 2>&1"));
        // The linker keeps one of two copies.
        let frames = log.lines().filter_map(|line| Some(line.trim().split_once(" bytes stack frame")?.0));
        let mut headlines =
            frames.filter(|&it| it != "0").map(|it| format!("Recursion in `walk` ({it} B of stack a level)."));
        let first = &scratch.kernels("explain k.cubin -k ^descend")[0]["findings"][0];
        assert!(headlines.any(|headline| first["headline"] == headline), "{flags}: {first}");
        scratch.shell("cuobjdump -sass -res-usage k.cubin >k.sass");
        for command in ["list k.cubin", "report k.cubin", "report k.sass"] {
            let kernel = &scratch.kernels(&format!("{command} -k ^descend"))[0];
            assert_eq!(kernel["stack_bytes"], Value::Null, "{command} with {flags}");
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_callee_that_sets_the_count_is_named() {
    let scratch = Scratch::new();
    let heavy = |count: u32| format!("callee_registers `heavy` sets the kernel's register count, at {count}.");
    let linked = build(&scratch, "-arch=sm_90 -rdc=true -dlink rdc_kernel.cu rdc_callee.cu");
    assert_findings(&linked, "step", &[&heavy(212)]);
    let linked = build(&scratch, "-arch=sm_90 -rdc=true -dlink fnptr_regs.cu");
    assert!(assert_findings(&linked, "indirect", &[&heavy(212)]).contains("Its address is taken"));
    let embedded = build(&scratch, "-arch=sm_90 fnptr_regs.cu");
    assert_findings(&embedded, "indirect", &[&heavy(108), "generic_access"]);
    assert_findings(&embedded, "direct", &["generic_access"]);
}
