//! `--sort`, for `list` and `report`.

use crate::common::Scratch;
use crate::identity::{Code, listing, write};

/// An order that no figure gives.
const INPUTS: &str = "mixed_local.sass scale.sass sgemm_fits.sass warp_roles.sass early_load.sass sgemm_spills.sass";

/// Checks the order of the samples in JSON and in text.
#[track_caller]
fn assert_order(command: &str, expected: &str) {
    let scratch = Scratch::new();
    scratch.shell(concat!("cp '", env!("CARGO_MANIFEST_DIR"), "'/samples/*.sass ."));
    let arguments = format!("{command} {INPUTS}");

    let kernels = scratch.kernels(&arguments);
    let paths = kernels.iter().map(|kernel| kernel["path"].as_str().unwrap());
    assert_eq!(Vec::from_iter(paths).join(" ").replace(".sass", ""), expected);

    let text = String::from_utf8(scratch.sasscope(&arguments).output().unwrap().stdout).unwrap();
    let rows = text.lines().skip(1).take(kernels.len());
    let names = Vec::from_iter(rows.map(|row| row.split_whitespace().next().unwrap()));
    assert_eq!(names, Vec::from_iter(kernels.iter().map(|kernel| kernel["name"].as_str().unwrap())));
}

#[test]
fn unsorted_kernels_keep_the_order_of_the_input() {
    assert_order("list", &INPUTS.replace(".sass", ""));
    assert_order("report", &INPUTS.replace(".sass", ""));
}

#[test]
fn list_puts_the_highest_first_and_keeps_ties_in_order() {
    assert_order("list --sort registers", "warp_roles sgemm_fits early_load sgemm_spills mixed_local scale");
    assert_order("list --sort stack", "mixed_local sgemm_spills scale sgemm_fits warp_roles early_load");
    assert_order("list --sort instructions", "sgemm_spills sgemm_fits mixed_local warp_roles early_load scale");
    assert_order("list --sort spills", "sgemm_spills mixed_local scale sgemm_fits warp_roles early_load");
}

#[test]
fn report_puts_the_highest_first_and_keeps_ties_in_order() {
    assert_order("report --sort registers", "warp_roles sgemm_fits early_load sgemm_spills mixed_local scale");
    assert_order("report --sort peak", "sgemm_fits early_load sgemm_spills mixed_local warp_roles scale");
    assert_order("report --sort spills", "sgemm_spills mixed_local scale sgemm_fits warp_roles early_load");
}

#[test]
fn spills_to_shared_memory_count_in_the_order() {
    let scratch = Scratch::new();
    let spilling = |name, spills| listing(name, Code { registers: 32, spills, moves: 1 });
    write(&scratch, "k.sass", &(spilling("local", 2) + &spilling("shared", 3).replace("STL", "STS")));
    assert_eq!(scratch.kernels("report k.sass --sort spills")[0]["name"], "shared");
}
