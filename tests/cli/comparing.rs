//! `diff` and `check`, and the formats for pull requests and spreadsheets.

use crate::common::Scratch;
use serde_json::json;

/// A scratch folder with `fits.sass`, `spills.sass` and `early.sass`.
fn builds() -> Scratch {
    let scratch = Scratch::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    scratch.shell(&format!("cp {samples}/sgemm_fits.sass fits.sass; cp {samples}/sgemm_spills.sass spills.sass; cp {samples}/early_load.sass early.sass"));
    scratch
}

/// The exit status, and standard output followed by standard error.
fn run(scratch: &Scratch, arguments: &str) -> (i32, String) {
    let output = scratch.sasscope(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn diff_gives_a_verdict_and_both_reports() {
    let scratch = builds();
    let (status, text) = run(&scratch, "diff fits.sass spills.sass");
    assert!(status == 0 && text.contains("regs 126→80 ✓  spills 0→820 B ✗  blocks/SM 2→3 ✓"), "{text}");
    let kernel = scratch.kernels("diff fits.sass spills.sass").remove(0);
    assert_eq!((&kernel["old"]["registers"], &kernel["new"]["registers"]), (&json!(126), &json!(80)));
    assert!(kernel["changed_instructions"].as_u64().unwrap() > 200);
    assert_eq!(run(&scratch, "diff fits.sass fits.sass").1, "sgemm (sm_90) is unchanged.\n");
}

#[test]
fn diff_shows_kernels_that_came_and_went() {
    let scratch = builds();
    scratch.shell("cat fits.sass early.sass > both.sass");
    let kernels = scratch.kernels("diff both.sass fits.sass");
    assert_eq!(
        (&kernels[0]["changed_instructions"], &kernels[1]["name"], &kernels[1]["new"]),
        (&json!(0), &json!("relax"), &json!(null))
    );
}

#[test]
fn check_passes_at_a_budget_and_fails_just_past_it() {
    let scratch = builds();
    for (passes, fails) in [
        ("--max-registers 80", "--max-registers 79"),
        ("--max-spill-bytes 820", "--max-spill-bytes 819"),
        ("--min-occupancy 37.5", "--min-occupancy 38"),
    ] {
        assert_eq!(run(&scratch, &format!("check spills.sass {passes}")).0, 0, "{passes}");
        let (status, text) = run(&scratch, &format!("check spills.sass {fails}"));
        assert!(status == 1 && text.contains("FAIL sgemm") && text.contains("sgemm.cu:12"), "{fails}: {text}");
    }
}

#[test]
fn check_never_passes_on_what_it_cannot_tell() {
    let scratch = builds();
    scratch.shell("printf '/*0000*/ MOV R4, RZ ;\\n/*0010*/ EXIT ;\\n' > bare.sass; printf '[[kernel]]\\nmatch = \"renamed\"\\nmax_registers = 9\\n' > stale.toml");
    for (arguments, words) in [
        ("fits.sass", "nothing to check"),
        ("fits.sass --max-registers 255 --kernel absent", "absent"),
        ("fits.sass missing.cubin --max-registers 255", "missing.cubin"),
        ("bare.sass --max-registers 255", "register count"),
        ("early.sass --min-occupancy 1", "--block-size"),
        ("fits.sass --budgets stale.toml", "\"renamed\" matches no kernel"),
        ("fits.sass --baseline fits.sass", "not a report"),
    ] {
        let (status, text) = run(&scratch, &format!("check {arguments}"));
        assert!(status == 2 && text.contains(words) && !text.contains("Passed"), "{arguments}: {text}");
    }
}

#[test]
fn a_budgets_file_overrides_the_flags_per_kernel() {
    let scratch = builds();
    let budgets = "\u{feff}version = 1\r\n[[kernel]]\r\nmatch = 'sgemm'\r\nmax_spill_bytes = 900\r\n\
        [[kernel]]\r\nmatch = 'relax'\r\nblock_size = 128\r\nmin_occupancy = 50\r\n";
    std::fs::write(scratch.path("budgets.toml"), budgets).unwrap();
    let (status, text) = run(&scratch, "check spills.sass early.sass --max-spill-bytes 0 --budgets budgets.toml");
    assert!(status == 1 && text.contains("FAIL relax") && !text.contains("FAIL sgemm"), "{text}");
    std::fs::write(scratch.path("budgets.toml"), "[[kernel]]\nmatch = 'sgemm'\nmax_regs = 9\n").unwrap();
    assert!(
        run(&scratch, "check spills.sass --budgets budgets.toml")
            .1
            .contains("budgets.toml: line 3: unknown field `max_regs`")
    );
}

#[test]
fn a_baseline_lets_old_spills_stand_and_fails_on_new_ones_or_lost_occupancy() {
    let scratch = builds();
    for name in ["fits", "spills"] {
        std::fs::write(
            scratch.path(&format!("{name}.json")),
            run(&scratch, &format!("report {name}.sass --format json")).1,
        )
        .unwrap();
    }
    assert_eq!(run(&scratch, "check spills.sass --baseline spills.json").0, 0);
    let (status, text) = run(&scratch, "check spills.sass --baseline fits.json");
    assert!(status == 1 && text.contains("820 spill bytes"), "{text}");
    let (status, text) = run(&scratch, "check fits.sass --baseline spills.json");
    assert!(status == 1 && text.contains("16 warps per SM") && text.contains("baseline's 24"), "{text}");
    assert_eq!(run(&scratch, "check early.sass --baseline fits.json").0, 2);
}

/// Every later release must open this, so it is never edited.
#[test]
fn a_schema_1_baseline_opens() {
    let scratch = builds();
    let report = r#"{"schema": 1, "kernels": [{"name": "sgemm", "demangled": "sgemm", "arch": "sm_90", "registers": 80,
        "spills": {"store_bytes": 440, "load_bytes": 379, "shared_store_bytes": 0, "shared_load_bytes": 0, "exact": true},
        "occupancy": {"block_size": 256, "blocks_per_sm": 3}}]}"#;
    std::fs::write(scratch.path("old.json"), report).unwrap();
    assert!(run(&scratch, "check spills.sass --baseline old.json").1.contains("up from the baseline's 819"));
}

#[test]
fn markdown_and_csv_keep_a_hostile_name_as_text() {
    let scratch = builds();
    scratch.shell("printf 'code for sm_90\\nFunction : =cmd|<b>,\"x\"\\n/*0000*/ EXIT ;\\n' > odd.sass");
    let commands = [
        "report spills.sass odd.sass --format csv",
        "report spills.sass odd.sass --format markdown",
        "check spills.sass --max-spill-bytes 0 --format markdown",
        "diff fits.sass spills.sass --format markdown",
    ];
    insta::assert_snapshot!(commands.map(|command| run(&scratch, command).1).join("\n"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_cubin_and_its_text_are_unchanged() {
    let scratch = Scratch::new();
    for build in [
        "control.cu -arch=sm_90",
        "control.cu -arch=sm_86 -rdc=true",
        "divide.cu -arch=sm_120 -DSIZE=6 -maxrregcount=64",
    ] {
        scratch.shell(&format!("nvcc -cubin -lineinfo {build} -o k.cubin; cuobjdump -sass k.cubin > k.sass"));
        for kernel in scratch.kernels("diff k.cubin k.sass") {
            assert_eq!(
                (&kernel["changed_instructions"], &kernel["renamed_instructions"]),
                (&json!(0), &json!(0)),
                "{build}"
            );
        }
        assert!(run(&scratch, "diff k.cubin k.sass").1.ends_with(" kernels are unchanged.\n"));
    }
}

#[test]
fn a_budget_that_guards_nothing_is_never_silent() {
    let scratch = builds();
    let check = |budgets: &str, flags: &str| {
        std::fs::write(scratch.path("budgets.toml"), budgets).unwrap();
        run(&scratch, &format!("check --demo --max-spill-bytes 9999 --budgets budgets.toml {flags}"))
    };
    assert_eq!(check("[[kernel]]\nmatch = '^project<'\nmax_spill_bytes = 0", "--arch sm_90").0, 1);
    assert_eq!(check("[[kernel]]\nmatch = 'gone'", "--arch sm_90").0, 2);
    assert_eq!(check("[[kernel]]\nmatch = 'gone'\narch = 'sm_80'", "--arch sm_90").0, 0);
    let (status, text) = check("[[kernel]]\nmatch = 'gone'", "--kernel sgemm --block-size 512");
    assert!(status == 0 && text.contains("matches no kernel") && text.contains("at most 256 threads"), "{text}");
}

#[test]
fn a_whole_version_1_budgets_file_opens() {
    let scratch = builds();
    let budgets = "version = 1\n[[kernel]]\nmatch = 'sgemm'\narch = 'sm_90'\nmax_registers = 79\nmax_spill_bytes = 819\n\
        min_occupancy = 12.5\nblock_size = 128\ndynamic_shared = 200000\n";
    std::fs::write(scratch.path("budgets.toml"), budgets).unwrap();
    let (status, text) = run(&scratch, "check spills.sass --budgets budgets.toml");
    let failures = ["budget of 79", "budget of 819", "1 x 128 threads", "budget of 12.5%"];
    assert!(status == 1 && failures.iter().all(|failure| text.contains(failure)), "{text}");
}

#[test]
fn diff_names_what_changed_unless_a_source_is_newer_than_its_build() {
    let scratch = builds();
    let change = "(spilled 0→4)";
    for format in ["text", "markdown"] {
        let text = run(&scratch, &format!("diff fits.sass spills.sass --format {format}")).1;
        assert!(
            text.contains("owners at the peak (inferred)") && text.contains(change) && !text.contains("acc 64"),
            "{text}"
        );
    }
    let owners = &scratch.kernels("diff fits.sass spills.sass")[0]["owners"];
    let total = |side: &str| owners.as_array().unwrap().iter().map(|it| it["registers"][side].as_i64().unwrap()).sum();
    let [old, new]: [i64; 2] = [total("old"), total("new")];
    let kernel = scratch.kernels("diff fits.sass spills.sass").remove(0);
    let peak = |side: &str| kernel[side]["peak"]["live"].as_i64().unwrap();
    assert_eq!(new - old, peak("new") - peak("old"));

    scratch.shell("touch -t 200001010000 fits.sass");
    let text = run(&scratch, "diff fits.sass spills.sass").1;
    assert!(!text.contains("owners at") && text.contains("no owners: "), "{text}");
    assert_eq!(scratch.kernels("diff fits.sass spills.sass")[0]["owners"], json!(null));
}

#[test]
fn a_failure_names_who_spilled_and_who_holds_the_registers() {
    let scratch = builds();
    let arguments = "check spills.sass --max-registers 64 --max-spill-bytes 0";
    let text = run(&scratch, arguments).1;
    assert!(text.contains("owners (inferred): acc (64 live)"), "{text}");
    let document: serde_json::Value =
        serde_json::from_str(&run(&scratch, &format!("{arguments} --format json")).1).unwrap();
    assert_eq!(document["kernels"][0]["failures"][1]["owners"][0]["names"], json!(["acc"]));

    scratch.shell("touch -t 200001010000 spills.sass");
    let text = run(&scratch, arguments).1;
    assert!(!text.contains("owners") && text.contains("sgemm.cu:12"), "{text}");
}
