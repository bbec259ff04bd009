//! `--profile`, on the recorded profile of a sample.

use crate::common::Scratch;
use serde_json::json;

/// The sums of the columns of `sgemm_spills.profile.csv`; the last over its STL and LDL rows.
const SAMPLES: u64 = 1_211_979;
const EXECUTED: u64 = 3_789_627_392;
const SPILLS_EXECUTED: u64 = 637_812_736;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    scratch.shell(&format!("cp {samples}/*.sass .; cp {samples}/sgemm_spills.profile.csv run.csv"));
    scratch
}

fn refusal(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.sasscope(arguments).env("SASSCOPE_NCU", "./ncu").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_profile_gives_the_same_totals_over_its_build_alone_and_in_the_demo() {
    let scratch = scratch();
    for input in ["sgemm_spills.sass scale.sass --profile run.csv", "--profile run.csv", "run.csv", "--demo"] {
        let kernel = scratch.kernels(&format!("dump {input}")).remove(0);
        let rows = kernel["instructions"].as_array().unwrap();
        let spills = rows.iter().filter(|row| row["memory"] == "spill").map(|row| row["executed"].as_u64().unwrap());
        assert_eq!(spills.sum::<u64>(), SPILLS_EXECUTED, "{input}");
        let totals = &kernel["profile"];
        assert_eq!(
            (&totals["samples"], &totals["executed"], &totals["spill_executed"]),
            (&json!(SAMPLES), &json!(EXECUTED), &json!(SPILLS_EXECUTED))
        );
    }
}

#[test]
fn explain_leads_with_the_measured_cost_of_spills() {
    let kernel = scratch().kernels("explain sgemm_spills.sass --profile run.csv").remove(0);
    let share = format!("Spills are {:.1}% of executed instructions", 100.0 * SPILLS_EXECUTED as f64 / EXECUTED as f64);
    assert!(kernel["findings"][0]["headline"].as_str().unwrap().starts_with(&share), "{}", kernel["findings"][0]);
}

#[test]
fn a_profile_of_something_else_is_refused() {
    let scratch = scratch();
    assert!(
        refusal(&scratch, "report sgemm_fits.sass --profile run.csv")
            .contains("run.csv: it is a profile of another build")
    );
    assert!(refusal(&scratch, "report scale.sass --profile run.csv").contains("none of these kernels"));
    assert!(refusal(&scratch, "report scale.sass --profile scale.cu").contains("ncu --section SourceCounters"));
    assert!(refusal(&scratch, "report scale.sass --profile absent.csv").contains("absent.csv: no such file"));
}

#[test]
fn a_report_is_read_through_ncu() {
    let scratch = scratch();
    scratch.shell("printf 'NVR\\0' > run.ncu-rep");
    assert!(refusal(&scratch, "report sgemm_spills.sass --profile run.ncu-rep").contains("--page source --csv"));
    // The first has a configuration file that leaves out the samples, and the second predates such files.
    let configured = r#"case "$*" in *"--config-file off"*) cat run.csv;; *) head -2 run.csv;; esac"#;
    let old = r#"case "$*" in *--config-file*) exit 1;; *) cat run.csv;; esac"#;
    for (body, input) in [(configured, "sgemm_spills.sass --profile run.ncu-rep"), (old, "run.ncu-rep")] {
        let script = format!("#!/bin/sh\ntest \"$1\" = --import && test -f \"$2\" && {body}\n");
        std::fs::write(scratch.path("script"), script).unwrap();
        scratch.shell("install script ncu");
        let kernels = crate::common::kernels(scratch.sasscope(&format!("report {input}")).env("SASSCOPE_NCU", "./ncu"));
        assert_eq!(kernels[0]["profile"]["samples"], SAMPLES);
    }
}
