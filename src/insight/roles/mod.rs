//! Which warpgroup of a block takes which `setmaxnreg`, and the registers that they share.

mod known;
#[cfg(test)]
mod tests;

use crate::analysis::{Analysis, BlockId, FunctionId, Launch, REGISTER_GRANULE, WARP, record};
use crate::sass::{Class, Condition, Flow, Operation, flow};
use index_vec::IndexVec;
use known::Known;
use std::collections::BTreeSet;

const WARPGROUP: u32 = 4 * WARP;
/// What a block of any size can have, and so the end of any search over its warpgroups.
const MAX_POOL: u32 = 65_536;

pub struct Roles {
    /// What each thread starts with.
    pub at_launch: u32,
    pub warpgroups: Vec<Warpgroup>,
}

pub struct Warpgroup {
    pub threads: u32,
    /// Every count that it may work under. Empty if it only exits.
    pub budgets: BTreeSet<u32>,
}

impl Roles {
    /// `None` without `setmaxnreg`, a register count or a block size that can launch.
    pub fn of(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let mut setters = analysis.rows.iter().filter(|row| row.effects.operation == Operation::SetBudget).peekable();
        setters.peek()?;
        let info = &analysis.kernel.info;
        let at_launch = info.registers?.max(1).checked_next_multiple_of(REGISTER_GRANULE)?;
        let threads = launch.block_size.or(info.block_size)?.checked_next_multiple_of(WARP)?;
        if at_launch.checked_mul(threads)? > MAX_POOL || setters.any(|row| row.function != FunctionId::BODY) {
            return None;
        }
        let walker = Walker::new(analysis, at_launch);
        let warpgroup =
            |first: u32| Warpgroup { threads: WARPGROUP.min(threads - first), budgets: walker.budgets(first) };
        Some(Self { at_launch, warpgroups: (0..threads).step_by(WARPGROUP as usize).map(warpgroup).collect() })
    }

    pub fn threads(&self) -> u32 {
        self.warpgroups.iter().map(|group| group.threads).sum()
    }

    /// `setmaxnreg` only moves registers within those that the block was launched with.
    pub fn pool(&self) -> u32 {
        self.at_launch * self.threads()
    }

    /// The least that the warpgroups hold together once each has its role.
    pub fn claimed(&self) -> u32 {
        self.warpgroups.iter().map(|group| group.threads * group.budgets.first().unwrap_or(&0)).sum()
    }

    /// Each warpgroup has one budget for good, so [`Self::claimed`] is exact.
    pub fn are_settled(&self) -> bool {
        self.warpgroups.iter().all(|group| group.budgets.len() == 1)
    }

    /// Those whose smallest budget this is.
    pub fn threads_with(&self, budget: u32) -> u32 {
        self.warpgroups.iter().filter(|group| group.budgets.first() == Some(&budget)).map(|group| group.threads).sum()
    }
}

/// Follows one thread, and takes both ways at a branch that its index does not decide.
struct Walker<'a> {
    analysis: &'a Analysis,
    at_launch: u32,
    /// Whether a `setmaxnreg` is in the block or can follow it.
    leads_to_setter: IndexVec<BlockId, bool>,
    /// The kernel reads no other thread index than x, so x numbers its threads.
    is_flat: bool,
}

#[derive(Clone, PartialEq)]
struct State {
    known: Known,
    /// On some path to here, no `setmaxnreg` has run.
    may_be_unset: bool,
}

impl<'a> Walker<'a> {
    fn new(analysis: &'a Analysis, at_launch: u32) -> Self {
        let graph = &analysis.graph;
        let mut leads_to_setter = graph.per_block(false);
        graph.solve_backward(|id| {
            let block = &graph.blocks[id];
            let leads = block.successors.iter().any(|&next| leads_to_setter[next])
                || analysis.rows[block.rows.clone()].iter().any(|row| row.effects.operation == Operation::SetBudget);
            record(&mut leads_to_setter[id], leads)
        });
        let mut texts = analysis.kernel.code.instructions.iter().map(|instruction| &instruction.text);
        let is_flat = !texts.any(|text| text.ends_with("SR_TID.Y") || text.ends_with("SR_TID.Z"));
        Self { analysis, at_launch, leads_to_setter, is_flat }
    }

    fn budgets(&self, thread: u32) -> BTreeSet<u32> {
        let graph = &self.analysis.graph;
        let mut budgets = BTreeSet::new();
        let mut at_start = graph.per_block(None::<State>);
        at_start[BlockId::ENTRY] = Some(State { known: Known::default(), may_be_unset: true });
        let mut work = BTreeSet::from([BlockId::ENTRY]);
        while let Some(id) = work.pop_first() {
            let Some(mut state) = at_start[id].clone() else { continue };
            if !self.leads_to_setter[id] && !state.may_be_unset {
                continue;
            }
            for row in graph.blocks[id].rows.clone() {
                budgets.extend(self.step(&mut state, row, thread));
            }
            for next in self.successors(id, &state.known) {
                let mut merged = state.clone();
                if let Some(earlier) = &at_start[next] {
                    merged.known.meet(&earlier.known);
                    merged.may_be_unset |= earlier.may_be_unset;
                }
                let has_changed = record(&mut at_start[next], Some(merged));
                work.extend(has_changed.then_some(next));
            }
        }
        budgets
    }

    /// Runs a row, and returns a budget that it shows the thread to have.
    fn step(&self, state: &mut State, at: usize, thread: u32) -> Option<u32> {
        let (analysis, row) = (self.analysis, &self.analysis.rows[at]);
        let runs = row.guard.map_or(Some(true), |guard| state.known.holds(guard));
        state.known.run(&analysis.instruction(at).syntax(), row.effects.writes, self.is_flat.then_some(thread));
        if row.is_call() {
            state.known = Known::default();
        }
        if runs == Some(false) {
            return None;
        }
        if row.effects.operation == Operation::SetBudget {
            state.may_be_unset &= runs.is_none();
            return row.budget.map(u32::from);
        }
        // An early exit is no role.
        let stores = row.effects.operation == Operation::Store && row.effects.class != Class::LocalMemory;
        let works = stores || analysis.work_loops_around(at).next().is_some();
        (works && state.may_be_unset && !self.leads_to_setter[analysis.graph.block_of(at)]).then_some(self.at_launch)
    }

    fn successors(&self, id: BlockId, known: &Known) -> Vec<BlockId> {
        let graph = &self.analysis.graph;
        let last = graph.blocks[id].last();
        let row = &self.analysis.rows[last];
        let guard = row.guard.map_or(Some(true), |guard| known.holds(guard));
        let condition = match flow(&self.analysis.instruction(last).syntax()).1 {
            Condition::Always => Some(true),
            Condition::Operand(predicate) => known.holds(predicate),
            Condition::Other => None,
        };
        let is_taken = known::all([guard, condition]).filter(|_| matches!(row.flow, Flow::Jump | Flow::Exit));
        let targets = self.analysis.targets(last);
        let is_open = |&next: &BlockId| match (is_taken, graph.blocks[next].rows.start) {
            (Some(true), start) => targets.contains(&start),
            (Some(false), start) => start == last + 1,
            (None, _) => true,
        };
        graph.blocks[id].successors.iter().copied().filter(is_open).collect()
    }
}
