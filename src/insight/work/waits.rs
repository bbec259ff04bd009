//! The ways in which a kernel's work waits for itself, so that no unit is kept busy.

use super::{Work, chains};
use crate::analysis::{Analysis, Crew, LoopId, Unit};
use crate::sass::{Class, Operation};

const MANY_TRIPS: usize = 4;
const FEW_IN_FLIGHT: usize = 2;
/// In instructions. Other warps fill the waits of a longer one.
const LIGHT_TURN: usize = 80;
const SWAP_ROWS: usize = 24;

impl Work<'_> {
    /// Each turn of its loops must wait for the loads of the one before.
    pub fn is_a_search(&self, analysis: &Analysis) -> bool {
        !self.loops.is_empty()
            && self.code.barriers == 0
            && self.loops.iter().all(|&id| chains::is_search(analysis, id))
    }

    /// Each of its loops tests what it loads, to know whether to go on.
    pub fn exits_on_data(&self, analysis: &Analysis) -> bool {
        !self.loops.is_empty() && self.loops.iter().all(|&id| chains::exits_on_data(analysis, id))
    }

    /// The atomics that it makes of an operation on halves and a compare-and-swap, in a loop.
    pub fn swaps(&self, analysis: &Analysis) -> usize {
        let is_swap = |&&row: &&usize| {
            let Some(id) = analysis.rows[row].innermost_loop else { return false };
            let adds = |row: usize| matches!(analysis.rows[row].effects.class, Class::Half);
            analysis.instruction(row).syntax().has("CAS")
                && (analysis.loops[id].header..=analysis.loops[id].latch).take(SWAP_ROWS).any(adds)
        };
        self.code.rows.iter().filter(is_swap).count()
    }

    /// Each turn makes a load or two, and then the block meets more than once before the next.
    pub fn loads_then_meets(&self, analysis: &Analysis) -> bool {
        let loads = self.code.count(|it| it.unit == Unit::Memory && it.operation == Operation::Load);
        let has_shuffles = self.code.count(|it| it.opcode == "SHFL") > 0;
        let waits = !chains::round_trips(analysis, &self.code.rows).is_empty();
        self.loops.len() == 1
            && self.code.rows.len() <= LIGHT_TURN
            && (1..=FEW_IN_FLIGHT).contains(&loads)
            && self.code.barriers > 1
            && has_shuffles
            && waits
    }

    /// One thread fetches each turn's work from a counter, while the block waits.
    pub fn takes_tickets(&self, analysis: &Analysis) -> bool {
        let is_ticket = |&row: &usize| {
            let is_alone = analysis.crew(row) == Crew::OneThread
                || analysis.threads().pattern(row).is_some_and(|it| it.lanes == 1);
            is_alone && analysis.instruction(row).syntax().opcode == "ATOMG"
        };
        self.loops.len() == 1 && self.code.barriers > 0 && self.code.rows.iter().chain(&self.lone_rows).any(is_ticket)
    }

    /// The most of its global loads that wait for one another.
    pub fn longest_chain(&self, analysis: &Analysis) -> u32 {
        chains::longest(analysis, self.code.rows.iter().copied())
    }

    /// Its waits for global memory, if they are many and each is for a few loads.
    pub fn serial_waits(&self, analysis: &Analysis) -> Option<usize> {
        let trips = chains::round_trips(analysis, &self.code.rows);
        let least = if self.loops.is_empty() { MANY_TRIPS } else { (MANY_TRIPS - 1) * self.loops.len() };
        let small = trips.iter().filter(|&&loads| loads <= FEW_IN_FLIGHT).count();
        let are_fenced_in = trips.len() >= 2 * MANY_TRIPS && self.code.barriers >= trips.len();
        ((small >= least && 2 * small > trips.len()) || are_fenced_in).then_some(trips.len())
    }

    /// Those of them in which each load's address depends on the last load, if they have most of its loads.
    pub fn searches(&self, analysis: &Analysis) -> Vec<LoopId> {
        let searches =
            Vec::from_iter(self.inner_loops(analysis).into_iter().filter(|&id| chains::is_search(analysis, id)));
        let loads = self.code.count(|it| it.unit == Unit::Memory && it.operation == Operation::Load);
        if 2 * searches.len() > loads { searches } else { Vec::new() }
    }

    /// A good part of each turn of its loop is one thread's, while the others stand at a barrier.
    pub fn takes_turns(&self) -> bool {
        let waits = self.loops.len() == 1 && self.code.barriers > 0 && self.lone_crew == Crew::OneThread;
        waits && 2 * self.lone_rows.len() >= self.code.rows.len()
    }
}
