//! What reviewers, editors and CI jobs read.

use crate::common::Scratch;

/// `old/` and `new/` start empty. The samples are beside them.
fn samples() -> Scratch {
    let scratch = Scratch::new();
    scratch.shell(&format!("cp -rp {}/samples/. .; mkdir old new", env!("CARGO_MANIFEST_DIR")));
    scratch
}

fn run(scratch: &Scratch, arguments: &str) -> (i32, String) {
    let output = scratch.sasscope(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

/// A kernel of `adds` instructions that are all `operation`.
fn listing(name: &str, operation: &str, adds: usize) -> String {
    let body = String::from_iter((0..adds).map(|row| format!("/*{:04x}*/ {operation} R0, R0, R2 ;\n", row * 16)));
    format!("code for sm_90\nFunction : {name}\n{body}/*{:04x}*/ EXIT ;\n..........\n", adds * 16)
}

#[test]
fn a_summary_has_regressions_first_and_counts_trivial_changes() {
    let scratch = samples();
    scratch.shell("cp sgemm_fits.sass old/z.sass; cp sgemm_spills.sass new/z.sass; cp early_load.sass new/a.sass");
    std::fs::write(scratch.path("old/b.sass"), listing("small", "FADD", 4)).unwrap();
    std::fs::write(scratch.path("new/b.sass"), listing("small", "FMUL", 4)).unwrap();
    for format in ["text", "markdown"] {
        let (status, text) = run(&scratch, &format!("diff old new --summary --format {format}"));
        assert!(status == 0 && text.find("mixed").unwrap() < text.find("added").unwrap(), "{text}");
        assert!(text.contains("spills 0→624 B") && text.contains("1 kernel changed trivially"), "{text}");
        assert!(!text.contains("small") && !text.contains("@@"), "{text}");
    }
    assert!(run(&scratch, "diff old new --summary --all").1.contains("trivial small"));
    assert_eq!(run(&scratch, "diff old new --summary --format json").0, 2);
}

#[test]
fn another_cache_policy_is_not_trivial() {
    let scratch = samples();
    scratch.shell("sed 's/LDG.E.CONSTANT/LDG.E.STRONG.GPU/' sgemm_fits.sass > new.sass");
    assert!(run(&scratch, "diff sgemm_fits.sass new.sass --summary").1.starts_with("changed sgemm"));
    let text = run(&scratch, "diff sgemm_fits.sass new.sass").1;
    assert!(text.contains("accesses: LDG.E.CONSTANT -") && text.contains("LDG.E.STRONG.GPU +"), "{text}");
}

#[test]
fn a_diff_says_why_it_has_no_owners() {
    let scratch = samples();
    let says = || run(&scratch, "diff sgemm_fits.sass sgemm_spills.sass").1.contains("no owners: a source is missing");
    scratch.shell("touch *.sass");
    assert!(!says());
    scratch.shell("rm sgemm.cu");
    assert!(says());
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    let scratch = samples();
    for (side, adds) in [("old", 2), ("new", 12)] {
        let kernels = String::from_iter((0..900).map(|number| listing(&format!("kernel_{number}"), "FADD", adds)));
        std::fs::write(scratch.path(&format!("{side}/k.sass")), kernels).unwrap();
    }
    for flags in ["", " --ascii", " --summary"] {
        let text = run(&scratch, &format!("diff old new --format markdown{flags}")).1;
        let left_out = 900 - text.lines().filter(|line| line.starts_with("| changed")).count();
        assert!(text.chars().count() <= 65_536 && left_out < 900, "{flags}");
        assert_eq!(text.contains(&format!("to fit a comment: {left_out} kernels")), left_out > 0, "{flags}");
        assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    }
    assert_eq!(run(&scratch, "diff old new --format markdown --all").1.matches("<details>").count(), 900);
}

#[test]
fn the_exit_code_tells_whether_code_differs() {
    let scratch = samples();
    scratch.shell("cat sgemm_fits.sass early_load.sass > both.sass");
    for (new, status) in [("sgemm_fits", 0), ("sgemm_spills", 1), ("both", 1), ("missing", 2)] {
        assert_eq!(run(&scratch, &format!("diff sgemm_fits.sass {new}.sass --exit-code")).0, status, "{new}");
    }
    assert_eq!(run(&scratch, "diff both.sass sgemm_fits.sass --exit-code").0, 1);
}

#[test]
fn main_files_with_different_names_are_paired_and_edited_lines_lead() {
    let scratch = samples();
    scratch.shell(
        "sed '33s,$, // tuned,' sgemm.cu > tuned.cu; sed 's/sgemm\\.cu/tuned.cu/g' sgemm_spills.sass > tuned.sass",
    );
    let lines = |new: &str| scratch.kernels(&format!("diff sgemm_fits.sass {new}"))[0]["lines"].to_string();
    assert_eq!(lines("tuned.sass").replace("tuned.cu", "sgemm.cu"), lines("sgemm_spills.sass"));
    let text = run(&scratch, "diff sgemm_fits.sass tuned.sass").1;
    let first = text.lines().find(|line| line.starts_with("tuned.cu:"));
    assert_eq!(first, Some("tuned.cu:33  peak 79→50  edited"), "{text}");
    scratch.shell("sed -i '12s,$, // tuned,' tuned.cu; touch tuned.sass");
    let text = run(&scratch, "diff sgemm_fits.sass tuned.sass --format markdown").1;
    assert!(text.contains("```text\n@@ tuned.cu:12 in the main loop\n"), "{text}");
}

#[test]
fn lines_name_a_file_that_can_be_opened() {
    let scratch = samples();
    let (status, text) = run(&scratch, "check sgemm_spills.sass --max-spill-bytes 0 --format lines");
    assert!(status == 1 && text.lines().count() == 1, "{text}");
    assert!(text.starts_with("sgemm.cu:12: error: sgemm (sm_90): 820 spill bytes"), "{text}");
    assert_eq!(run(&scratch, "check sgemm_fits.sass --max-spill-bytes 0 --format lines"), (0, String::new()));
    scratch.shell("grep -v '//## File' sgemm_spills.sass > bare.sass");
    for (input, start) in [("sgemm_spills.sass", "sgemm.cu:"), ("bare.sass", "bare.sass:1:")] {
        let (status, text) = run(&scratch, &format!("explain {input} --format lines"));
        assert!(status == 0 && !text.is_empty());
        assert!(text.lines().all(|line| line.starts_with(start) && line.contains(": warning: sgemm")), "{text}");
    }
    let text = run(&scratch, "check bare.sass --max-spill-bytes 0 --format lines").1;
    assert!(text.starts_with("bare.sass:1: error: ") && text.contains("-lineinfo"), "{text}");
}
