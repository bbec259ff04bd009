//! The code that stands for a kernel: a path through its chief loops, or through all of it.

mod beside;
mod bound;
mod chains;
mod habits;
mod loops;
mod path;
mod traffic;
mod waits;

pub use loops::{Choice, fallbacks};
pub use traffic::{Bulk, Fall};
pub use waits::Wait;

use super::Inventory;
use crate::analysis::{Analysis, Crew, LoopId, LoopKind, Trips, Unit};
use crate::sass::{Class, Operation};
use path::{leave_out_fills, leave_out_flags, leave_out_other_sides, leave_out_unrolled_copies};

/// What one warp does alone is not set apart if it is less than one part in this many.
const LONE_PART: usize = 8;
/// The same for what a few lanes do.
const THIN_PART: usize = 4;

pub struct Work<'a> {
    /// Those that one thread may all run, the likeliest first.
    pub loops: Vec<LoopId>,
    pub code: Inventory<'a>,
    /// Who runs that.
    pub crew: Crew,
    /// What one warp or thread does besides, on the same path.
    pub lone_rows: Vec<usize>,
    pub lone_crew: Crew,
    /// The path leaves out inner loops that fill shared memory.
    pub omits_fills: bool,
    /// The usual code that the path goes round.
    pub bypassed: usize,
    /// What only a few lanes of each warp run while the rest wait, if that is much.
    pub thin_rows: Vec<usize>,
    /// Its waits for global memory, if they are many and each is for a few loads.
    pub serial_waits: Option<usize>,
    pub bulk: Option<Bulk>,
}

impl<'a> Work<'a> {
    /// With no loops, that of the whole kernel.
    pub fn of(analysis: &'a Analysis, loops: Vec<LoopId>) -> Self {
        let scopes = if loops.is_empty() { vec![None] } else { loops.iter().copied().map(Some).collect() };
        let mut path = Vec::from_iter(scopes.into_iter().flat_map(|scope| analysis.longest_path(scope)));
        path.sort_unstable();
        let is_in = |&row: &usize| loops.is_empty() || analysis.loops_around(row).any(|id| loops.contains(&id));
        let usual = (0..analysis.rows.len()).filter(is_in).filter(|&row| analysis.does_work(row)).count();
        let bypassed = usual.saturating_sub(path.len());
        let omits_fills = leave_out_fills(analysis, &mut path);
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
        let is_all_lone = !rows.iter().any(|&row| analysis.is_data_access(row));
        let crew = if is_all_lone { lone_crew } else { Crew::Many };
        if is_all_lone || LONE_PART * lone_rows.len() < rows.len() {
            (rows, lone_rows) = (path, Vec::new());
        }
        let code = Inventory::of_rows(analysis, rows.into_iter());
        let thin_rows = thin_rows(analysis, &code);
        let serial_waits = waits::in_a_row(analysis, &code, loops.len());
        let bulk = Bulk::of(analysis);
        Self { loops, code, crew, lone_rows, lone_crew, omits_fills, bypassed, thin_rows, serial_waits, bulk }
    }

    /// One turn, without the loops inside it.
    pub fn own_code(analysis: &'a Analysis, id: LoopId) -> Inventory<'a> {
        let mut path = analysis.longest_path(Some(id));
        leave_out_unrolled_copies(analysis, &[id], &mut path);
        Inventory::of_rows(analysis, path.into_iter().filter(|&row| analysis.rows[row].innermost_loop == Some(id)))
    }

    /// Most of its accesses are generic, and it makes generic pointers to shared memory.
    pub fn may_stay_in_shared(&self, analysis: &Analysis) -> bool {
        let generic = self.code.count(|it| matches!(it.opcode, "LD" | "ST"));
        2 * generic > self.code.count(|it| it.unit == Unit::Memory)
            && analysis.kernel.code.instructions.iter().any(|it| it.reads_shared_window(analysis.kernel.info.arch))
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

    /// Its loops are counted, and take at least this many turns.
    pub fn outweighs(&self, analysis: &Analysis, turns: usize) -> bool {
        let is_long =
            |&id: &LoopId| matches!(analysis.runs().loops[id].trips, Trips::Constant(own) if own as usize >= turns);
        self.loops.iter().all(is_long)
    }

    /// Each turn of its outermost loops both loads and stores.
    pub fn goes_in_steps(&self, analysis: &Analysis) -> bool {
        let has = |operation| self.code.count(|it| it.unit == Unit::Memory && it.operation == operation) > 0;
        let is_outermost = |&id: &LoopId| analysis.loops[id].parent.is_none();
        !self.loops.is_empty() && self.loops.iter().all(is_outermost) && has(Operation::Load) && has(Operation::Store)
    }

    /// It looks like the part of some warps in a pipeline, where others work meanwhile.
    pub fn is_a_role(&self) -> bool {
        self.code.waits_on_mbarrier || self.code.matrix_products() > 0
    }
}

fn thin_rows(analysis: &Analysis, code: &Inventory<'_>) -> Vec<usize> {
    let rows = Vec::from_iter(code.rows.iter().copied().filter(|&row| analysis.attendance(row).is_thin));
    if THIN_PART * rows.len() >= code.rows.len() { rows } else { Vec::new() }
}
