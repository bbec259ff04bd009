//! JSON fields and CSV headings.

use super::Project;
use serde_json::Value;
use std::collections::BTreeSet;

/// The ends of the paths whose strings come from a fixed set, which scripts compare with.
const ENUMERATIONS: [&str; 4] = [".kind", ".budget", ".memory", ".limited_by[]"];

/// Adds what `value` and all within it show, as lines of `json_fields.txt`.
fn collect_facts(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    facts.insert(format!("{path} present"));
    facts.insert(format!("{path} {type_name}"));
    match value {
        Value::Number(number) if !number.is_f64() => {
            facts.insert(format!("{path} integer"));
        }
        Value::String(_) if ENUMERATIONS.iter().any(|end| path.ends_with(end)) => {
            facts.insert(format!("{path} {value}"));
        }
        Value::Array(items) => {
            for item in items {
                collect_facts(&format!("{path}[]"), item, facts);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                // These keys come from the input.
                let key = if path.ends_with(".opcodes") { "*" } else { key };
                collect_facts(&format!("{path}.{key}"), field, facts);
            }
        }
        _ => {}
    }
}

#[test]
fn every_json_field_keeps_its_place_its_type_and_its_kinds() {
    let project = Project::new();
    let mut facts = BTreeSet::new();
    for arguments in include_str!("../../released/json_runs.txt").lines() {
        let document = project.run(&format!("{arguments} --format json")).json();
        assert_eq!(document["schema"], 1, "{arguments}");
        let (command, _) = arguments.split_once(' ').unwrap();
        collect_facts(command, &document, &mut facts);
    }
    let released = include_str!("../../released/json_fields.txt").lines();
    let lost = Vec::from_iter(released.filter(|fact| !facts.contains(*fact)));
    assert!(lost.is_empty(), "no run in json_runs.txt prints these any more:\n{}", lost.join("\n"));
}

/// New columns go last, because spreadsheets and `cut` go by position.
#[test]
fn csv_headings_keep_their_positions() {
    let released = Vec::from_iter(include_str!("../../released/headings.csv").trim_end().split(','));
    let report = Project::new().run("report --demo --format csv").stdout;
    let headings = report.lines().next().unwrap().split(',');
    assert_eq!(Vec::from_iter(headings.take(released.len())), released);
}
