//! Inlining a function whose call costs something, or keeping out of line one that crowds the registers.

use crate::insight::diagnoses::Kind;
use crate::sass::function_name;
use crate::trial::{Concern, Proposal, Recipe, Scene};

const MAX_CALLEES: usize = 2;
const COSTS_OF_A_CALL: [Kind; 5] =
    [Kind::LocalArray, Kind::GenericAccess, Kind::ParameterCopy, Kind::SerializedWgmma, Kind::CalleeRegisters];

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    if scene.is_short_of_registers() || scene.has(&COSTS_OF_A_CALL) {
        let callees = scene.analysis.functions.iter().filter(|it| !it.call_sites.is_empty() && !it.is_helper());
        let inline = |callee: &crate::analysis::Function| {
            let (file, at) = scene.lines_of(callee.entry).pop()?;
            let recipe = Recipe::of_edits(&at.file, [file.set_inlining(at.line, "__forceinline__")?]);
            let name = function_name(callee.name.as_deref()?);
            Some(Proposal::new(format!("__forceinline__ on {name}"), Concern::Inlining, recipe))
        };
        proposals.extend(callees.filter_map(inline).take(MAX_CALLEES));
    }
    proposals.extend(scene.spills().then(|| out_of_line(scene)).flatten());
    proposals
}

/// The outermost of those inlined where the most is needed.
fn out_of_line(scene: &Scene) -> Option<Proposal> {
    let lines = scene.lines_of(scene.tightest_row()?);
    let (file, at) = lines.iter().rev().nth(1)?;
    let recipe = Recipe::of_edits(&at.file, [file.set_inlining(at.line, "__noinline__")?]);
    let title = format!("__noinline__ on the function at {at}");
    Some(Proposal { is_speculative: true, ..Proposal::new(title, Concern::Inlining, recipe) })
}
