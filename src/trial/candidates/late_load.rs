//! Loading a variable just before its first use, and not ahead of a loop through which it sits idle.

use super::unrolling;
use crate::insight::diagnoses::IdleValues;
use crate::source::Unrolling;
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};

/// What one miss in the cache brings in.
const WORDS_PER_SECTOR: u32 = 8;

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    scene.idle.iter().filter_map(|idle| delay(scene, idle)).collect()
}

fn delay(scene: &Scene, idle: &IdleValues) -> Option<Proposal> {
    let [variable] = idle.owner?.names() else { return None };
    let (file, at) = scene.lines_of(idle.definition).pop()?;
    let motion = file.delay_load(at.line, variable)?;
    let mut title = format!("load {variable} just before line {}", motion.before_line);
    let mut caveats = Vec::new();
    if !motion.restricted.is_empty() {
        title += &format!(", with __restrict__ on {}", motion.restricted.join(", "));
        caveats.push(Caveat::NoAliasing(motion.restricted));
    }
    let recipe = Recipe::of_edits(&at.file, motion.edits);
    let moved = Proposal { caveats, ..Proposal::new(title, Concern::Parameters, recipe) };
    if !motion.shares_source {
        return Some(moved);
    }
    // The early load also fills the cache for the loop. Without it the loop is slower, unless its own loads overlap.
    let unrolled = unrolling::of_loop(scene, idle.idle_loop, Unrolling::By(WORDS_PER_SECTOR))?;
    Some(moved.and(&unrolled))
}
