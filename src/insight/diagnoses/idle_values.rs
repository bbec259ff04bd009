//! Values that wait in registers through a loop that never touches them.

use crate::analysis::{Analysis, LoopId};
use crate::insight::Insight;
use std::cmp::Reverse;

/// A group is worth a mention if it is one part in this many of what is live, and has `FEWEST_IDLE`.
const SHARE_OF_LIVE: u32 = 12;
const FEWEST_IDLE: u32 = 4;

pub struct IdleValues {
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

impl IdleValues {
    /// From the `most_groups` largest groups at `row`, the largest first.
    pub fn find(analysis: &Analysis, insight: &Insight, row: usize, most_groups: usize) -> Vec<Self> {
        let live = u32::from(analysis.rows[row].live);
        let mut groups = insight.groups(analysis, row);
        groups.retain(|group| group.idle.len() >= (live / SHARE_OF_LIVE).max(FEWEST_IDLE));
        groups.sort_by_key(|group| Reverse(group.idle.len()));
        let next_uses = insight.next_uses(analysis, row, &groups);

        let mut found = Vec::new();
        for (group, next_use) in groups.iter().zip(next_uses).take(most_groups) {
            let (Some(definition), Some(idle_loop)) = (group.definition, group.idle_loop) else { continue };
            let is_made_outside = |&outer: &LoopId| analysis.loops_around(definition).all(|id| id != outer);
            let remake_in = analysis.loops[idle_loop].parent.filter(is_made_outside);
            found.push(Self { row, live, idle: group.idle.len(), definition, idle_loop, next_use, remake_in });
        }
        found
    }
}
