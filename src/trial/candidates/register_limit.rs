//! Launch bounds, or a cap: looser for a kernel that spills, and tighter for one that lacks warps or cannot launch.

use crate::analysis::Occupancy;
use crate::explain::spell_cap;
use crate::insight::Language;
use crate::insight::diagnoses::{Demand, Diagnosis, Hindrance, Kind, Obstacle, OccupancyStep, next_step, steps};
use crate::trial::{Caveat, Concern, OVERRIDING, Proposal, Recipe, Scene};

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    // A cap changes the total that `setmaxnreg` shares out, which can hang the kernel.
    if !scene.insight.regions.is_empty() {
        return Vec::new();
    }
    caps(scene).into_iter().map(|cap| in_source(scene, cap).unwrap_or_else(|| by_argument(scene, cap))).collect()
}

fn caps(scene: &Scene) -> Vec<u32> {
    let Scene { analysis, insight, launch, .. } = *scene;
    for diagnosis in &scene.diagnoses {
        if let Diagnosis::CannotLaunch(fact) = diagnosis {
            let is_about_limits = matches!(fact.obstacle, Obstacle::Registers { .. } | Obstacle::LaunchBounds);
            let most = steps(analysis, launch).and_then(|steps| Some(steps.last()?.registers));
            return Vec::from_iter(most.filter(|_| is_about_limits));
        }
    }
    if scene.spills() || scene.has(&[Kind::SerializedWgmma]) {
        let now = analysis.kernel.info.registers.unwrap_or(u32::MAX);
        let all = steps(analysis, launch).unwrap_or_default().into_iter().map(|step| step.registers);
        let larger = Vec::from_iter(all.filter(|&registers| registers > now));
        let needed = Demand::of(analysis, insight, launch).needed.unmarked();
        let enough = larger.partition_point(|&registers| registers < needed).min(larger.len().saturating_sub(1));
        // The count of values is an upper bound, and ptxas can make use of more.
        let around = [Some(enough), Some(enough + 1), enough.checked_sub(1)];
        return around.into_iter().filter_map(|at| larger.get(at?).copied()).collect();
    }
    let might_gain = matches!(OccupancyStep::find(analysis, launch), Err(Hindrance::OutOfReach { .. }));
    let step = next_step(analysis, launch).filter(|_| might_gain || scene.is_short_of_registers());
    Vec::from_iter(step.map(|step| step.registers))
}

fn in_source(scene: &Scene, cap: u32) -> Option<Proposal> {
    let info = &scene.analysis.kernel.info;
    let (file, at) = scene.kernel().filter(|(file, at)| info.block_size.is_none() || file.spells_limit(at.line))?;
    let attribute = spell_cap(&scene.analysis.kernel, scene.launch, cap);
    let capped = Occupancy::of(info, scene.launch).map(|now| now.with_registers(cap));
    let has_same_block = |capped: &Occupancy| Some(capped.block_size) == info.block_size;
    let edit = match capped.filter(has_same_block) {
        Some(capped) => file.set_blocks(at.line, capped.blocks_per_sm)?,
        None => file.limit(at.line, &attribute)?,
    };
    let mut proposal = Proposal::new(attribute, Concern::RegisterLimit, Recipe::of_edits(&at.file, [edit]));
    proposal.caveats.extend(capped.filter(|it| !has_same_block(it)).map(|it| Caveat::BlockSize(it.block_size)));
    Some(proposal)
}

fn by_argument(scene: &Scene, cap: u32) -> Proposal {
    let title = match Language::of(&scene.analysis.kernel) {
        Language::Cuda | Language::Cutlass => format!("-maxrregcount={cap}"),
        _ => spell_cap(&scene.analysis.kernel, scene.launch, cap),
    };
    let recipe = if scene.has_front_end {
        // nvcc gives this flag to its front end too, where it changes the PTX.
        let ptxas_arguments = vec![OVERRIDING.to_owned()];
        Recipe { ptxas_arguments, ..Recipe::of_nvcc(&[&format!("-maxrregcount={cap}")]) }
    } else {
        Recipe { register_cap: Some(cap), ..Recipe::default() }
    };
    Proposal::new(title, Concern::RegisterLimit, recipe)
}
