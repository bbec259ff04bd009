//! The code that stands for a kernel: a path through its chief loops, or through all of it.

use super::Inventory;
use crate::analysis::{Analysis, Crew, LoopId};
use crate::sass::{Class, Operation, access_bytes};
use std::cmp::Reverse;

/// More would say the same again.
const MAX_LOOPS: usize = 4;
/// What one warp does alone is not set apart if it is less than one part in this many.
const LONE_PART: usize = 8;

pub struct Work<'a> {
    /// Those that one thread may all run, the likeliest first.
    pub loops: Vec<LoopId>,
    pub has_more_loops: bool,
    /// Chief loops that run in place of those.
    pub alternatives: Vec<LoopId>,
    pub code: Inventory<'a>,
    /// Who runs that.
    pub crew: Crew,
    /// What one warp or thread does besides, on the same path.
    pub lone_rows: Vec<usize>,
    pub lone_crew: Crew,
    /// The usual code that the path goes round.
    pub bypassed: usize,
}

impl<'a> Work<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let leading = analysis.leading_loops();
        let mut loops: Vec<LoopId> = Vec::new();
        let mut alternatives = Vec::new();
        // Of several versions of a loop, the one with the widest accesses is the fast path.
        let is_version = |id: &&LoopId| **id == leading[0] || analysis.are_alternatives(**id, leading[0]);
        let first = leading.iter().take(MAX_LOOPS).filter(is_version).min_by_key(|&&id| Reverse(widest(analysis, id)));
        for &id in first.into_iter().chain(leading.iter().filter(|&id| Some(id) != first).take(4 * MAX_LOOPS)) {
            let is_alternative = loops.iter().any(|&other| analysis.are_alternatives(id, other));
            if is_alternative { &mut alternatives } else { &mut loops }.push(id);
        }
        let has_more_loops = loops.len() > MAX_LOOPS;
        loops.truncate(MAX_LOOPS);
        let scopes = if loops.is_empty() { vec![None] } else { loops.iter().copied().map(Some).collect() };
        let path = Vec::from_iter(scopes.into_iter().flat_map(|scope| analysis.longest_path(scope)));
        let is_in = |&row: &usize| loops.is_empty() || analysis.loops_around(row).any(|id| loops.contains(&id));
        let usual = (0..analysis.rows.len()).filter(is_in).filter(|&row| analysis.does_work(row)).count();
        let bypassed = usual.saturating_sub(path.len());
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
        Self { loops, has_more_loops, alternatives, code, crew, lone_rows, lone_crew, bypassed }
    }

    /// A good part of each turn of its loop is one thread's, while the others stand at a barrier.
    pub fn takes_turns(&self) -> bool {
        let waits = self.loops.len() == 1 && self.code.barriers > 0 && self.lone_crew == Crew::OneThread;
        waits && 2 * self.lone_rows.len() >= self.code.rows.len()
    }
}

fn is_data_access(analysis: &Analysis, row: usize) -> bool {
    let effects = &analysis.rows[row].effects;
    effects.operation.accesses_memory() && !matches!(effects.class, Class::ConstantMemory | Class::Uniform)
}

fn widest(analysis: &Analysis, id: LoopId) -> u8 {
    let is_load = |&row: &usize| {
        let effects = &analysis.rows[row].effects;
        effects.class == Class::GlobalMemory && effects.operation == Operation::Load
    };
    let loads = (analysis.loops[id].header..=analysis.loops[id].latch).filter(is_load);
    loads.map(|row| access_bytes(&analysis.instruction(row).syntax())).max().unwrap_or(0)
}
