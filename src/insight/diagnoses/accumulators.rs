//! The running sums that a loop carries.

use crate::analysis::{Analysis, LoopId};
use crate::insight::{Insight, Owner};
use std::cmp::Reverse;

/// Fewer than this are no tile.
const SMALLEST_TILE: u32 = 8;

pub struct Accumulators<'a> {
    pub loop_id: LoopId,
    pub count: u32,
    /// The variables that hold them, the largest first. Empty unless that is most of those in registers.
    pub variables: Vec<&'a Owner>,
}

impl<'a> Accumulators<'a> {
    /// Of the loops with the most, the innermost one around `row`.
    pub fn find(analysis: &Analysis, insight: &'a Insight, row: usize) -> Option<Self> {
        let candidates = analysis.loops_around(row).chain(analysis.ranked_loops());
        let loop_id = candidates.min_by_key(|&id| Reverse(insight.loops[id].accumulators))?;
        let count = insight.loops[loop_id].accumulators;
        (count >= SMALLEST_TILE).then(|| Self { loop_id, count, variables: variables(analysis, insight, loop_id) })
    }
}

fn variables<'a>(analysis: &Analysis, insight: &'a Insight, id: LoopId) -> Vec<&'a Owner> {
    let top = analysis.loops[id].header;
    let values = Vec::from_iter(insight.makers(analysis, top));
    let sums = insight.group(analysis, top, &values).accumulators & insight.loops[id].carried;
    let mut shares = insight.register_shares(analysis, top, sums);
    shares.retain(|share| share.owner.is_some_and(|owner| !owner.names().is_empty()));
    let named: usize = shares.iter().map(|share| share.items.len()).sum();
    let are_most = 2 * named > sums.len() as usize;
    shares.iter().filter(|_| are_most).filter_map(|share| share.owner).collect()
}
