//! Values that wait in registers through a loop that never touches them.

use crate::analysis::{Analysis, LoopId};
use crate::insight::{Insight, Owner};
use crate::sass::RegSet;
use std::cmp::Reverse;

/// A group is worth a mention if it is one part in this many of what is live, and has `FEWEST_IDLE`.
const SHARE_OF_LIVE: u32 = 12;
const FEWEST_IDLE: u32 = 4;

pub struct IdleValues<'a> {
    /// `None` if they are known only by their line.
    pub owner: Option<&'a Owner>,
    /// Where live values were looked at.
    pub row: usize,
    /// All the general registers that are live at `row`.
    pub live: u32,
    pub idle: u32,
    pub definition: usize,
    pub idle_loop: LoopId,
    pub next_use: Option<usize>,
    /// The loop just outside `idle_loop`, if the values are made outside that too.
    pub remake_in: Option<LoopId>,
}

impl<'a> IdleValues<'a> {
    /// Of the `most_owners` with the most idle registers at `row`, the largest first.
    pub fn find(analysis: &Analysis, insight: &'a Insight, row: usize, most_owners: usize) -> Vec<Self> {
        let live = u32::from(analysis.rows[row].live);
        let makers = Vec::from_iter(insight.makers(analysis, row));
        let group_of = |registers: RegSet| {
            let values = Vec::from_iter(makers.iter().copied().filter(|&(reg, _)| registers.contains(reg)));
            insight.group(analysis, row, &values)
        };
        let mut found = Vec::new();
        for share in insight.live_shares(analysis, row) {
            let all = group_of(share.items.into_iter().collect());
            if all.idle.len() < (live / SHARE_OF_LIVE).max(FEWEST_IDLE) {
                continue;
            }
            // The owner's other registers are made and used elsewhere.
            let idle = group_of(all.idle);
            let (Some(definition), Some(idle_loop)) = (idle.definition, all.idle_loop) else { continue };
            let is_made_outside = |&outer: &LoopId| analysis.loops_around(definition).all(|id| id != outer);
            found.push(Self {
                owner: share.owner,
                row,
                live,
                idle: all.idle.len(),
                definition,
                idle_loop,
                next_use: insight.next_uses(analysis, row, &[idle])[0],
                remake_in: analysis.loops[idle_loop].parent.filter(is_made_outside),
            });
        }
        found.sort_by_key(|fact| Reverse(fact.idle));
        found.truncate(most_owners);
        found
    }
}
