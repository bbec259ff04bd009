//! Spills that run on every iteration. Each loop answers for those that are in no loop inside it.

use super::Demand;
use crate::analysis::{Analysis, LoopId, Traffic};
use crate::insight::{Insight, Story, weight};
use std::collections::BTreeMap;

pub struct LoopSpills<'a> {
    pub loop_id: LoopId,
    pub traffic: Traffic,
    /// The spilled values, the costliest first.
    pub stories: Vec<&'a Story>,
    /// The first access in this loop to the costliest of them.
    pub row: usize,
    pub has_more_in_inner_loops: bool,
    pub demand: Demand,
}

impl<'a> LoopSpills<'a> {
    /// The costliest loop first.
    pub fn find(analysis: &Analysis, insight: &'a Insight) -> Vec<Self> {
        let demand = Demand::of(analysis, insight);
        let mut by_loop: BTreeMap<LoopId, Self> = BTreeMap::new();
        for story in insight.stories.iter().filter(|story| story.is_spill()) {
            for row in story.rows() {
                let Some(loop_id) = analysis.rows[row].innermost_loop else { continue };
                let Some(access) = analysis.rows[row].memory else { continue };
                let spills = by_loop.entry(loop_id).or_insert_with(|| Self {
                    loop_id,
                    traffic: Traffic::default(),
                    stories: Vec::new(),
                    row,
                    has_more_in_inner_loops: false,
                    demand,
                });
                if access.is_store {
                    spills.traffic.store_bytes += u32::from(access.bytes);
                } else {
                    spills.traffic.load_bytes += u32::from(access.bytes);
                }
                let is_listed = spills.stories.last().is_some_and(|&last| std::ptr::eq(last, story));
                if !is_listed {
                    spills.stories.push(story);
                }
            }
        }

        let mut found = Vec::from_iter(by_loop.into_values());
        for spills in &mut found {
            let whole_loop = &insight.loops[spills.loop_id];
            spills.has_more_in_inner_loops =
                whole_loop.spill_store_bytes + whole_loop.spill_load_bytes > spills.traffic.bytes();
        }
        found.sort_by(|a, b| b.cost(analysis).total_cmp(&a.cost(analysis)));
        found
    }

    fn cost(&self, analysis: &Analysis) -> f64 {
        f64::from(self.traffic.bytes()) * weight(analysis, self.row)
    }
}
