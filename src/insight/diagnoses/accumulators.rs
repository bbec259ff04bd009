//! The running sums that a loop carries.

use crate::analysis::{Analysis, LoopId};
use crate::insight::Insight;
use std::cmp::Reverse;

/// Fewer than this are no tile.
const SMALLEST_TILE: u32 = 8;

pub struct Accumulators {
    pub loop_id: LoopId,
    pub count: u32,
}

impl Accumulators {
    /// Of the loops with the most, the innermost one around `row`.
    pub fn find(analysis: &Analysis, insight: &Insight, row: usize) -> Option<Self> {
        let candidates = analysis.loops_around(row).chain(ranked_loops(insight));
        let loop_id = candidates.min_by_key(|&id| Reverse(insight.loops[id].accumulators))?;
        let count = insight.loops[loop_id].accumulators;
        (count >= SMALLEST_TILE).then_some(Self { loop_id, count })
    }
}

/// The loops with the most work in them, first.
pub fn ranked_loops(insight: &Insight) -> Vec<LoopId> {
    let mut ids: Vec<LoopId> = insight.loops.indices().collect();
    ids.sort_by_key(|&id| {
        let profile = &insight.loops[id];
        let measured = profile.measured.as_ref().map(|measure| (measure.samples, measure.executed));
        Reverse((measured, profile.math(), profile.instructions))
    });
    ids
}
