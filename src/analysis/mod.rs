//! Control flow, loops, liveness, peaks, spills, occupancy and time of one kernel.
//!
//! A *row* is an index into the kernel's instructions.

mod approximation;
mod budgets;
mod control;
mod dominators;
mod dynamic_shared;
mod figures;
mod focus;
mod graph;
mod ids;
mod linked;
mod liveness;
mod loops;
mod memory;
mod occupancy;
mod peaks;
mod ranges;
mod recursion;
mod runs;
mod scoreboards;
#[cfg(test)]
pub mod testing;
mod threads;
mod time;
mod values;

pub use crate::sass::{Class, Spills, Traffic};
pub use approximation::Approximation;
pub use control::Function;
pub use figures::{Certainty, Figure, Figures};
pub use graph::record;
pub use ids::{BlockId, FunctionId, LoopId};
pub use liveness::CallSite;
pub use loops::Loop;
pub use memory::{Access, AccessKind, immediate};
pub use occupancy::{
    Launch, Limit, MAX_BLOCK_SIZE, MAX_REGISTERS, Multiprocessor, Occupancy, REGISTER_GRANULE, Unknown, WARP,
};
pub use peaks::Peak;
pub use ranges::LiveRange;
pub use runs::{LoopKind, Runs, Trips};
pub use threads::{Crew, Grid, Hint, LINE, Pattern, SECTOR, Spacing, Threads, Visit};
pub use time::{Bound, Estimate, LoopTime, Ratio, Relief, Time, Unit};

use crate::sass::{Condition, Effects, Flow, Instruction, Kernel, Predicate, RegSet};
use graph::Graph;
use index_vec::IndexVec;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use values::Body;

pub type Functions = IndexVec<FunctionId, Function>;

pub struct Analysis {
    pub kernel: Kernel,
    /// One per instruction.
    pub rows: Vec<Row>,
    /// The kernel's body first, then its embedded callees in order of address.
    pub functions: Functions,
    /// An inner loop comes before the loop around it.
    pub loops: IndexVec<LoopId, Loop>,
    /// By the call's row.
    pub calls: BTreeMap<usize, CallSite>,
    /// Those of `functions` that can call themselves, directly or not.
    pub recursive: BTreeSet<FunctionId>,
    /// Ranked, highest first. The first is the hottest point.
    pub peaks: Vec<Peak>,
    /// With those of its callees, also of those that have a code section of their own.
    pub spills: Figure<Spills>,
    /// The compiler's tags say which of its rows are spills. Otherwise that is inferred.
    pub has_exact_accesses: bool,
    /// What callees store and reload of their callers' registers.
    pub saves: Traffic,
    /// Every register that is occupied on some row.
    pub used: RegSet,
    /// Reasons why liveness may be off.
    pub approximate: Vec<Approximation>,
    pub graph: Graph,
    /// These take as long as all the rest, and a table of figures needs none of them.
    runs: OnceLock<Runs>,
    time: OnceLock<Option<Time>>,
    leading_loops: OnceLock<Vec<LoopId>>,
    loop_forms: OnceLock<focus::Forms>,
    /// By row.
    working: OnceLock<Vec<bool>>,
}

#[derive(Default)]
pub struct Row {
    pub effects: Effects,
    pub guard: Option<Predicate>,
    /// As resolved in context: a CALL that only leaves a loop is a jump here.
    pub flow: Flow,
    condition: Condition,
    /// The rows that it may branch to or call.
    targets: Box<[usize]>,
    /// Live just before it runs.
    pub live_in: RegSet,
    /// Live before, live after or written, and always R1.
    pub occupied: RegSet,
    /// The general registers in `occupied`: the gutter's number.
    pub live: u8,
    pub memory: Option<Access>,
    pub function: FunctionId,
    pub innermost_loop: Option<LoopId>,
    pub loop_depth: u8,
    /// The registers per thread that `setmaxnreg` has left it, if that has run.
    pub budget: Option<u16>,
    /// False for the padding that never runs.
    pub reachable: bool,
}

impl Row {
    pub fn is_call(&self) -> bool {
        matches!(self.flow, Flow::Call | Flow::OpaqueCall)
    }

    /// What it stores or reloads of a spilled value.
    pub fn spill_bytes(&self) -> u32 {
        self.memory.filter(Access::is_spill).map_or(0, |access| access.bytes.into())
    }

    /// Whether the next row can follow this one, counting a call as one step.
    fn falls_through(&self) -> bool {
        matches!(self.flow, Flow::Next | Flow::Push(_))
            || self.is_call()
            || self.guard.is_some()
            || self.condition != Condition::Always
    }

    /// The rows that it may branch to within its function.
    fn jumps(&self) -> &[usize] {
        if matches!(self.flow, Flow::Jump | Flow::IndirectJump | Flow::Pop(_)) { &self.targets } else { &[] }
    }

    pub fn never_runs(&self) -> bool {
        self.guard.is_some_and(Predicate::is_never)
    }
}

/// The rows that can follow `row` in its function, stepping over calls.
fn successors(rows: &[Row], row: usize) -> impl Iterator<Item = usize> + '_ {
    let next = (rows[row].falls_through() && row + 1 < rows.len()).then_some(row + 1);
    next.into_iter().chain(rows[row].jumps().iter().copied())
}

impl Analysis {
    pub fn of(mut kernel: Kernel) -> Self {
        let (mut rows, functions) = control::resolve(&kernel);
        kernel.info.awaits_link &= rows.iter().any(|row| row.flow == Flow::OpaqueCall);
        let recursive = recursion::find(&functions, &rows);
        kernel.info.stack_bytes = kernel.info.stack_bytes.filter(|_| recursive.is_empty());
        let graph = Graph::of(&rows, &functions);
        let loops = loops::find(&graph, &functions, &mut rows);
        budgets::assign(&kernel.code, &graph, &mut rows);
        let calls = liveness::solve(&kernel, &graph, &functions, &mut rows);
        let spills = memory::classify(&kernel, &graph, &functions, &mut rows);
        let has_exact_accesses = spills.is_exact();
        let spills = linked::with_callees(spills, &kernel, &rows);
        kernel.info.dynamic_shared = dynamic_shared::usage(&kernel, &rows);
        Self {
            peaks: peaks::rank(&rows),
            used: rows.iter().fold(RegSet::EMPTY, |used, row| used | row.occupied),
            approximate: approximation::list(&kernel, &functions, &rows),
            spills,
            has_exact_accesses,
            saves: memory::traffic(&rows, AccessKind::Save),
            kernel,
            rows,
            functions,
            loops,
            calls,
            recursive,
            graph,
            runs: OnceLock::new(),
            time: OnceLock::new(),
            leading_loops: OnceLock::new(),
            loop_forms: OnceLock::new(),
            working: OnceLock::new(),
        }
    }

    fn body(&self) -> Body<'_> {
        Body { code: &self.kernel.code, rows: &self.rows, loops: &self.loops }
    }

    pub fn runs(&self) -> &Runs {
        self.runs.get_or_init(|| Runs::of(self))
    }

    pub fn threads(&self) -> &Threads {
        &self.runs().threads
    }

    /// `None` where the architecture's rates are not known.
    pub fn time(&self) -> Option<&Time> {
        self.time.get_or_init(|| Time::of(self)).as_ref()
    }

    pub fn crew(&self, row: usize) -> Crew {
        self.attendance(row).crew
    }

    /// Its counter tells how many turns it takes.
    pub fn is_counted(&self, id: LoopId) -> bool {
        matches!(self.runs().loops[id].trips, Trips::Constant(_))
    }

    /// To memory other than the constant banks.
    pub fn is_data_access(&self, row: usize) -> bool {
        let effects = &self.rows[row].effects;
        effects.operation.accesses_memory() && !matches!(effects.class, Class::ConstantMemory | Class::Uniform)
    }

    pub fn attendance(&self, row: usize) -> &threads::Attendance {
        &self.threads().blocks[self.graph.block_of(row)]
    }

    pub fn instruction(&self, row: usize) -> &Instruction {
        &self.kernel.code.instructions[row]
    }

    /// The reasons in [`Self::approximate`], in words.
    pub fn why_approximate(&self) -> Vec<String> {
        self.approximate.iter().map(ToString::to_string).collect()
    }

    /// In its own code section, or in a callee's.
    pub fn has_recursion(&self) -> bool {
        !self.recursive.is_empty() || self.kernel.info.callees.iter().flatten().any(|callee| callee.is_recursive)
    }

    /// Local traffic that was not counted as spills, and could be.
    pub fn doubtful_bytes(&self) -> u32 {
        memory::traffic(&self.rows, AccessKind::Unsure).bytes()
    }

    /// Stores and loads together.
    pub fn spill_bytes_in_loops(&self) -> u32 {
        self.rows.iter().filter(|row| row.loop_depth > 0).map(Row::spill_bytes).sum()
    }

    /// Where a branch, call or return goes when it is taken. A return lists its return sites.
    pub fn targets(&self, row: usize) -> Vec<usize> {
        let row = &self.rows[row];
        match row.flow {
            Flow::Return => {
                let sites = self.functions[row.function].call_sites.iter();
                sites.map(|site| site + 1).filter(|&next| next < self.rows.len()).collect()
            }
            Flow::Push(_) => Vec::new(),
            _ => row.targets.to_vec(),
        }
    }

    /// The branches and calls that land on `row`.
    pub fn sources(&self, row: usize) -> Vec<usize> {
        let function = &self.functions[self.rows[row].function];
        let mut sources: Vec<usize> =
            self.predecessors(row).filter(|&from| self.rows[from].jumps().contains(&row)).collect();
        sources.extend(function.call_sites.iter().filter(|_| function.entry == row));
        sources.sort_unstable();
        sources
    }

    /// The most general registers that the callee of this direct call adds to its call site.
    pub fn callee_adds(&self, row: usize) -> Option<u8> {
        self.calls.get(&row)?.adds
    }

    /// Every spill store and reload, in order.
    pub fn spill_rows(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.rows.len()).filter(|&row| self.rows[row].memory.is_some_and(|access| access.is_spill()))
    }

    /// The loops that `row` is in, innermost first.
    pub fn loops_around(&self, row: usize) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.rows[row].innermost_loop, |&id| self.loops[id].parent)
    }

    pub fn is_in(&self, row: usize, id: LoopId) -> bool {
        self.body().is_in(row, id)
    }

    /// Waits and the compiler's own loops left out.
    pub fn work_loops_around(&self, row: usize) -> impl Iterator<Item = LoopId> + '_ {
        self.loops_around(row).filter(|&id| self.runs().loops[id].kind == LoopKind::Work)
    }

    /// How often a warp is likely to run it.
    pub fn runs_of(&self, row: usize) -> f64 {
        self.runs().per_warp[self.graph.block_of(row)]
    }

    /// It is rarely run, or in one of the compiler's helpers.
    pub fn is_slow_path(&self, row: usize) -> bool {
        self.runs().is_rare[self.graph.block_of(row)] || self.functions[self.rows[row].function].is_helper()
    }

    /// The rows that can follow `row` in its function, stepping over calls.
    #[cfg(test)]
    pub fn successors(&self, row: usize) -> impl Iterator<Item = usize> + '_ {
        successors(&self.rows, row)
    }

    /// The rows that can come just before `row` in its function.
    pub fn predecessors(&self, row: usize) -> impl Iterator<Item = usize> + '_ {
        let block = &self.graph.blocks[self.graph.block_of(row)];
        let edges = if row == block.rows.start { &block.predecessors[..] } else { &[] };
        let previous = (row > block.rows.start).then(|| row - 1);
        previous.into_iter().chain(edges.iter().map(|&from| self.graph.blocks[from].last()))
    }
}
