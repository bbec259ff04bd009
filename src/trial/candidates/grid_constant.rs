//! `__grid_constant__` on a parameter that is copied to the stack.

use crate::insight::diagnoses::Diagnosis;
use crate::trial::{Concern, Proposal, Recipe, Scene};

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    Vec::from_iter(all_copies(scene))
}

fn all_copies(scene: &Scene) -> Option<Proposal> {
    let (file, at) = scene.kernel()?;
    let parameters = file.parameters(at.line).filter(|all| all.len() == scene.analysis.kernel.info.parameters.len())?;
    let copied = Vec::from_iter(scene.diagnoses.iter().filter_map(|diagnosis| match diagnosis {
        Diagnosis::ParameterCopy(copy) if !copy.parameter.is_changed => parameters.get(copy.parameter.position),
        _ => None,
    }));
    let names = Vec::from_iter(copied.iter().map(|parameter| &*parameter.name)).join(", ");
    let recipe = Recipe::of_edits(&at.file, copied.iter().map(|parameter| parameter.make_grid_constant()));
    (!copied.is_empty()).then(|| Proposal::new(format!("__grid_constant__ on {names}"), Concern::Parameters, recipe))
}
