//! `__restrict__` on a kernel's pointers, so that loads can pass stores and be reused.

use crate::analysis::{Estimate, Unit};
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    Vec::from_iter(all_pointers(scene))
}

fn all_pointers(scene: &Scene) -> Option<Proposal> {
    let waits = Estimate::of(scene.analysis, scene.launch).is_some_and(|estimate| estimate.bound == Unit::Latency);
    let (file, at) = scene.kernel().filter(|_| waits || scene.is_short_of_registers())?;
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
