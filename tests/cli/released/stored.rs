//! The files that users keep. The unit tests of the configuration and of keymaps read every setting of the same files.

use super::{Project, Run};
use crate::common::terminal::Terminal;

/// For each kernel, its broken budgets with their limits.
fn broken_limits(run: &Run) -> Vec<String> {
    let describe = |failure: &serde_json::Value| {
        format!("{} {}", failure["budget"].as_str().unwrap(), failure["limit"].as_f64().unwrap())
    };
    let document = run.json();
    let kernels = document["kernels"].as_array().unwrap().iter();
    kernels
        .map(|kernel| Vec::from_iter(kernel["failures"].as_array().unwrap().iter().map(describe)).join(", "))
        .collect()
}

#[test]
fn a_baseline_passes_its_own_build_and_guards_every_kernel() {
    let project = Project::new();
    let inputs = "sgemm_fits.sass sgemm_spills.sass early_load.sass divide.sass triton";
    let check = format!("check {inputs} --baseline baseline.json --format json");
    let run = project.run(&check);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));

    let crowded = project.run(&format!("{check} --block-size 256 --dynamic-shared 200000"));
    let stored_warps = [16, 24, 16, 32, 32, 16];
    assert_eq!(broken_limits(&crowded), stored_warps.map(|warps| format!("baseline_occupancy {warps}")));

    project.0.shell("cp sgemm_spills.sass sgemm_fits.sass");
    let spilling = project.run(&check);
    assert_eq!(spilling.status, 1);
    assert_eq!(broken_limits(&spilling), ["baseline_spills 0", "", "", "", "", ""]);
}

#[test]
fn every_key_of_a_budgets_file_takes_effect() {
    let run = Project::new().run("check sgemm_spills.sass early_load.sass --budgets budgets.toml --format json");
    assert_eq!(run.status, 1);
    assert_eq!(broken_limits(&run), ["max_registers 72, max_spill_bytes 100", "max_registers 64, min_occupancy 12.5"]);
}

#[test]
fn the_explorer_starts_with_a_stored_configuration_and_keymap() {
    let install = r#"mkdir "$XDG_CONFIG_HOME/sasscope"; cp tests/released/*.toml "$XDG_CONFIG_HOME/sasscope""#;
    let mut terminal = Terminal::run(&format!("{install}; exec \"$SASSCOPE\" samples/scale.sass"));
    terminal.wait_for("0x0000").wait_for("live R0");
    assert!(terminal.press("Z").finish().success());
    assert!(terminal.written.is_ascii());
}
