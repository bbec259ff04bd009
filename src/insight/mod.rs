//! Why pressure is what it is: where each value came from, what was spilled, what each loop holds,
//! and what each call costs. This takes longer than [`Analysis`], so `report` runs only the diagnoses that need no owners.

mod accumulators;
mod allocation;
mod calls;
mod coverage;
pub mod diagnoses;
mod groups;
mod inventory;
mod language;
mod lines;
mod loops;
mod moves;
mod origins;
mod owners;
mod presence;
mod pressure;
mod roles;
mod shared_array;
mod shares;
mod stack;
mod stories;
#[cfg(test)]
mod tests;
mod tree;
mod uses;
mod work;

pub use allocation::{Allocation, Region, rows_using_highest, stretches_above};
pub use calls::{Callee, Routine};
pub use groups::Group;
pub use inventory::{Inventory, Tally};
pub use language::Language;
pub use lines::SourceLine;
pub use loops::LoopProfile;
pub use moves::produced;
pub use owners::{Inlined, Owner, OwnerId, Owners, Purpose};
pub use presence::Presence;
pub use pressure::LinePressure;
pub use roles::Roles;
pub use shares::Share;
#[cfg(any(fuzzing, test))]
pub use stack::depot;
pub use stack::{Cause, CopiedParameter, Stack, StackObject, function_at};
pub use stories::Story;
pub use tree::{Branch, Holding, Making};
pub use work::{Bulk, Choice, Fall, Wait, Work};

use crate::analysis::{Analysis, LoopId};
use crate::source::Program;
use index_vec::IndexVec;
use moves::Moves;
use origins::Origins;

pub struct Insight {
    pub loops: IndexVec<LoopId, LoopProfile>,
    /// Spills first, and the costliest first.
    pub stories: Vec<Story>,
    /// For each row, the 32-bit spill slots that hold a value still to be reloaded.
    pub spill_slots: Vec<u32>,
    /// Those that add the most registers first.
    pub callees: Vec<Callee>,
    /// The parts that `setmaxnreg` gives a budget, in order. Usually none.
    pub regions: Vec<Region>,
    pub owners: Owners,
    pub coverage: coverage::Coverage,
    pub stack_names: stack::StackNames,
    stays: Vec<stories::Stay>,
    /// For each row, whether it adds to a running sum that a loop carries.
    accumulating: Vec<bool>,
    moves: Moves,
    origins: Origins,
}

impl Insight {
    /// With no names but those in the input itself.
    #[cfg(any(fuzzing, test))]
    pub fn of(analysis: &Analysis) -> Self {
        Self::named(analysis, &Program::without_sources())
    }

    pub fn named(analysis: &Analysis, program: &Program) -> Self {
        let moves = Moves::of(analysis);
        let origins = Origins::of(analysis, &moves);
        let (loops, accumulating) = loops::profile(analysis, &moves);
        let (stories, stays) = stories::collect(analysis, &moves, &origins);
        let spill_slots = stories::slots_by_row(&stays, analysis.rows.len());
        let callees = calls::collect(analysis);
        Self {
            loops,
            stories,
            spill_slots,
            callees,
            regions: allocation::regions(analysis),
            owners: Owners::of(analysis, &moves, &origins, program),
            coverage: coverage::Coverage::of(analysis, program),
            stack_names: stack::StackNames::of(analysis, program),
            stays,
            accumulating,
            moves,
            origins,
        }
    }

    /// The row at which registers and spill slots together hold the most, and how much that is.
    pub fn peak_demand(&self, analysis: &Analysis) -> Option<(usize, u32)> {
        let demand = analysis.rows.iter().zip(&self.spill_slots).map(|(row, slots)| u32::from(row.live) + slots);
        demand.enumerate().rev().max_by_key(|&(_, demand)| demand)
    }

    pub fn has_inferred_names(&self) -> bool {
        self.owners.all.iter().any(|owner| matches!(owner.purpose, Purpose::Inferred(_)))
    }

    pub fn story_at(&self, row: usize) -> Option<&Story> {
        self.stories
            .iter()
            .find(|story| story.stores.binary_search(&row).is_ok() || story.loads.binary_search(&row).is_ok())
    }
}

/// How often a row ran, or without a profile how often it is likely to, compared with others.
pub fn weight(analysis: &Analysis, row: usize) -> f64 {
    let measure = analysis.kernel.code.profile.as_ref().and_then(|profile| profile.at(row));
    let measured = measure.and_then(|measure| measure.executed.or(measure.samples));
    measured.map_or_else(|| analysis.runs_of(row), |count| count as f64)
}
