//! Damaged and hostile input, through the real program.

use crate::common::Scratch;
use std::process::{Command, Stdio};

/// Sets the window's title, rings the bell, and starts a sequence with the one-character introducer.
const ESCAPES: &str = "\x1b]0;x\x07\u{9b}2J";
const SPILLS: &str = include_str!("../../samples/sgemm_spills.sass");

fn scratch_with(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.shell(concat!("cp ", env!("CARGO_MANIFEST_DIR"), "/samples/sgemm_spills.* ."));
    files.iter().for_each(|(name, text)| std::fs::write(scratch.path(name), text).unwrap());
    scratch
}

/// The exit status, and standard output followed by standard error.
fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn check_does_not_pass_a_listing_that_lacks_instructions() {
    let (spill, exit) = (SPILLS.find(" STL").unwrap(), SPILLS.rfind("EXIT ;\n").unwrap());
    let without_spills = Vec::from_iter(SPILLS.lines().filter(|line| !line.contains("SpillRefill"))).join("\n");
    for (listing, words) in [
        (SPILLS.replacen(" STL", " [ stl", 1), "cannot read this as an instruction"),
        (SPILLS[..spill].to_owned(), "before the kernel's end"),
        (SPILLS[..exit + 7].to_owned(), "it stops before the end of sgemm"),
        (without_spills, "instructions are missing"),
        (format!("{SPILLS}{}", "x".repeat(2 << 20)), "longer than 1 MiB"),
    ] {
        let scratch = scratch_with(&[("k.sass", &listing)]);
        assert_eq!(run(&mut scratch.sasscope("report k.sass")).0, 0, "{words}");
        for budget in ["k.sass --max-spill-bytes 9999", ". --max-registers 255 --kernel sgemm"] {
            _ = std::fs::remove_file(scratch.path("sgemm_spills.cubin"));
            let (status, text) = run(&mut scratch.sasscope(&format!("check {budget}")));
            assert!(status == 2 && text.contains(words) && !text.contains("Passed"), "{budget}: {text}");
        }
    }
}

#[test]
fn check_does_not_take_a_bound_or_an_inference_for_a_figure() {
    let code = &SPILLS[..SPILLS.find("//--------------------- .nv.shared").unwrap()];
    let untagged = SPILLS[SPILLS.find(" .section .text").unwrap()..].replace("(*\"SpillRefill\"*)", "");
    let array = "code for sm_90\nFunction : k\n/*0000*/ STL [R4], R5 ;\n/*0010*/ EXIT ;";
    let scratch = scratch_with(&[("code.sass", code), ("untagged.sass", &untagged), ("array.sass", array)]);
    let report = run(&mut scratch.sasscope("report sgemm_spills.sass --format json")).1;
    std::fs::write(scratch.path("base.json"), report).unwrap();
    let (status, text) = run(&mut scratch.sasscope("check code.sass --baseline base.json"));
    assert!(status == 2 && text.contains("does not give the shared memory size"), "{text}");
    assert_eq!(run(&mut scratch.sasscope("check untagged.sass --max-spill-bytes 0")).0, 1);
    let (status, text) = run(&mut scratch.sasscope("check array.sass --max-spill-bytes 0"));
    assert!(status == 0 && text.contains("the spills of 1 kernel are inferred"), "{text}");
}

#[test]
fn no_escape_code_is_printed() {
    let (name, source) = (format!("k{ESCAPES}.sass"), format!("sgemm{ESCAPES}.cu"));
    let listing = SPILLS.replace("sgemm.cu", &source).replace(".sgemm", &format!(".sgemm{ESCAPES}"));
    let spelled = r"\u001b]0;x\u0007\u009b2J";
    let profile =
        include_str!("../../samples/sgemm_spills.profile.csv").replacen("sgemm", &format!("other{ESCAPES}"), 1);
    let scratch = scratch_with(&[
        (&name, &format!("{listing}\n/*0000*/ FADD R0, [{ESCAPES}")),
        ("sgemm.cu", &format!("a = b; // {ESCAPES}\n").repeat(50)),
        ("sgemm_spills.json", &format!(r#"{{"num_warps": 4, "shared": 0, "hash": "{spelled}"}}"#)),
        ("key.toml", &format!("\"{spelled}\" = 1")),
        ("keys.toml", &format!("[listing]\n\"{spelled}\" = \"down\"\nx = \"{spelled}\"")),
        ("unmatched.toml", &format!("[[kernel]]\nmatch = \"{spelled}\"")),
        ("regex.toml", &format!("[[kernel]]\nmatch = \"({spelled}\"")),
        ("base.json", &format!(r#"{{"schema": "{spelled}"}}"#)),
        ("profile.csv", &profile),
    ]);
    let formats = |command: &str, formats: &str| {
        Vec::from_iter(formats.split(' ').map(|format| format!("{command} --format {format}")))
    };
    let commands = [
        formats("list .", "text json"),
        formats(&format!("report {name}"), "text json markdown csv"),
        formats(&format!("dump {name}"), "text json"),
        formats(&format!("explain {name} sgemm_spills.sass"), "text json"),
        formats(&format!("diff {name} sgemm_spills.sass"), "text json markdown"),
        formats(&format!("check {name} --max-registers 1"), "text json markdown"),
        ["key", "unmatched", "regex"].map(|file| format!("check {name} --budgets {file}.toml")).into(),
        ["key", "keys"].map(|file| format!("--demo --keymap {file}.toml")).into(),
        vec![format!("check {name} --baseline base.json"), format!("report {name} --profile profile.csv")],
        vec![format!("report --{name}"), format!("report . -k ({name}"), format!("gone{name}")],
    ];
    for command in commands.concat() {
        // As on a terminal, where nothing is stripped on the way out.
        let (_, text) = run(scratch.sasscope(&command).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
        let has_escapes = text.contains("\x1b]") || text.contains(['\x07', '\u{9b}']);
        assert!(!text.is_empty() && !has_escapes, "{command:?}: {text:?}");
    }
    assert_eq!(scratch.kernels(&format!("list {name}"))[0]["path"], name);
}

#[test]
fn calls_nest_to_any_depth_and_past_a_limit_are_approximate() {
    let call = |depth: usize| format!("CALL.REL.NOINC `($k$f{depth}) ;\nRET.REL.NODEC R20 `(k) ;\n$k$f{depth}:\n");
    for (functions, caveats) in [(2048, 0), (2049, 1)] {
        let calls = String::from_iter((1..functions).map(call)).replacen("RET.REL.NODEC R20 `(k)", "EXIT", 1);
        let listing = format!("code for sm_90\nFunction : k\n{calls}RET.REL.NODEC R20 `(k) ;\n");
        let approximate = scratch_with(&[("k.sass", &listing)]).kernels("report k.sass")[0]["approximate"].to_string();
        assert_eq!(approximate.matches("over the limit of 2048 functions").count(), caveats, "{approximate}");
    }
}

#[test]
fn a_pipe_with_no_path_is_told_of_the_dash() {
    let scratch = Scratch::new();
    for command in ["", "report", "--kernel k"] {
        let (status, text) = run(scratch.sasscope(command).stdin(Stdio::piped()));
        assert!(status == 2 && text.contains("give `-` as the path"), "{command}: {text}");
        assert!(!run(scratch.sasscope(command).stdin(Stdio::null())).1.contains("give `-`"));
    }
}

#[test]
fn nowhere_to_put_a_temporary_file_is_not_blamed_on_nvdisasm() {
    let scratch = scratch_with(&[]);
    let mut command = scratch.sasscope("report sgemm_spills.cubin");
    let (status, text) = run(command.env("SASSCOPE_NVDISASM", "true").env("TMPDIR", scratch.path("gone")));
    assert!(status == 2 && text.contains("Point TMPDIR at a writable folder"), "{text}");
}
