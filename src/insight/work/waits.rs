//! The ways in which a kernel's work waits for itself, so that no unit is kept busy.

use super::{Work, chains};
use crate::analysis::{Analysis, Crew, LoopId, Spacing, Unit};
use crate::insight::Inventory;
use crate::sass::Class;

const MANY_TRIPS: usize = 4;
const FEW_IN_FLIGHT: usize = 2;
/// In instructions. Other warps fill the waits of a longer one.
const LIGHT_TURN: usize = 80;
/// With over one instruction in this many an atomic at an address from data, those set the pace.
const ATOMIC_PART: usize = 12;
const DEEP_CHAIN: u32 = 8;
const SWAP_ROWS: usize = 24;
/// In instructions.
const SHORT_LOOP: usize = 150;

/// Why no unit is kept busy.
pub enum Wait {
    /// Each turn may poll for another block's result.
    OtherBlocks,
    /// It polls for that, and then works in a few lanes at a time.
    LinkInAChain,
    FencedAtomics,
    /// This many atomics retry a compare-and-swap.
    Swaps(usize),
    /// In each of these, a load waits for the last.
    Searches(Vec<LoopId>),
    /// Each turn's come from the last one's loads.
    Addresses,
    /// This many of its loads wait for one another.
    Chain(u32),
    /// Each turn tests what it loaded.
    Tests,
    FewLanes,
    /// This many atomics go where the data send them.
    Contention(usize),
    /// The block waits for it in each turn.
    OneThread,
    /// The loops of other warps are slower.
    Roles(Vec<LoopId>),
}

impl Work<'_> {
    pub fn wait(&self, analysis: &Analysis) -> Option<Wait> {
        let Self { loops, code, .. } = self;
        let is_short = code.rows.len() <= SHORT_LOOP;
        let polls = analysis.wait_for_other_blocks(code.rows.iter().chain(&self.lone_rows).copied()).is_some();
        let is_a_link = !loops.is_empty() && (is_short || code.matrix_products() == 0);
        let accesses = code.count(|it| it.unit == Unit::Memory);
        let (swaps, searches) = (self.swaps(analysis), self.searches(analysis));
        Some(match () {
            () if polls && is_a_link => Wait::OtherBlocks,
            () if polls && !self.thin_rows.is_empty() => Wait::LinkInAChain,
            () if code.has_fenced_atomics() && (is_short || !polls) => Wait::FencedAtomics,
            () if swaps > 1 => Wait::Swaps(swaps),
            () if !searches.is_empty() => Wait::Searches(searches),
            () if let Some(atomics) = self.scattered_atomics(analysis) => Wait::Contention(atomics),
            () if let Some(depth) = self.chain_through_shared(analysis) => Wait::Chain(depth),
            () if self.is_a_search(analysis) => Wait::Addresses,
            () if self.exits_on_data(analysis) && accesses <= 2 * loops.len() => Wait::Tests,
            () if 2 * self.thin_rows.len() > code.rows.len() => Wait::FewLanes,
            () if self.takes_turns() && !self.is_a_role() => Wait::OneThread,
            () => Wait::Roles(Some(self.rival_roles(analysis)).filter(|roles| !roles.is_empty())?),
        })
    }

    /// Each turn of its loops must wait for the loads of the one before.
    fn is_a_search(&self, analysis: &Analysis) -> bool {
        !self.loops.is_empty()
            && self.code.barriers == 0
            && self.loops.iter().all(|&id| chains::is_search(analysis, id))
    }

    /// Each of its loops tests what it loads, to know whether to go on.
    fn exits_on_data(&self, analysis: &Analysis) -> bool {
        !self.loops.is_empty() && self.loops.iter().all(|&id| chains::exits_on_data(analysis, id))
    }

    /// The atomics that it makes of an operation on halves and a compare-and-swap, in a loop.
    fn swaps(&self, analysis: &Analysis) -> usize {
        let is_swap = |&&row: &&usize| {
            let Some(id) = analysis.rows[row].innermost_loop else { return false };
            let adds = |row: usize| matches!(analysis.rows[row].effects.class, Class::Half);
            analysis.instruction(row).syntax().has("CAS")
                && (analysis.loops[id].header..=analysis.loops[id].latch).take(SWAP_ROWS).any(adds)
        };
        self.code.rows.iter().filter(is_swap).count()
    }

    /// They outnumber its loads, and are global or much of a short turn, as in a histogram.
    fn scattered_atomics(&self, analysis: &Analysis) -> Option<usize> {
        let is_by_data = |&&row: &&usize| {
            let is_atomic = Inventory::is_atomic(analysis.instruction(row).syntax().opcode);
            is_atomic && analysis.threads().pattern(row).is_none_or(|it| it.spacing == Spacing::Indexed)
        };
        let atomics = self.code.rows.iter().filter(is_by_data).count();
        let loads = self.code.far_loads();
        let are_far = self.code.count(|it| it.opcode == "ATOMS") == 0;
        let is_much = are_far || ATOMIC_PART * atomics >= self.code.rows.len();
        let is_indexed = |&row: &usize| {
            Inventory::is_atomic(analysis.instruction(row).syntax().opcode) && analysis.threads().pattern(row).is_some()
        };
        // One whose address is not followed may only be to a total.
        let least = if self.code.rows.iter().any(is_indexed) { 1 } else { MANY_TRIPS };
        (is_much && atomics >= loads.max(least)).then_some(atomics)
    }

    /// The depth of a long chain of loads that may be from shared memory.
    fn chain_through_shared(&self, analysis: &Analysis) -> Option<u32> {
        self.may_stay_in_shared(analysis).then(|| self.longest_chain(analysis)).filter(|&depth| depth >= DEEP_CHAIN)
    }

    /// The times that a warp stops for global memory.
    pub fn round_trips(&self, analysis: &Analysis) -> usize {
        chains::round_trips(analysis, &self.code.rows).len()
    }

    /// Each turn makes a load or two, and then the block meets more than once before the next.
    pub fn loads_then_meets(&self, analysis: &Analysis) -> bool {
        let loads = self.code.far_loads();
        let has_shuffles = self.code.count(|it| it.opcode == "SHFL") > 0;
        let waits = self.round_trips(analysis) > 0;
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
        let is_light = self.code.loaded_bytes < Inventory::BYTES_PER_WAIT;
        self.loops.len() == 1
            && self.code.barriers > 0
            && is_light
            && self.code.rows.iter().chain(&self.lone_rows).any(is_ticket)
    }

    /// The most of its global loads that wait for one another.
    pub fn longest_chain(&self, analysis: &Analysis) -> u32 {
        chains::longest(analysis, self.code.rows.iter().copied())
    }

    /// Its inner loops in which each load's address depends on the last load, if they have most of its loads, or one for each of the rest.
    fn searches(&self, analysis: &Analysis) -> Vec<LoopId> {
        let searches =
            Vec::from_iter(self.inner_loops(analysis).into_iter().filter(|&id| chains::is_search(analysis, id)));
        let loads = self.code.far_loads();
        if 2 * searches.len() > loads || (searches.len() >= MANY_TRIPS && 2 * searches.len() == loads) {
            searches
        } else {
            Vec::new()
        }
    }

    /// A good part of each turn of its loop is one thread's, while the others stand at a barrier.
    fn takes_turns(&self) -> bool {
        let waits = self.loops.len() == 1 && self.code.barriers > 0 && self.lone_crew == Crew::OneThread;
        waits && 2 * self.lone_rows.len() >= self.code.rows.len()
    }
}

/// The waits for global memory in code with this many chief loops, if they are many and each is for a few loads.
pub fn in_a_row(analysis: &Analysis, code: &Inventory<'_>, loops: usize) -> Option<usize> {
    let trips = chains::round_trips(analysis, &code.rows);
    let least = if loops == 0 { MANY_TRIPS } else { (MANY_TRIPS - 1) * loops };
    let small = trips.iter().filter(|&&loads| loads <= FEW_IN_FLIGHT).count();
    let are_fenced_in = trips.len() >= 2 * MANY_TRIPS && code.barriers >= trips.len();
    ((small >= least && 2 * small > trips.len()) || are_fenced_in).then_some(trips.len())
}
