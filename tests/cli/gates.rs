//! The stack and the kinds of finding, in `report`, `diff` and `check`.

use crate::common::Scratch;
use crate::identity::{run, write};
use serde_json::{Value, json};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");

const FLOATS: &[&str] = &["LDS R2, [RZ]", "FMUL R2, R2, R2", "STS [RZ], R2"];
const DOUBLES: &[&str] =
    &["LDS R2, [RZ]", "F2F.F64.F32 R4, R2", "DMUL R4, R4, R4", "F2F.F32.F64 R2, R4", "STS [RZ], R2"];
/// An edit that leaves the doubles in.
const MORE: &[&str] = &["STS [RZ+0x4], R2"];

/// As nvdisasm prints it, with a register count and no stack size.
fn listing(name: &str, parts: &[&[&str]]) -> String {
    let body = parts.concat().into_iter().chain(["EXIT"]);
    let rows = String::from_iter(body.enumerate().map(|(row, text)| format!(" /*{:04x}*/ {text} ;\n", 16 * row)));
    let header = format!(".section .text.{name},\"ax\",@progbits\n .sectioninfo @\"SHI_REGISTERS=16\"");
    format!(" .target sm_90\n {header}\n{name}:\n.text.{name}:\n{rows}")
}

/// The samples, with `floats.sass`, `doubles.sass` and `edited.sass`.
fn builds() -> Scratch {
    let scratch = Scratch::new();
    scratch.shell(&format!("cp {SAMPLES}/*.sass ."));
    write(&scratch, "floats.sass", &listing("k", &[FLOATS]));
    write(&scratch, "doubles.sass", &listing("k", &[DOUBLES]));
    write(&scratch, "edited.sass", &listing("k", &[DOUBLES, MORE]));
    scratch
}

/// Writes `now.json`, and `early.json` without what the first release lacked.
fn save(scratch: &Scratch, input: &str) {
    let mut kernels = scratch.kernels(&format!("report {input}"));
    write(scratch, "now.json", &json!({"schema": 1, "kernels": kernels}).to_string());
    for kernel in kernels.iter_mut().filter_map(Value::as_object_mut) {
        kernel.retain(|field, _| !["input", "copies", "certainty", "finding_kinds"].contains(&field.as_str()));
    }
    write(scratch, "early.json", &json!({"schema": 1, "kernels": kernels}).to_string());
}

#[track_caller]
fn expect(scratch: &Scratch, arguments: &str, status: i32, words: &str) -> String {
    let (got, text) = run(scratch, arguments);
    assert!(got == status && text.contains(words), "{arguments}: {got}: {text}");
    text
}

#[test]
fn a_report_gives_the_stack_and_the_kinds_that_explain_finds() {
    let scratch = builds();
    expect(&scratch, "report sgemm_spills.sass --format markdown", 0, "| spills B | stack B |");
    expect(&scratch, "report sgemm_spills.sass", 0, "440/380      104");
    expect(&scratch, "report floats.sass", 0, "? this input does not give the stack size");
    assert_eq!(scratch.kernels("report floats.sass")[0]["certainty"]["stack"], json!(null));
    assert_eq!(scratch.kernels("report doubles.sass")[0]["finding_kinds"], json!(["fp64"]));
    for kernel in scratch.kernels("explain .") {
        let explained = Vec::from_iter(kernel["findings"].as_array().unwrap().iter().map(|finding| &finding["kind"]));
        assert!(kernel["finding_kinds"].as_array().unwrap().iter().all(|kind| explained.contains(&kind)), "{kernel}");
    }
}

#[test]
fn a_verdict_gives_the_stack_and_the_findings_that_came_or_went() {
    let scratch = builds();
    for format in ["text", "markdown"] {
        let text =
            expect(&scratch, &format!("diff scale.sass mixed_local.sass --format {format}"), 0, "stack 0→400 B ✗");
        assert!(text.contains("new: local array ✗") && !text.contains("new: spills"), "{text}");
    }
    expect(&scratch, "diff mixed_local.sass scale.sass", 0, "stack 400→0 B ✓");
    expect(&scratch, "diff doubles.sass floats.sass", 0, "gone: FP64 ✓");
    assert_eq!(scratch.kernels("diff floats.sass doubles.sass")[0]["findings"], json!({"came": ["fp64"], "went": []}));
    assert_eq!(scratch.kernels("diff doubles.sass edited.sass")[0]["findings"], json!({"came": [], "went": []}));

    let only_spills = expect(&scratch, "diff sgemm_fits.sass sgemm_spills.sass", 0, "spills 0→820 B ✗");
    assert!(!only_spills.contains("stack 0→") && !only_spills.contains("new:"), "{only_spills}");
}

#[test]
fn an_input_that_says_less_does_not_make_a_finding_go() {
    let scratch = builds();
    scratch.shell("grep '/\\*[0-9a-f]*\\*/.*;' early_load.sass > bare.sass");
    expect(&scratch, "diff early_load.sass scale.sass --block-size 1024", 0, "gone: launch failure ✓");
    assert_eq!(scratch.kernels("diff early_load.sass bare.sass --block-size 1024")[0]["findings"]["went"], json!([]));
}

#[test]
fn a_stack_budget_holds_at_its_limit_and_needs_a_size() {
    let scratch = builds();
    expect(&scratch, "check control.sass -k histogram|interpret --max-stack-bytes 128", 0, "Passed: 2 kernels");
    let text = expect(
        &scratch,
        "check control.sass -k histogram --max-stack-bytes 127",
        1,
        "128 bytes of stack, over the budget of 127",
    );
    assert!(text.contains("FAIL histogram") && text.contains("source lines: control.cu:"), "{text}");
    expect(&scratch, "check floats.sass --max-stack-bytes 999", 2, "does not give its size");
    write(&scratch, "budgets.toml", "[[kernel]]\nmatch = 'histogram'\nmax_stack_bytes = 128\n");
    expect(&scratch, "check control.sass --budgets budgets.toml", 0, "Passed: 1 kernel");
    let text = expect(
        &scratch,
        "check control.sass -k histogram|interpret --max-stack-bytes 8 --budgets budgets.toml",
        1,
        "FAIL interpret",
    );
    assert!(!text.contains("FAIL histogram"), "{text}");
}

#[test]
fn a_bound_on_the_stack_can_break_a_budget_but_not_meet_it() {
    let scratch = builds();
    // As the linker writes it for recursion.
    scratch
        .shell("sed '/EIATTR_MIN_STACK_SIZE/,/word.*0x0000/s/word.*0x0000.*/word 0xffffffff/' divide.sass > open.sass");
    expect(&scratch, "report open.sass", 0, ">=224");
    expect(&scratch, "report open.sass", 0, ">= stack of");
    expect(&scratch, "check open.sass -k double --max-stack-bytes 223", 1, ">=224 bytes of stack");
    expect(&scratch, "check open.sass --max-stack-bytes 9999", 2, "stack cannot be checked");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn the_stack_is_a_bound_until_it_is_linked() {
    let scratch = Scratch::new();
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
    scratch.shell(&format!(
        "nvcc -arch=sm_90 -dc {cases}/rdc_kernel.cu {cases}/rdc_callee.cu; nvcc -arch=sm_90 -dlink -cubin rdc_*.o -o linked.cubin"
    ));
    assert_eq!(scratch.kernels("report rdc_kernel.o")[0]["certainty"]["stack"], "at_least");
    expect(&scratch, "check rdc_kernel.o --max-stack-bytes 9999", 2, "Check the linked file");
    expect(&scratch, "check rdc_kernel.o --deny recursion", 2, "not linked yet");
    expect(&scratch, "check linked.cubin --max-stack-bytes 9999 --deny recursion", 0, "Passed");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn spills_are_a_bound_if_a_callee_calls_code_that_is_not_linked_yet() {
    let scratch = Scratch::new();
    let source = "#include <cstdio>\nextern __device__ float far(float);\n\
        __device__ __noinline__ float near(float x) { return far(x) * x; }\n\
        __device__ __noinline__ void say(float x) { printf(\"%f\", x); }\n\
        __global__ void open(float* p) { *p = near(*p); }\n__global__ void closed(float* p) { say(*p); }\n";
    std::fs::write(scratch.path("k.cu"), source).unwrap();
    scratch.shell("nvcc -arch=sm_90 -dc k.cu");
    expect(&scratch, "check k.o -k open --max-spill-bytes 99", 2, "not linked yet");
    expect(&scratch, "check k.o -k closed --max-spill-bytes 99", 0, "Passed");
}

#[test]
fn a_denied_finding_fails_with_its_headline_and_place() {
    let scratch = builds();
    expect(&scratch, "check floats.sass --deny fp64,local_array", 0, "Passed");
    expect(&scratch, "check doubles.sass --max-registers 255", 0, "Passed");
    let text =
        expect(&scratch, "check doubles.sass --deny local_array,fp64 --deny fp64", 1, "fp64: FP64 in a float kernel");
    assert!(text.matches("fp64:").count() == 1 && text.contains("at 0x10: build with -lineinfo"), "{text}");

    for (input, kind) in [("sgemm_spills.sass", "loop_spills"), ("early_load.sass", "idle_values")] {
        let findings = scratch.kernels(&format!("explain {input}"))[0]["findings"].take();
        let finding = findings.as_array().unwrap().iter().find(|finding| finding["kind"] == kind).unwrap();
        let checked = expect(&scratch, &format!("check {input} --deny {kind} --format json"), 1, "");
        let failure = serde_json::from_str::<Value>(&checked).unwrap()["kernels"][0]["failures"][0].take();
        assert_eq!(failure["message"], format!("{kind}: {}", finding["headline"].as_str().unwrap()));
        assert_eq!([&failure["budget"], &failure["kind"]], ["deny", kind]);
        assert_eq!([&failure["address"], &failure["lines"][0]["line"]], [&finding["address"], &finding["line"]]);
    }
    for unknown in ["fp46", "calm", "pace", "accumulators"] {
        let text = expect(&scratch, &format!("check floats.sass --deny {unknown}"), 2, "serialized_wgmma, ");
        assert!(!text.contains(", calm"), "{text}");
    }
}

#[test]
fn a_finding_that_the_input_could_hide_is_undecided() {
    let scratch = builds();
    expect(&scratch, "check sgemm_spills.sass --deny measured_spills", 2, "it has no profile");
    expect(&scratch, "check early_load.sass --deny cannot_launch", 2, "Give --block-size");
    expect(&scratch, "check early_load.sass --deny cannot_launch --block-size 128", 0, "Passed");
    expect(&scratch, "check early_load.sass --deny cannot_launch --block-size 1024", 1, "cannot_launch: ");
    // It fits at every block size.
    expect(&scratch, "check scale.sass --deny cannot_launch", 0, "Passed");
}

#[test]
fn against_a_baseline_only_a_new_kind_fails() {
    let scratch = builds();
    save(&scratch, "floats.sass");
    expect(&scratch, "check doubles.sass --baseline now.json", 0, "Passed");
    let text =
        expect(&scratch, "check doubles.sass --baseline now.json --deny fp64", 1, "fp64, new since the baseline");
    assert!(text.contains("To accept the change"), "{text}");

    save(&scratch, "doubles.sass");
    expect(&scratch, "check edited.sass --baseline now.json --deny fp64", 0, "Passed");
    expect(&scratch, "check doubles.sass --baseline early.json --deny fp64", 0, "Passed");
    expect(&scratch, "check floats.sass --baseline early.json --deny fp64", 0, "Passed");
    expect(&scratch, "check edited.sass --baseline early.json --deny fp64", 2, "no finding_kinds. Save it again");
}

#[test]
fn idle_values_stand_only_in_unchanged_code() {
    let scratch = builds();
    save(&scratch, "early_load.sass");
    let check = "check early_load.sass --baseline now.json --deny idle_values";
    expect(&scratch, check, 0, "Passed");
    scratch.shell("sed 's/\"instruction_count\":/&1/' now.json > other.json; mv other.json now.json");
    expect(&scratch, check, 2, "no report records this kind");
}

#[test]
fn a_guess_lends_no_finding() {
    let scratch = builds();
    write(&scratch, "build/k.sass", &listing("_Z4tileILi96EEvv", &[DOUBLES]));
    save(&scratch, "build");
    for baseline in ["now.json", "early.json"] {
        let check = format!("check build --baseline {baseline} --deny fp64");
        write(&scratch, "build/k.sass", &listing("_Z4tileILi48EEvv", &[DOUBLES]));
        expect(&scratch, &check, 0, "Passed");
        write(&scratch, "build/k.sass", &listing("_Z4tileILi48EEvv", &[DOUBLES, MORE]));
        expect(&scratch, &check, 1, "fp64, in a kernel that the baseline lacks");
    }
}

#[test]
fn a_note_counts_the_kernels_that_went_and_came() {
    let scratch = builds();
    scratch.shell("mkdir build; cp control.sass sgemm_fits.sass build");
    save(&scratch, "build");
    for arguments in ["build", "build/sgemm_fits.sass", "build -k sgemm"] {
        assert!(!expect(&scratch, &format!("check {arguments} --baseline now.json"), 0, "Passed").contains("Since"));
    }
    scratch.shell("rm build/control.sass; cp scale.sass build");
    for format in ["text", "markdown", "json"] {
        let note = "Since the baseline, 3 kernels are gone from this input and 1 kernel is new.";
        expect(&scratch, &format!("check build --baseline now.json --format {format}"), 0, note);
    }
    expect(&scratch, "check build --baseline now.json -k scale", 0, "Since the baseline, 1 kernel is new.");
}
