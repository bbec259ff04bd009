//! Which registers hold a value that will be read, at every row.
//!
//! Liveness of one register does not depend on another's, so a callee is summed up by what it
//! reads and by what passes through it. Each call site applies that summary to its own needs, and
//! no two sites are ever merged.

pub(super) mod abi;
mod callees;
mod needs;
#[cfg(test)]
mod tests;

pub(super) use callees::MAX_FUNCTIONS;

use super::graph::{Graph, record};
use super::{BlockId, FunctionId, Functions, Row};
use crate::sass::{Condition, Flow, Kernel, Reg, RegFile, RegSet};
use index_vec::IndexVec;
use needs::Needs;
use std::collections::{BTreeMap, HashMap};

/// What a call does to its caller's registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// `None` for an indirect or external call.
    pub callee: Option<FunctionId>,
    pub reads: RegSet,
    /// It may write these.
    pub writes: RegSet,
    /// Those of `writes` that come back with a new value, rather than saved and restored.
    pub results: RegSet,
    /// The callee's rows show this site's registers.
    pub is_drawn: bool,
    /// The most general registers that are live in the callee beyond those live at the call.
    pub adds: Option<u8>,
}

fn everything() -> RegSet {
    RegFile::ALL.iter().fold(RegSet::EMPTY, |all, file| all | file.all())
}

/// Fills in each row's live registers.
pub fn solve(kernel: &Kernel, graph: &Graph, functions: &Functions, rows: &mut [Row]) -> BTreeMap<usize, CallSite> {
    let has_calls = rows.iter().any(|row| row.is_call() || row.flow == Flow::Return);
    let mut solver = Solver {
        graph,
        functions,
        rows,
        handed_over: if has_calls { abi::handed_over(graph, rows) } else { HashMap::new() },
        written_from: graph.per_block(RegSet::EMPTY),
        passing: IndexVec::new(),
    };
    let mut through = Vec::new();
    if has_calls {
        solver.find_writes();
        through = solver.find_passing();
    }
    let needs = solver.fixed_point(Question::Read);
    let mut live_in = solver.per_row(Question::Read, &needs);
    let mut calls = solver.call_sites(&needs);
    drop(needs);

    // A kernel starts with empty registers; an excerpt or a device function starts with anything.
    let starts_empty = !kernel.code.is_excerpt()
        && kernel.code.instructions.first().is_some_and(|first| first.address == 0)
        && kernel.info.is_entry != Some(false)
        && functions.first().is_some_and(|body| !body.returns);
    let defined = solver.defined(starts_empty);
    if has_calls {
        callees::draw(functions, rows, &defined, &through, &mut live_in, &mut calls);
    }
    for (at, row) in rows.iter_mut().enumerate() {
        row.live_in = live_in[at] & defined[at];
        row.occupied = occupied(row, row.live_in);
        row.live = row.occupied.count(RegFile::R) as u8;
    }
    calls
}

/// Whatever is live after a row is either live before it or written by it.
fn occupied(row: &Row, live_in: RegSet) -> RegSet {
    live_in | row.effects.reads | row.effects.writes | Reg::STACK_POINTER.into()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// Will this function or its callees read the value?
    Read,
    /// Can the value reach the function's return without being overwritten?
    Survives,
}

type NeedsAtStart = IndexVec<BlockId, Needs>;

struct Solver<'a> {
    graph: &'a Graph,
    functions: &'a Functions,
    rows: &'a [Row],
    handed_over: HashMap<usize, RegSet>,
    /// For each block, what may be written from there on, callees included.
    written_from: IndexVec<BlockId, RegSet>,
    /// For each block, the answer to [`Question::Survives`] at its start.
    passing: IndexVec<BlockId, RegSet>,
}

impl Solver<'_> {
    fn find_writes(&mut self) {
        let (graph, rows, written_from) = (self.graph, self.rows, &mut self.written_from);
        graph.solve_backward(|id| {
            let block = &graph.blocks[id];
            let here = rows[block.rows.clone()].iter().map(|row| row.effects.writes);
            let later = block.successors.iter().chain(&block.callee).map(|&next| written_from[next]);
            let unseen = (rows[block.last()].flow == Flow::OpaqueCall).then(|| *abi::SCRATCH);
            let written = here.chain(later).chain(unseen).fold(RegSet::EMPTY, |all, more| all | more);
            record(&mut written_from[id], written)
        });
    }

    /// Returns the answer to [`Question::Survives`] before each row.
    fn find_passing(&mut self) -> Vec<RegSet> {
        let survivors = self.fixed_point(Question::Survives);
        self.passing = survivors.iter().map(Needs::live).collect();
        self.per_row(Question::Survives, &survivors)
    }

    /// The answer at the start of each block.
    fn fixed_point(&self, question: Question) -> NeedsAtStart {
        let mut at_start = self.graph.per_block(Needs::NONE);
        self.graph.solve_backward(|block| {
            let needs = self.walk_back(question, &at_start, block, |_, _| {});
            record(&mut at_start[block], needs)
        });
        at_start
    }

    fn per_row(&self, question: Question, at_start: &NeedsAtStart) -> Vec<RegSet> {
        let mut before = vec![RegSet::EMPTY; self.rows.len()];
        for &block in &self.graph.postorder {
            self.walk_back(question, at_start, block, |row, live| before[row] = live);
        }
        before
    }

    fn walk_back(
        &self,
        question: Question,
        at_start: &NeedsAtStart,
        block: BlockId,
        mut visit: impl FnMut(usize, RegSet),
    ) -> Needs {
        let rows = self.graph.blocks[block].rows.clone();
        if question == Question::Survives && !self.is_called(rows.start) {
            return Needs::NONE;
        }
        let mut needs = self.at_end(question, at_start, block);
        for row in rows.rev() {
            match question {
                Question::Read => needs.step_back(&self.rows[row]),
                Question::Survives => needs.overwrite(&self.rows[row]),
            }
            visit(row, needs.live());
        }
        needs
    }

    /// Whether the row is in a callee. A lone function can also call itself.
    fn is_called(&self, row: usize) -> bool {
        self.rows[row].function != FunctionId::BODY || !self.functions[FunctionId::BODY].call_sites.is_empty()
    }

    /// The needs as the block's last instruction hands over control.
    fn at_end(&self, question: Question, at_start: &NeedsAtStart, id: BlockId) -> Needs {
        let block = &self.graph.blocks[id];
        let last = &self.rows[block.last()];
        let next = at_start.get(id + 1).filter(|_| last.falls_through()).unwrap_or(&Needs::NONE);
        let handed_over = || self.handed_over.get(&block.last()).copied().unwrap_or_default();
        let mut taken = if last.is_call() { next.clone() } else { Needs::NONE };
        match (last.flow, block.callee) {
            (Flow::Next | Flow::Push(_), _) => return next.clone(),
            (Flow::Call, Some(callee)) => {
                taken.forget(self.written_from[callee]);
                if question == Question::Read {
                    taken.kill(everything() - self.passing[callee]);
                    taken.join(&at_start[callee]);
                } else {
                    taken.kill(everything() - at_start[callee].live());
                }
            }
            (Flow::Call | Flow::OpaqueCall, _) => {
                taken.forget(*abi::SCRATCH);
                taken.kill(*abi::SCRATCH);
                if question == Question::Read {
                    taken.need(handed_over());
                }
            }
            (Flow::Return, _) if question == Question::Survives => taken.need(everything()),
            (Flow::Return, _)
                if last.function == FunctionId::BODY || self.functions[last.function].call_sites.is_empty() =>
            {
                taken.need(handed_over());
            }
            (Flow::Return | Flow::Exit, _) => {}
            (Flow::Jump | Flow::IndirectJump | Flow::Pop(_), _) => {
                last.targets.iter().for_each(|&target| taken.join(&at_start[self.graph.block_of(target)]));
            }
        }

        let operand = if let Condition::Operand(predicate) = last.condition { Some(predicate) } else { None };
        let mut deciders = last.guard.into_iter().chain(operand);
        // A Kepler instruction that also pops may rewrite its own guard.
        let is_plain = last.effects.writes.is_empty();
        if is_plain {
            deciders.clone().for_each(|predicate| taken.assume(predicate, true));
        }
        match (deciders.next(), deciders.next()) {
            (None, _) if last.condition == Condition::Always => {}
            (Some(only), None) if is_plain && last.condition != Condition::Other => {
                let mut skipped = next.clone();
                skipped.assume(only, false);
                taken.join(&skipped);
            }
            _ => taken.join(next),
        }
        taken
    }

    fn call_sites(&self, at_start: &NeedsAtStart) -> BTreeMap<usize, CallSite> {
        let blocks = self
            .graph
            .blocks
            .iter()
            .filter(|block| self.rows[block.last()].is_call() && self.rows[block.last()].reachable);
        let sites = blocks.map(|block| {
            let (reads, writes) = match block.callee {
                Some(callee) => (at_start[callee].live(), self.written_from[callee]),
                None => (self.handed_over[&block.last()], *abi::SCRATCH),
            };
            let callee = block.callee.map(|callee| self.rows[self.graph.blocks[callee].rows.start].function);
            // A callee that moves the stack pointer follows the ABI. The compiler's helpers need not.
            let results = if writes.contains(Reg::STACK_POINTER) { writes & *abi::SCRATCH } else { writes };
            let site = CallSite { callee, reads, writes, results, is_drawn: false, adds: None };
            (block.last(), site)
        });
        sites.collect()
    }

    /// For each row, the registers that some path to it has written. Any other holds no value,
    /// even if an instruction such as PRMT reads it.
    fn defined(&self, starts_empty: bool) -> Vec<RegSet> {
        let graph = self.graph;
        if !starts_empty {
            return vec![everything(); self.rows.len()];
        }
        let mut before = vec![RegSet::EMPTY; self.rows.len()];
        let mut at_end = graph.per_block(RegSet::EMPTY);
        graph.solve_forward(|id| {
            let block = &graph.blocks[id];
            let after_call = |from: BlockId| match graph.blocks[from].callee {
                Some(callee) => self.written_from[callee],
                None if self.rows[graph.blocks[from].last()].is_call() => *abi::SCRATCH,
                None => RegSet::EMPTY,
            };
            let function = &self.functions[self.rows[block.rows.start].function];
            let by_pointer =
                id != BlockId::ENTRY && function.entry == block.rows.start && function.call_sites.is_empty();
            let mut defined = if by_pointer { everything() } else { RegSet::EMPTY };
            block.predecessors.iter().for_each(|&from| defined |= at_end[from] | after_call(from));
            block.callers.iter().for_each(|&from| defined |= at_end[from]);
            for row in block.rows.clone() {
                before[row] = defined;
                defined |= self.rows[row].effects.writes;
            }
            record(&mut at_end[id], defined)
        });
        before
    }
}
