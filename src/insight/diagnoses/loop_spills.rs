//! Spills that run on every turn. Each work loop answers for those that are in no work loop inside it.

use crate::analysis::{Analysis, LoopId};
use std::collections::BTreeMap;

/// More would say the same again.
const MAX_LOOPS: usize = 2;

pub struct LoopSpills {
    pub loop_id: LoopId,
    /// In order.
    pub rows: Vec<usize>,
    /// Another chief loop that spills.
    pub rival: Option<LoopId>,
}

impl LoopSpills {
    /// The loop that moves the most first.
    pub fn find(analysis: &Analysis) -> Vec<Self> {
        let mut by_loop: BTreeMap<LoopId, Vec<usize>> = BTreeMap::new();
        for row in analysis.spill_rows().filter(|&row| !analysis.is_slow_path(row)) {
            if let Some(id) = analysis.work_loops_around(row).next() {
                by_loop.entry(id).or_default().push(row);
            }
        }
        let mut found = Vec::from_iter(by_loop.into_iter().map(|(loop_id, rows)| Self { loop_id, rows, rival: None }));
        let moved = |row: &usize| f64::from(analysis.rows[*row].spill_bytes()) * analysis.runs_of(*row);
        found.sort_by_cached_key(|spills| std::cmp::Reverse(spills.rows.iter().map(moved).sum::<f64>().to_bits()));
        found.truncate(MAX_LOOPS);
        if let [one, other] = &mut found[..]
            && [one.loop_id, other.loop_id].iter().all(|id| analysis.leading_loops().contains(id))
        {
            (one.rival, other.rival) = (Some(other.loop_id), Some(one.loop_id));
        }
        found
    }
}
