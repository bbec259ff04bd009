//! Spills that are in no loop, and what would give a kernel that spills the registers that it needs.

use super::occupancy::{Step, steps};
use crate::analysis::{Analysis, Figure, Launch, MAX_REGISTERS, Relief, Traffic};
use crate::insight::{Allocation, Insight, Story};

#[derive(Clone, Copy)]
pub struct Demand {
    /// The most that registers and spill slots hold together, with those reserved. As certain as the spills are.
    pub needed: Figure<u32>,
    /// Those of the row that needs the most.
    pub available: Option<u32>,
    pub headroom: Headroom,
}

/// Whether it can have more registers.
#[derive(Clone, Copy)]
pub enum Headroom {
    /// This step has enough, or is the last.
    Step {
        step: Step,
        saving: f64,
    },
    /// The block's threads share all that an SM has.
    FullMultiprocessor,
    FullThread,
    /// `setmaxnreg` sets them.
    Budget,
    Unknown,
}

impl Demand {
    pub fn of(analysis: &Analysis, insight: &Insight, launch: Launch) -> Self {
        let (row, values) = insight.peak_demand(analysis).unwrap_or_default();
        let needed = values + Allocation::reserved(analysis);
        let budget = analysis.rows.get(row).and_then(|row| row.budget).map(u32::from);
        let registers = analysis.kernel.info.registers;
        let headroom = match registers {
            _ if !insight.regions.is_empty() => Headroom::Budget,
            Some(MAX_REGISTERS..) => Headroom::FullThread,
            Some(registers) => headroom(analysis, launch, registers, needed),
            None => Headroom::Unknown,
        };
        Self { needed: analysis.spills.map(|_| needed), available: budget.or(registers), headroom }
    }
}

fn headroom(analysis: &Analysis, launch: Launch, registers: u32, needed: u32) -> Headroom {
    let Some(steps) = steps(analysis, launch) else { return Headroom::Unknown };
    let larger = Vec::from_iter(steps.into_iter().filter(|step| step.registers > registers));
    let Some(&step) = larger.iter().find(|step| step.registers >= needed).or(larger.last()) else {
        return Headroom::FullMultiprocessor;
    };
    let rows = Vec::from_iter(analysis.spill_rows());
    Headroom::Step {
        step,
        saving: analysis.saving(launch, Relief { rows: &rows, registers: Some(step.registers), ..Relief::default() }),
    }
}

/// Those in no work loop, or on a slow path.
pub struct StraightSpills {
    /// In order. Empty if only its callees spill.
    pub rows: Vec<usize>,
}

impl StraightSpills {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        let is_straight = |&row: &usize| analysis.is_slow_path(row) || analysis.work_loops_around(row).next().is_none();
        let rows = Vec::from_iter(analysis.spill_rows().filter(is_straight));
        (!rows.is_empty() || analysis.spilling_callees().next().is_some()).then_some(Self { rows })
    }
}

pub fn traffic_of(stories: &[&Story]) -> Traffic {
    stories.iter().map(|story| Traffic { store_bytes: story.store_bytes, load_bytes: story.load_bytes }).sum()
}
