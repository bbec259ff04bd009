//! Approximate division, roots and functions, in place of those with a slow path.

use crate::analysis::LoopKind;
use crate::insight::Routine;
use crate::trial::{Caveat, Concern, Proposal, Recipe, Scene};

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let calls =
        |routine| scene.insight.callees.iter().any(|callee| callee.helper.is_some_and(|it| it.routine == routine));
    let flags = [(Routine::FloatDivision, "-prec-div=false"), (Routine::FloatRoot, "-prec-sqrt=false")];
    let narrow = Vec::from_iter(flags.into_iter().filter(|&(routine, _)| calls(routine)).map(|(_, flag)| flag));
    // The loop of a float sine's slow path is inlined.
    let has_sines = scene.analysis.runs().loops.iter().any(|run| run.kind == LoopKind::Helper);
    let broad = Vec::from_iter(has_sines.then_some("--use_fast_math"));
    let is_speculative = !scene.is_short_of_registers();
    let proposal = |flags: Vec<&str>| Proposal {
        is_speculative,
        ..Proposal::new(flags.join(" "), Concern::Precision, Recipe::of_nvcc(&flags)).with(Caveat::Rounding)
    };
    [narrow, broad].into_iter().filter(|flags| scene.has_front_end && !flags.is_empty()).map(proposal).collect()
}
