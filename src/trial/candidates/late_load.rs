//! Loading a variable just before its first use, and not ahead of a loop through which it sits idle.

use crate::insight::diagnoses::IdleValues;
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};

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
    Some(Proposal { caveats, ..Proposal::new(title, Concern::Parameters, Recipe::of_edits(&at.file, motion.edits)) })
}
