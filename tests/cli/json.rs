//! docs/json.md is the promise to scripts, so it must name every field that the commands print.

use crate::common::Scratch;
use serde_json::Value;
use std::collections::BTreeSet;

/// Their keys are data.
const MAPS: [&str; 2] = ["mix", "opcodes"];

fn collect_fields(value: &Value, fields: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_fields(item, fields)),
        Value::Object(object) => {
            fields.extend(object.keys().cloned());
            let nested = object.iter().filter(|(key, _)| !MAPS.contains(&key.as_str()));
            nested.for_each(|(_, value)| collect_fields(value, fields));
        }
        _ => {}
    }
}

fn assert_documented(commands: &[&str]) {
    let (scratch, mut fields) = (Scratch::new(), BTreeSet::new());
    scratch.shell(&format!("cp {}/samples/*.sass .", env!("CARGO_MANIFEST_DIR")));
    for command in commands {
        let output = scratch.sasscope(&format!("{command} --format json")).output().unwrap();
        collect_fields(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["kernels"], &mut fields);
    }
    assert!(fields.contains("registers"));
    fields.retain(|field| !include_str!("../../docs/json.md").contains(&format!("`{field}`")));
    assert!(fields.is_empty(), "docs/json.md lacks {fields:?}");
}

#[test]
fn every_field_is_documented() {
    assert_documented(&[
        "list --demo",
        "dump --demo --kernel sgemm",
        "explain --demo",
        "diff sgemm_fits.sass sgemm_spills.sass",
        "check sgemm_spills.sass --max-spill-bytes 0",
    ]);
}

#[test]
#[ignore = "needs the CUDA tools"]
fn every_field_of_a_sweep_and_a_trial_is_documented() {
    assert_documented(&["sweep early_load.cu --arch sm_90", "try early_load.cu --arch sm_90"]);
}
