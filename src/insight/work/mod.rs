//! The code that stands for a kernel: a path through its chief loops, or through all of it.

mod chains;
mod loops;
mod path;

use super::Inventory;
use crate::analysis::{Analysis, Crew, LoopId, LoopKind, Unit};
use crate::sass::{Class, Operation};
use loops::Choice;
use path::{is_data_access, leave_out_fills, leave_out_flags, leave_out_other_sides, leave_out_unrolled_copies};

/// What one warp does alone is not set apart if it is less than one part in this many.
const LONE_PART: usize = 8;
/// The same for what a few lanes do.
const THIN_PART: usize = 4;
const MANY_TRIPS: usize = 4;
const FEW_IN_FLIGHT: usize = 2;
/// In instructions. Other warps fill the waits of a longer one.
const LIGHT_TURN: usize = 80;
/// Code outside a loop matters if it has this many instructions, and as many as this many turns.
const MUCH_CODE: usize = 300;
const MANY_TURNS: usize = 4;
const SWAP_ROWS: usize = 24;
const BUSY_ROLE: usize = 32;
/// Each takes a pass over the graph.
const MAX_ROLE_LOOPS: usize = 16;

pub struct Work<'a> {
    /// Those that one thread may all run, the likeliest first.
    pub loops: Vec<LoopId>,
    /// More of those, which are not counted.
    pub lesser_loops: Vec<LoopId>,
    /// Chief loops on other paths.
    pub alternatives: Vec<LoopId>,
    pub code: Inventory<'a>,
    /// Who runs that.
    pub crew: Crew,
    /// What one warp or thread does besides, on the same path.
    pub lone_rows: Vec<usize>,
    pub lone_crew: Crew,
    /// The inner loops that fill shared memory, which the path leaves out.
    pub fills: usize,
    /// The usual code that the path goes round.
    pub bypassed: usize,
}

impl<'a> Work<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let Choice { chief: loops, lesser: lesser_loops, alternatives } = Choice::of(analysis);
        let scopes = if loops.is_empty() { vec![None] } else { loops.iter().copied().map(Some).collect() };
        let mut path = Vec::from_iter(scopes.into_iter().flat_map(|scope| analysis.longest_path(scope)));
        path.sort_unstable();
        let is_in = |&row: &usize| loops.is_empty() || analysis.loops_around(row).any(|id| loops.contains(&id));
        let usual = (0..analysis.rows.len()).filter(is_in).filter(|&row| analysis.does_work(row)).count();
        let bypassed = usual.saturating_sub(path.len());
        let fills = leave_out_fills(analysis, &mut path);
        leave_out_unrolled_copies(analysis, &loops, &mut path);
        leave_out_flags(analysis, &mut path);
        leave_out_other_sides(analysis, &mut path);
        // One thread starts a bulk copy or a product in tensor memory for the whole block.
        let is_for_all = |row: usize| {
            let is_started = matches!(analysis.rows[row].effects.class, Class::Tensor | Class::GlobalMemory)
                && analysis.instruction(row).syntax().opcode.starts_with('U');
            is_started || analysis.crew(row) == Crew::Many
        };
        let (mut rows, mut lone_rows): (Vec<usize>, Vec<usize>) = path.iter().partition(|&&row| is_for_all(row));
        let lone_crew = lone_rows.iter().map(|&row| analysis.crew(row)).max().unwrap_or(Crew::Many);
        // The rest of the block may only find out that it has nothing to do.
        let is_all_lone = !rows.iter().any(|&row| is_data_access(analysis, row));
        let crew = if is_all_lone { lone_crew } else { Crew::Many };
        if is_all_lone || LONE_PART * lone_rows.len() < rows.len() {
            (rows, lone_rows) = (path, Vec::new());
        }
        let code = Inventory::of_rows(analysis, rows.into_iter());
        Self { loops, lesser_loops, alternatives, code, crew, lone_rows, lone_crew, fills, bypassed }
    }

    /// One turn, without the loops inside it.
    pub fn own_code(analysis: &'a Analysis, id: LoopId) -> Inventory<'a> {
        let mut path = analysis.longest_path(Some(id));
        leave_out_unrolled_copies(analysis, &[id], &mut path);
        Inventory::of_rows(analysis, path.into_iter().filter(|&row| analysis.rows[row].innermost_loop == Some(id)))
    }

    /// What a thread runs once besides, if that is much and no loop is around its own.
    pub fn surroundings(&self, analysis: &'a Analysis) -> Option<Inventory<'a>> {
        let is_outermost = !self.loops.is_empty() && self.loops.iter().all(|&id| analysis.loops[id].parent.is_none());
        let is_outside =
            |&row: &usize| analysis.work_loops_around(row).next().is_none() && analysis.crew(row) == Crew::Many;
        let rows = is_outermost.then(|| analysis.longest_path(None))?;
        let code = Inventory::of_rows(analysis, rows.into_iter().filter(is_outside));
        (code.rows.len() >= MUCH_CODE.max(MANY_TURNS * self.code.rows.len())).then_some(code)
    }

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

    /// The loops of other warps that work as hard as its own on every tile: on exponentials, or on copying piece by piece.
    pub fn rival_roles(&self, analysis: &Analysis) -> Vec<LoopId> {
        let Some(&main) = self
            .loops
            .first()
            .filter(|_| self.code.waits_on_mbarrier && self.code.count(|it| it.opcode.starts_with("UTC")) > 0)
        else {
            return Vec::new();
        };
        let is_rival = |&id: &LoopId| {
            let code = Work::own_code(analysis, id);
            code.rows.len() > self.code.rows.len()
                && code.count(|it| matches!(it.opcode, "MUFU" | "LDGSTS")) >= BUSY_ROLE
        };
        let is_long =
            |&id: &LoopId| analysis.loops[id].latch.abs_diff(analysis.loops[id].header) > self.code.rows.len();
        let others = analysis
            .loops
            .indices()
            .filter(is_long)
            .take(MAX_ROLE_LOOPS)
            .filter(|&id| analysis.are_alternatives(id, main));
        others.filter(is_rival).collect()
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

    /// Most of its accesses are generic, and it makes generic pointers to shared memory.
    pub fn may_stay_in_shared(&self, analysis: &Analysis) -> bool {
        let generic = self.code.count(|it| matches!(it.opcode, "LD" | "ST"));
        2 * generic > self.code.count(|it| it.unit == Unit::Memory)
            && analysis.kernel.code.instructions.iter().any(|it| it.text.ends_with("SR_SWINHI"))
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

    /// The loops on its path, apart from the chief ones.
    pub fn inner_loops(&self, analysis: &Analysis) -> Vec<LoopId> {
        let is_counted = |&id: &LoopId| {
            let is_work = analysis.runs().loops[id].kind == LoopKind::Work;
            is_work && !self.loops.contains(&id) && self.code.rows.binary_search(&analysis.loops[id].latch).is_ok()
        };
        let mut loops = Vec::from_iter(analysis.loops.indices().filter(is_counted));
        loops.sort_by_key(|&id| analysis.loops[id].header);
        loops
    }

    /// Those of them in which each load's address depends on the last load, if they have most of its loads.
    pub fn searches(&self, analysis: &Analysis) -> Vec<LoopId> {
        let searches =
            Vec::from_iter(self.inner_loops(analysis).into_iter().filter(|&id| chains::is_search(analysis, id)));
        let loads = self.code.count(|it| it.unit == Unit::Memory && it.operation == Operation::Load);
        if 2 * searches.len() > loads { searches } else { Vec::new() }
    }

    /// A loop beside its main one, with a longer turn or one that few lanes go through, but likely fewer of them.
    pub fn longer_neighbour(&self, analysis: &Analysis) -> Option<LoopId> {
        let &[main] = &self.loops[..] else { return None };
        let (around, fills) = (analysis.loops[main].parent?, analysis.fill_loops());
        let is_longer = |&id: &LoopId| {
            let is_beside = analysis.loops[id].parent == Some(around) && !analysis.are_alternatives(id, main);
            let size = || analysis.longest_path(Some(id)).len();
            let is_thin =
                || (analysis.loops[id].header..=analysis.loops[id].latch).any(|row| analysis.attendance(row).is_thin);
            is_beside
                && id != main
                && !fills[id]
                && (size() > 2 * self.code.rows.len() || (is_thin() && 2 * size() > self.code.rows.len()))
        };
        analysis.loops.indices().find(is_longer)
    }

    /// Much of it is for a few lanes of each warp, which the rest wait for.
    pub fn thin_rows(&self, analysis: &Analysis) -> Vec<usize> {
        let is_thin = |&row: &usize| analysis.attendance(row).is_thin;
        let rows = Vec::from_iter(self.code.rows.iter().copied().filter(is_thin));
        if THIN_PART * rows.len() >= self.code.rows.len() { rows } else { Vec::new() }
    }

    /// Each turn of its outermost loops both loads and stores.
    pub fn goes_in_steps(&self, analysis: &Analysis) -> bool {
        let has = |operation| self.code.count(|it| it.unit == Unit::Memory && it.operation == operation) > 0;
        let is_outermost = |&id: &LoopId| analysis.loops[id].parent.is_none();
        !self.loops.is_empty() && self.loops.iter().all(is_outermost) && has(Operation::Load) && has(Operation::Store)
    }

    /// It looks like the part of some warps in a pipeline, where others work meanwhile.
    pub fn is_a_role(&self) -> bool {
        self.code.waits_on_mbarrier || self.code.count(|it| it.unit == Unit::Tensor) > 0
    }

    /// A good part of each turn of its loop is one thread's, while the others stand at a barrier.
    pub fn takes_turns(&self) -> bool {
        let waits = self.loops.len() == 1 && self.code.barriers > 0 && self.lone_crew == Crew::OneThread;
        waits && 2 * self.lone_rows.len() >= self.code.rows.len()
    }
}
