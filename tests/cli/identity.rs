//! Which kernel is which, and gates on figures that are not exact.

use crate::common::Scratch;
use serde_json::{Value, json};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");

/// What a made-up kernel is compiled to.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    pub registers: u32,
    pub spills: u32,
    pub moves: u32,
}

const CLEAN: Code = Code { registers: 32, spills: 0, moves: 3 };
const SPILLING: Code = Code { registers: 32, spills: 9, moves: 3 };

/// As nvdisasm prints it, with spill tags.
pub fn listing(name: &str, code: Code) -> String {
    let spills = (0..code.spills).map(|slot| format!("STL [R1+{:#x}], R2 (*\"SpillRefill\"*)", 4 * slot + 4));
    let body = (0..code.moves).map(|value| format!("MOV R2, {value:#x} ")).chain(spills).chain(["EXIT ".to_owned()]);
    let rows = String::from_iter(body.enumerate().map(|(row, text)| format!(" /*{:04x}*/ {text};\n", 16 * row)));
    let header = format!(".section .text.{name},\"ax\",@progbits\n .sectioninfo @\"SHI_REGISTERS={}\"", code.registers);
    format!(" .target sm_90\n {header}\n{name}:\n.text.{name}:\n{rows}")
}

pub fn write(scratch: &Scratch, path: &str, text: &str) {
    std::fs::create_dir_all(scratch.path(path).parent().unwrap()).unwrap();
    std::fs::write(scratch.path(path), text).unwrap();
}

pub fn run(scratch: &Scratch, arguments: &str) -> (i32, String) {
    let output = scratch.sasscope(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Writes `now.json`, and `early.json` with only the fields of the first release.
pub fn save(scratch: &Scratch, input: &str) {
    let mut kernels = scratch.kernels(&format!("report {input}"));
    write(scratch, "now.json", &json!({"schema": 1, "kernels": kernels}).to_string());
    for kernel in kernels.iter_mut().filter_map(Value::as_object_mut) {
        kernel.retain(|field, _| !["input", "copies", "certainty"].contains(&field.as_str()));
    }
    write(scratch, "early.json", &json!({"schema": 1, "kernels": kernels}).to_string());
}

#[track_caller]
fn assert_check(scratch: &Scratch, arguments: &str, status: i32, words: &str) {
    for baseline in ["now.json", "early.json"] {
        let (got, text) = run(scratch, &format!("check {arguments} --baseline {baseline}"));
        assert!(got == status && text.contains(words), "{arguments} against {baseline}: {got}: {text}");
    }
}

#[test]
fn a_new_instantiation_does_not_take_the_allowance_of_one_that_is_filtered_out() {
    let scratch = Scratch::new();
    write(&scratch, "build/a.sass", &listing("_Z4tileILi96EEvv", SPILLING));
    save(&scratch, "build");
    write(&scratch, "build/b.sass", &listing("_Z4tileILi48EEvv", Code { spills: 2, ..SPILLING }));
    for arguments in ["build", "build -k tile<48>", "build/b.sass"] {
        assert_check(&scratch, arguments, 1, "that the baseline lacks");
    }
    assert_check(&scratch, "build -k tile<96>", 0, "Passed: 1 kernel");
    assert_check(&scratch, "build -k absent", 2, "no kernel matches");
    scratch.shell("cp -r build old; rm old/b.sass");
    let added = run(&scratch, "diff old build -k tile").1;
    assert!(added.contains("only in the new build") && !added.contains("guess"), "{added}");
    scratch.shell("rm build/a.sass");
    assert_check(&scratch, "build", 1, "only a guess");
    assert!(run(&scratch, "diff old build").1.contains("paired by a guess"));
    assert_eq!(scratch.kernels("diff old build")[0]["is_guess"], true);
}

#[test]
fn a_namesake_in_another_folder_lends_nothing() {
    let scratch = Scratch::new();
    write(&scratch, "build/Debug/k.sass", &listing("k", SPILLING));
    write(&scratch, "build/Release/k.sass", &listing("k", CLEAN));
    save(&scratch, "build");
    assert_check(&scratch, "build", 0, "Passed: 2 kernels");
    scratch.shell("cp -r build old; cp build/Debug/k.sass build/Release; cp -r build elsewhere");
    for arguments in ["build", "./build/Release", "build/Release/k.sass", "elsewhere", "elsewhere/Release"] {
        assert_check(&scratch, arguments, 1, "Release/k.sass");
    }
    assert_check(&scratch, "build/Debug", 0, "Passed");
    let diff = run(&scratch, "diff old build").1;
    assert!(diff.contains("build/Release/k.sass") && diff.contains("0→36 B"), "{diff}");
}

#[test]
fn a_baseline_from_cuobjdumps_text_cannot_decide_registers() {
    let scratch = Scratch::new();
    let without_registers = listing("k", Code { registers: 126, ..CLEAN }).replace("SHI_REGISTERS=126", "");
    write(&scratch, "k.sass", &without_registers);
    save(&scratch, "k.sass");
    assert_check(&scratch, "k.sass", 0, "Passed");
    write(&scratch, "k.sass", &listing("k", Code { registers: 146, spills: 0, moves: 8 }));
    assert_check(&scratch, "k.sass", 2, "the baseline does not give the register count");
}

#[test]
fn tritons_variants_pair_by_their_settings_and_are_picked_by_folder() {
    let scratch = Scratch::new();
    let fill = |cache: &str, letters: [&str; 4]| {
        for (warps, letter) in [2, 4, 8, 16].into_iter().zip(letters) {
            let folder = format!("{cache}/{}", letter.repeat(52));
            let settings = json!({"num_warps": warps, "shared": 0, "num_stages": 3, "hash": format!("{cache}{warps}")});
            write(&scratch, &format!("{folder}/k.json"), &settings.to_string());
            scratch.shell(&format!("cp {SAMPLES}/scale.cubin {folder}/k.cubin"));
        }
    };
    fill("a", ["B", "C", "D", "E"]);
    fill("b", ["Z", "Y", "X", "W"]);
    write(&scratch, "nvdisasm", &format!("#!/bin/sh\ncat {SAMPLES}/scale.sass\n"));
    scratch.shell("chmod +x nvdisasm");
    let pairs = crate::common::kernels(scratch.sasscope("diff a b").env("SASSCOPE_NVDISASM", scratch.path("nvdisasm")));
    let warps = |side: &Value| side["variant"].as_str().unwrap().split(' ').next().unwrap().to_owned();
    assert_eq!(pairs.len(), 4);
    assert!(pairs.iter().all(|pair| warps(&pair["old"]) == warps(&pair["new"]) && pair["is_guess"] == false));
    assert_eq!(Vec::from_iter(scratch.kernels("list a -k DDDDDD").iter().map(warps)), ["warps=8"]);
    assert_eq!(run(&scratch, "list a -k D").0, 2);
}

#[test]
fn a_triton_variant_is_held_to_the_one_with_its_settings() {
    let scratch = Scratch::new();
    let fill = |cache: &str, letters: [&str; 3], spills: [u32; 3]| {
        for ((warps, letter), spills) in [2, 4, 8].into_iter().zip(letters).zip(spills) {
            let folder = format!("{cache}/{}", letter.repeat(52));
            write(&scratch, &format!("{folder}/k.sass"), &listing("k", Code { spills, ..CLEAN }));
            let settings = json!({"num_warps": warps, "shared": 0, "num_stages": 3, "hash": format!("{cache}{warps}")});
            write(&scratch, &format!("{folder}/k.json"), &settings.to_string());
        }
    };
    fill("a", ["B", "C", "D"], [9, 4, 0]);
    save(&scratch, "a");
    fill("b", ["Z", "Y", "X"], [9, 4, 0]);
    assert_check(&scratch, "b", 0, "Passed: 3 kernels");
    fill("c", ["Z", "Y", "X"], [4, 9, 0]);
    assert_check(&scratch, "c", 1, "up from the baseline's 16");
}

#[test]
fn a_diff_keeps_marks_and_their_reasons_in_every_format() {
    let scratch = Scratch::new();
    let tagged = std::fs::read_to_string(format!("{SAMPLES}/sgemm_spills.sass")).unwrap();
    let (_attributes, code) = tagged.split_once(".text.sgemm:").unwrap();
    write(&scratch, "new.sass", &format!(".target sm_90\n.text.sgemm:{}", code.replace("(*\"SpillRefill\"*)", "")));
    scratch.shell(&format!("cp {SAMPLES}/sgemm_fits.sass old.sass"));
    for format in ["text", "markdown"] {
        let text = run(&scratch, &format!("diff old.sass new.sass --format {format}")).1;
        assert!(
            text.contains("~820 B") && text.contains("~788 B") && text.contains("~ spills of sgemm: Inferred"),
            "{text}"
        );
    }
    assert_eq!(scratch.kernels("diff old.sass new.sass")[0]["new"]["certainty"]["spills"], "inferred");
}

#[test]
fn a_maximum_does_not_pass_on_a_lower_bound() {
    let scratch = Scratch::new();
    write(&scratch, "k.sass", &listing("k", SPILLING).replace("MOV R2, 0x1 ", "CALL.ABS.NOINC `(far) "));
    let (status, text) = run(&scratch, "check k.sass --max-spill-bytes 36");
    assert!(status == 2 && text.contains("its callees may spill too"), "{text}");
    let (status, text) = run(&scratch, "check k.sass --max-spill-bytes 35");
    assert!(status == 1 && text.contains(">=36 spill bytes"), "{text}");
    assert!(run(&scratch, "report k.sass").1.contains(">= spills of k: Its callees may spill too"));
    assert_eq!(scratch.kernels("report k.sass")[0]["certainty"]["spills"], "at_least");
    save(&scratch, "k.sass");
    assert_check(&scratch, "k.sass", 0, "Passed");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn real_builds_are_paired_and_gated() {
    let scratch = Scratch::new();
    let nvcc = |flags: &str| scratch.shell(&format!("nvcc -cubin {CASES}/{flags}"));
    nvcc("diff_constant.cu -arch=sm_80 -DK=1.1 -o a.cubin");
    nvcc("diff_constant.cu -arch=sm_80 -DK=2.7 -o b.cubin");
    assert!(run(&scratch, "diff a.cubin b.cubin").1.contains("constants changed"));

    nvcc("tile.cu -arch=sm_90 -DFIRST=96 -o k.cubin");
    save(&scratch, "k.cubin");
    nvcc("tile.cu -arch=sm_90 -DFIRST=96 -DSECOND=48 -o k.cubin");
    assert_check(&scratch, "k.cubin -k tile<48>", 1, "that the baseline lacks");

    nvcc(&format!("rdc_kernel.cu {CASES}/rdc_callee.cu -arch=sm_90 -rdc=true -dlink -maxrregcount=64 -o k.cubin"));
    let (status, text) = run(&scratch, "check k.cubin -k ^step --max-spill-bytes 0");
    assert!(status == 1 && text.contains("540 stored, 544 loaded"), "{text}");

    nvcc("dynamic_shared.cu -arch=sm_90 -o k.cubin");
    let report = run(&scratch, "report k.cubin").1;
    assert!(report.contains("<=100%") && report.contains("holds up to 28160 B"), "{report}");
    assert!(run(&scratch, "check k.cubin --min-occupancy 50").1.contains("Give --dynamic-shared"));
}

#[test]
fn a_variant_that_inductor_passed_over_is_marked() {
    let scratch = Scratch::new();
    for (warps, folder, source) in [(2, "LOSER", "cab1"), (4, "WINNER", "cab1"), (8, "UNTUNED", "cab2")] {
        let stem = format!("cache/triton/0/{folder}/k");
        write(&scratch, &format!("{stem}.sass"), &listing("k", CLEAN));
        write(&scratch, &format!("{stem}.json"), &json!({"num_warps": warps, "shared": 0}).to_string());
        write(&scratch, &format!("{stem}.ttgir"), &format!("#loc = loc(\"/moved/ab/{source}.py\":18:0)\n"));
    }
    write(&scratch, "cache/ab/1.best_config", r#"{"num_warps": 4, "triton_cache_hash": "WINNER"}"#);
    let kernels = scratch.kernels("report cache");
    let lost = kernels.iter().filter(|kernel| kernel["lost_autotuning"] == true);
    assert_eq!(Vec::from_iter(lost.map(|kernel| &kernel["path"])), ["cache/triton/0/LOSER/k.sass"]);
}
