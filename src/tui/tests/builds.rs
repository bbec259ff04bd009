use super::reloading::{AFTER, BEFORE, rewrite};
use super::*;
use crate::tui::jobs::Report;
use crate::workbench::Found;
use std::fs;

fn sample(name: &str) -> String {
    fs::read_to_string(format!("samples/{name}.sass")).unwrap()
}

fn rebuilt_sgemm() -> (Explorer, tempfile::TempPath) {
    let (mut explorer, path) = explore(&sample("sgemm_fits"), true);
    rewrite(explorer.press("@ ':12' enter"), &path, &sample("sgemm_spills"));
    (explorer, path)
}

/// A kernel whose peak is `values` and the stack pointer.
fn holding(name: &str, values: usize) -> String {
    let each = |form: fn(usize) -> String| (2..values + 2).map(form);
    let code = each(|reg| format!("LDS R{reg}, [RZ]")).chain(each(|reg| format!("STS [RZ], R{reg}")));
    let code = Vec::from_iter(code.chain(["EXIT".to_owned()]));
    cuobjdump(name, &Vec::from_iter(code.iter().map(String::as_str)))
}

/// The screen without its first line, which names a temporary file.
fn body(explorer: &Explorer) -> String {
    let name = explorer.app.view().unwrap().entry.path.file_name().unwrap().to_str().unwrap();
    explorer.screen().split_once('\n').unwrap().1.replace(name, &"x".repeat(name.len()))
}

#[test]
fn the_verdict_and_the_earlier_pressure_outlast_a_key() {
    let (mut explorer, path) = rebuilt_sgemm();
    explorer.shows("sgemm.cu:12").press("j").shows("spills 0→820 B ✗").shows("watching");
    insta::assert_snapshot!(body(&explorer));
    rewrite(&mut explorer, &path, &sample("sgemm_fits")).shows("#3 vs #2").shows("spills 820→0 B ✓").lacks("╱");
}

#[test]
fn the_verdict_gives_the_stack_and_the_findings_that_came_or_went() {
    let named = |name: &str, kernel: &str| sample(name).replace(kernel, "k");
    let (mut explorer, path) = explore(&named("scale", "scale"), true);
    rewrite(&mut explorer, &path, &named("mixed_local", "mixed")).shows("stack 0→400 B ✗").shows("new: local array ✗");
    rewrite(&mut explorer, &path, &named("scale", "scale")).shows("stack 400→0 B ✓").shows("gone: local array ✓");
}

#[test]
fn the_diff_sums_up_and_then_goes_side_by_side() {
    let (mut explorer, _path) = rebuilt_sgemm();
    insta::assert_snapshot!(body(explorer.press("d s")));
    explorer.press("e").shows("Opcodes").shows("Source lines");
}

#[test]
fn changes_can_be_stepped_through_in_the_diff_and_the_listing() {
    let (mut explorer, path) = explore(&cuobjdump("k", &BEFORE), true);
    explorer.press("d").shows("no earlier build");
    rewrite(&mut explorer, &path, &cuobjdump("k", &AFTER));
    explorer.press("g d").shows("1 changed, 2 added").shows("LDS +1").press(")").shows("Change 2 of 2");
    assert!(explorer.cursor_line().contains("FMUL R2, R2, R2") && explorer.cursor_line().contains("FMUL R2, R2, R3"));
    explorer.press("enter").lacks("FMUL R2, R2, R2").is_at(0x40).press(")").is_at(0).press("(").is_at(0x40);

    // An open diff moves on with the builds.
    rewrite(explorer.press("d"), &path, &cuobjdump("k", &BEFORE)).shows("1 changed, 2 removed").is_at(0x20);
}

#[test]
fn any_build_can_be_pinned_opened_or_diffed() {
    let (mut explorer, path) = explore(&holding("k", 1), true);
    (2..5).for_each(|values| _ = rewrite(&mut explorer, &path, &holding("k", values)));
    explorer.shows("#4 vs #3  peak 4→5").press("D G M esc").shows("#4 vs pinned #1  peak 2→5");
    explorer.press("D k d").shows("#4 vs #2  peak 3→5").shows("4 added").press("esc").shows("vs pinned #1");
    explorer.press("D k k enter").shows("#3 vs pinned #1").shows("not latest").lacks("R5");
    rewrite(&mut explorer, &path, &holding("k", 4)).shows("unchanged").shows("not latest");
    explorer.press("D g enter").shows("R5").lacks("not latest").press("D k enter");
    rewrite(&mut explorer, &path, &holding("k", 6)).shows("#5 vs pinned #1  peak 2→7").lacks("not latest");
    explorer.press("D M esc").shows("#5 vs #4");
}

#[test]
fn old_builds_are_dropped_but_never_the_pinned_one() {
    let (mut explorer, path) = explore(&holding("k", 1), true);
    explorer.press("M");
    (2..=60).for_each(|values| _ = rewrite(&mut explorer, &path, &holding("k", values)));
    explorer.shows("#60 vs pinned #1").press("D").shows("24/24").shows("#38").lacks("#37");
}

#[test]
fn a_kernel_keeps_its_history_while_another_is_in_view() {
    let (mut explorer, path) = explore(&(holding("a", 1) + &holding("b", 1)), true);
    rewrite(explorer.press("enter ."), &path, &(holding("a", 3) + &holding("b", 1))).lacks(" vs ");
    explorer.press(",").shows("#2 vs #1  peak 2→4").press(".").lacks(" vs ").lacks("╱");
}

#[test]
fn a_traced_value_is_followed_into_its_new_register() {
    let (mut explorer, path) = explore(&cuobjdump("k", &BEFORE), true);
    let renamed = cuobjdump("k", &BEFORE).replace("R2", "R7");
    rewrite(explorer.press("j r").shows("tracing R2"), &path, &renamed).shows("tracing R7").is_at(0x10);
    explorer.press("d").shows("unchanged but for register names");
}

#[test]
fn a_changed_template_argument_is_followed_even_past_a_broken_build() {
    let instances = |tile: u32, values| holding("_Z1kILi1EEvv", 1) + &holding(&format!("_Z1kILi{tile}EEvv"), values);
    let (mut explorer, path) = explore(&instances(4, 2), true);
    rewrite(explorer.press("j enter").shows("k<4>"), &path, "").shows("last good build");
    rewrite(&mut explorer, &path, &instances(8, 3)).shows("k<8>").shows("peak 3→4");
    rewrite(&mut explorer, &path, &holding("_Z1kILi1EEvv", 1)).shows("no longer in the input");
}

#[test]
fn another_kernel_can_be_diffed_from_the_picker() {
    let (mut explorer, _path) = explore(&(cuobjdump("before", &BEFORE) + &cuobjdump("after", &AFTER)), false);
    explorer
        .press("j enter d")
        .shows("Choose a kernel to compare with, and press Tab")
        .press("tab")
        .shows("is in view");
    explorer.press("up tab").shows("vs before  peak 2→3").shows("1 changed, 2 added").press("esc").lacks(" vs ");
    explorer.press("w").shows(".cu or .ptx");
}

fn fail_to_compile(explorer: &mut Explorer, path: &Path) {
    let log = (1..=40).map(|line| format!("k.cu({line}): error: expected a \";\"")).collect();
    let generation = explorer.jobs.remove(0).generation;
    let problem = Problem::new(path, "nvcc failed", "Fix that.").with_log(log);
    explorer.send(Message::Job(generation, Report::Found(Found::Error(problem))));
    explorer.send(Message::Job(generation, Report::Indexed));
}

#[test]
fn compiler_errors_lie_over_the_last_good_build_until_the_next() {
    let (_, path) = explore(&cuobjdump("k", &BEFORE), true);
    let mut explorer = Explorer::start(&path, true);
    fail_to_compile(&mut explorer, &path);
    explorer.shows("k.cu(1): error").lacks("k.cu(40)").press("G").shows("k.cu(40)");
    rewrite(&mut explorer, &path, &cuobjdump("k", &BEFORE)).lacks("error").press("j");

    for closes in [true, false] {
        explorer.send(Message::Changed(Ok(())));
        fail_to_compile(&mut explorer, &path);
        explorer.shows("k.cu(1): error").shows("last good build").is_at(0x10);
        if closes {
            explorer.press("esc").shows("FMUL").lacks("k.cu(1)").press("m").shows("k.cu(1): error");
        }
    }
    rewrite(&mut explorer, &path, &cuobjdump("k", &AFTER)).lacks("error").lacks("last good").shows("#2 vs #1");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_triton_cache_is_followed_to_each_new_variant() {
    let cache = tempfile::tempdir().unwrap();
    let compile = |hash: &str, warps: u32| {
        let folder = cache.path().join(hash);
        fs::create_dir(&folder).unwrap();
        fs::copy("samples/scale.cubin", folder.join("scale.cubin")).unwrap();
        let metadata = format!(r#"{{"num_warps": {warps}, "num_stages": 3, "shared": 0, "hash": "{hash}"}}"#);
        fs::write(folder.join("scale.json"), metadata).unwrap();
    };
    let followed = |explorer: &mut Explorer| {
        explorer.send(Message::Changed(Ok(())));
        explorer.finish_jobs();
        explorer.app.view().unwrap().entry.info.block_size
    };
    compile("bbbb", 4);
    let mut explorer = Explorer::open(cache.path(), true);
    compile("aaaa", 8);
    assert_eq!(followed(&mut explorer), Some(256));
    explorer.shows("#2 vs #1").press("o").shows("warps=8 aaaa").shows("warps=4 bbbb");
    explorer.press("down tab").shows("warps=4").shows("warps=8").shows("unchanged").press("esc .");
    assert_eq!(followed(&mut explorer), Some(128), "an older variant that the user chose stays in view");
}

#[test]
fn the_verdict_names_what_shrank_though_the_source_was_edited() {
    let folder = tempfile::tempdir().unwrap();
    let [source, listing] = ["k.cu", "k.sass"].map(|name| folder.path().join(name));
    let write = |variable: &str, values: usize| {
        let code =
            format!("__global__ void k(float* out) {{\n  float {variable} = in[0];\n  out[0] = {variable};\n}}\n");
        fs::write(&source, code).unwrap();
        let mut text = String::new();
        for line in holding("k", values).lines() {
            let place = if line.contains("LDS") { 2 } else { 3 };
            text.extend(line.contains("/*0").then(|| format!("//## File \"k.cu\", line {place}\n")));
            text += &format!("{line}\n");
        }
        text
    };
    fs::write(&listing, write("bias", 40)).unwrap();
    let mut explorer = Explorer::open(&listing, true);
    let rebuilt = write("gain", 8);
    rewrite(&mut explorer, &listing, &rebuilt).shows("#2 vs #1").shows("bias 40→0  gain 0→8");
    explorer.press("d").shows("owners at the peak (inferred): bias 40→0, gain 0→8").press("e").shows("Owners at");
}
