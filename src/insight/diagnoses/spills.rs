//! Spills that are in no loop, and how many registers a kernel that spills would need.

use crate::analysis::{Analysis, Figure, Traffic};
use crate::insight::{Insight, Story};

/// The most that a thread can have.
const MAX_REGISTERS: u32 = 255;

#[derive(Clone, Copy)]
pub struct Demand {
    /// The most that registers and spill slots hold together. It is as certain as the spills are.
    pub needed: Figure<u32>,
    /// `None` if it is unknown, or if `setmaxnreg` gives each role another count.
    pub available: Option<u32>,
    pub can_have_more: bool,
}

impl Demand {
    pub fn of(analysis: &Analysis, insight: &Insight) -> Self {
        let registers = analysis.kernel.info.registers;
        let needed = insight.peak_demand(analysis).map_or(0, |(_, demand)| demand);
        Self {
            needed: analysis.spills.map(|_| needed),
            available: registers.filter(|_| insight.regions.is_empty()),
            can_have_more: registers.is_none_or(|registers| registers < MAX_REGISTERS),
        }
    }
}

/// Found only if no spill at all is in a loop.
pub struct StraightSpills<'a> {
    /// The costliest first.
    pub stories: Vec<&'a Story>,
    pub traffic: Traffic,
    /// The first access of the costliest of them.
    pub first_row: Option<usize>,
    pub demand: Demand,
}

impl<'a> StraightSpills<'a> {
    pub fn find(analysis: &Analysis, insight: &'a Insight) -> Option<Self> {
        let stories = Vec::from_iter(insight.stories.iter().filter(|story| story.is_spill()));
        let costliest = stories.first()?;
        if stories.iter().any(|story| story.loop_depth > 0) {
            return None;
        }
        Some(Self {
            traffic: traffic_of(&stories),
            first_row: costliest.rows().first().copied(),
            demand: Demand::of(analysis, insight),
            stories,
        })
    }
}

pub fn traffic_of(stories: &[&Story]) -> Traffic {
    stories.iter().map(|story| Traffic { store_bytes: story.store_bytes, load_bytes: story.load_bytes }).sum()
}
