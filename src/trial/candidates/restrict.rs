//! `__restrict__` on a kernel's pointers, so that loads can pass stores and be reused.

use crate::analysis::Analysis;
use crate::sass::{Class, Operation};
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    Vec::from_iter(all_pointers(scene))
}

fn all_pointers(scene: &Scene) -> Option<Proposal> {
    let (file, at) = scene.kernel().filter(|_| loads_after_a_store(scene.analysis) || scene.is_short_of_registers())?;
    let mut pointers = file.parameters(at.line)?;
    pointers.retain(|parameter| parameter.is_pointer);
    let has_several = pointers.len() > 1;
    pointers.retain(|parameter| !parameter.is_restricted);
    let names = Vec::from_iter(pointers.iter().map(|parameter| parameter.name.clone()));
    let recipe = Recipe::of_edits(&at.file, pointers.iter().map(|parameter| parameter.restrict(file)));
    let proposal = Proposal::new(format!("__restrict__ on {}", names.join(", ")), Concern::Parameters, recipe);
    let is_possible = has_several && !names.is_empty();
    is_possible.then(|| Proposal { is_speculative: true, ..proposal.with(Caveat::NoAliasing(names)) })
}

/// On the same turn of a loop or the next. The load cannot pass the store unless the two cannot overlap.
fn loads_after_a_store(analysis: &Analysis) -> bool {
    let is = |row: usize, operation| {
        let effects = &analysis.rows[row].effects;
        effects.class == Class::GlobalMemory && effects.operation == operation
    };
    let Some(store) = (0..analysis.rows.len()).find(|&row| is(row, Operation::Store)) else { return false };
    let start = analysis.work_loops_around(store).last().map_or(store, |id| analysis.loops[id].header);
    (start..analysis.rows.len())
        .any(|row| is(row, Operation::Load) && !analysis.instruction(row).syntax().has("CONSTANT"))
}
