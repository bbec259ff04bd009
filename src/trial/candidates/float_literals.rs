//! An `f` on the double literals of the functions in which floats are widened.

use crate::insight::diagnoses::Diagnosis;
use crate::listing::text::count;
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};
use std::collections::BTreeMap;

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let rows = scene.diagnoses.iter().flat_map(|diagnosis| match diagnosis {
        Diagnosis::Fp64(fact) => &fact.rows[..],
        _ => &[],
    });
    let lines: BTreeMap<_, _> = rows.flat_map(|&row| scene.lines_of(row)).map(|(file, at)| (at, file)).collect();
    let mut recipe = Recipe::default();
    for (at, file) in lines {
        for edit in Recipe::of_edits(&at.file, file.narrow_literals(at.line)).edits {
            if !recipe.edits.contains(&edit) {
                recipe.edits.push(edit);
            }
        }
    }
    let title = format!("f on {}", count(recipe.edits.len(), "double literal"));
    Vec::from_iter(
        (!recipe.edits.is_empty()).then(|| Proposal::new(title, Concern::Precision, recipe).with(Caveat::Rounding)),
    )
}
