//! Spilling to shared memory, which ptxas can do from CUDA 13 for a kernel with launch bounds and no dynamic part.

use crate::sass::{DynamicShared, Version};
use crate::trial::{Concern, Proposal, Recipe, Scene};

const PRAGMA: &str = r#"asm volatile(".pragma \"enable_smem_spilling\";");"#;

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let info = &scene.analysis.kernel.info;
    let applies = scene.spills()
        && scene.analysis.spills.unmarked().shared.is_empty()
        && info.block_size.is_some()
        && info.dynamic_shared == DynamicShared::Unused
        && info.ptxas >= Some(Version::FIRST_TO_SPILL_TO_SHARED);
    let proposal = scene.kernel().filter(|_| applies).and_then(|(file, at)| {
        let recipe = Recipe::of_edits(&at.file, [file.open_with(at.line, PRAGMA)?]);
        Some(Proposal::new("spill to shared memory", Concern::Allocation, recipe))
    });
    Vec::from_iter(proposal)
}
