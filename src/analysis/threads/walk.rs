//! Takes the sampled threads through the graph: each block once, and then those of loops again for a second turn.

use super::accesses::Memory;
use super::machine::{Machine, Snapshot, literal};
use super::operands::Operands;
use super::samples::{FIRST_BLOCK, ORDINARY, Samples};
use super::value::{Mask, Reach, Sources, Truth, Word};
use crate::analysis::graph::Graph;
use crate::analysis::values::Body;
use crate::analysis::{BlockId, CallSite, LoopId, WARP};
use crate::sass::{Class, Condition, Effects, Flow, Pipe, RegFile, RegSet, Syntax};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// What is known of the code before any thread is followed.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    pub body: &'a Body<'a>,
    pub graph: &'a Graph,
    pub calls: &'a BTreeMap<usize, CallSite>,
    pub is_rare: &'a IndexVec<BlockId, bool>,
}

struct Arrival {
    registers: Snapshot,
    reach: Reach,
    /// Of the conditions on the way here.
    decided_by: Sources,
}

pub struct Walk<'a> {
    ground: Ground<'a>,
    machine: Machine<'a>,
    pub memory: Memory,
    /// The threads that may run each block, and that may take each of its ways out.
    pub visitors: IndexVec<BlockId, Reach>,
    pub leavers: IndexVec<BlockId, Vec<Mask>>,
    /// The first constant `w`, up to a warp's size, of a `blockIdx.x * w + threadIdx.x`, or 1 if threads shuffle alone.
    pub tile_width: Option<u32>,
    arrivals: IndexVec<BlockId, Vec<Arrival>>,
    written_in: IndexVec<LoopId, RegSet>,
}

impl<'a> Walk<'a> {
    pub fn run(ground: Ground<'a>, samples: &'a Samples<'a>) -> Self {
        let Ground { body, graph, .. } = ground;
        let mut walk = Self {
            ground,
            machine: Machine::new(samples),
            memory: Memory::new(body),
            visitors: graph.per_block(Reach::NONE),
            leavers: graph.per_block(Vec::new()),
            tile_width: None,
            arrivals: graph.blocks.iter().map(|_| Vec::new()).collect(),
            written_in: written_in_loops(body),
        };
        let order = || graph.postorder.iter().rev().copied();
        let mut last = None;
        for id in order() {
            if walk.heads(id).is_some() || !last.is_some_and(|last| graph.blocks[id].predecessors.contains(&last)) {
                walk.memory.start_afresh();
            }
            (walk.visitors[id], walk.leavers[id]) = walk.block(id);
            last = Some(id);
        }
        walk.memory.is_second_turn = true;
        // What is left has come round a loop.
        for id in order().filter(|&id| body.rows[graph.blocks[id].rows.start].innermost_loop.is_some()) {
            if walk.heads(id).is_some() {
                walk.arrivals[id].truncate(1);
            }
            if !walk.arrivals[id].is_empty() {
                walk.block(id);
            }
        }
        walk.memory.share_rows();
        walk
    }

    fn heads(&self, id: BlockId) -> Option<LoopId> {
        let (body, first) = (self.ground.body, self.ground.graph.blocks[id].rows.start);
        body.rows[first].innermost_loop.filter(|&it| body.loops[it].header == first)
    }

    fn block(&mut self, id: BlockId) -> (Reach, Vec<Mask>) {
        let Ground { body, graph, is_rare, .. } = self.ground;
        let block = &graph.blocks[id];
        let (reach, decided_by) = self.arrive(id);
        // Code that no sampled thread runs still has addresses.
        let running = if reach.threads == Mask::NONE { Reach { threads: Mask::ALL, ..reach } } else { reach };
        let writers = self.memory.writers;
        self.memory.start_block();
        block.rows.clone().for_each(|row| self.instruction(row, running));
        if reach.threads == Mask::NONE {
            self.memory.writers.threads = writers.threads;
        }
        let last = &body.rows[block.last()];
        if last.is_call() {
            self.return_from_call(block.last());
        }
        let taken = self.condition(block.last());
        let leave = |&to: &BlockId| {
            let first = graph.blocks[to].rows.start;
            let way = match (last.flow, first == block.last() + 1) {
                _ if is_rare[to] && !is_rare[id] => Reach::NONE,
                (Flow::Jump, _) if block.successors.len() == 1 => Reach::ALL,
                (Flow::Jump | Flow::Exit | Flow::Return, true) => or_unsampled(taken.no, taken.from),
                (Flow::Jump, false) => or_unsampled(taken.yes, taken.from),
                _ => Reach::ALL,
            };
            let is_only_way = block.successors.iter().all(|&other| other == to || is_rare[other]);
            let reach = if is_only_way && last.flow == Flow::Jump { reach } else { reach.and(way) };
            let registers = self.machine.snapshot(body.rows[first].live_in);
            let own = if block.successors.len() > 1 && !is_only_way { taken.from } else { decided_by };
            self.arrivals[to].push(Arrival { registers, reach, decided_by: own });
            reach.threads
        };
        (reach, block.successors.iter().map(leave).collect())
    }

    fn arrive(&mut self, id: BlockId) -> (Reach, Sources) {
        let live = self.ground.body.rows[self.ground.graph.blocks[id].rows.start].live_in;
        let mut arrivals = std::mem::take(&mut self.arrivals[id]);
        let blocks = arrivals.iter().map(|it| it.reach.blocks).max().unwrap_or(u32::MAX);
        if arrivals.iter().any(|it| it.reach.threads != Mask::NONE) {
            arrivals.retain(|it| it.reach.threads != Mask::NONE);
        }
        let is_thin = arrivals.iter().all(|it| it.reach.is_thin);
        let mut arrivals = arrivals.into_iter();
        let Some(Arrival { registers, reach, mut decided_by }) = arrivals.next() else {
            // A function's arguments are not followed.
            self.machine.forget(live, Sources::OPAQUE);
            return (Reach::ALL, Sources::empty());
        };
        let mut threads = reach.threads;
        self.machine.restore(registers);
        for other in arrivals {
            let is_open = threads & other.reach.threads != Mask::NONE;
            let doubt = other.decided_by | decided_by | if is_open { Sources::UNSURE } else { Sources::empty() };
            self.machine.merge(other.registers, threads | !other.reach.threads, doubt.of_choice(), is_open);
            threads = threads | other.reach.threads;
            decided_by = Sources::empty();
        }
        if let Some(inner) = self.heads(id) {
            self.machine.unsettle(live & self.written_in[inner]);
        }
        (Reach { threads, blocks, is_thin }, decided_by)
    }

    fn instruction(&mut self, at: usize, reach: Reach) {
        let body = self.ground.body;
        let (row, machine) = (&body.rows[at], &mut self.machine);
        let effects = &row.effects;
        machine.start(row.guard, row.live_in);
        match effects.class {
            _ if row.never_runs() => {}
            Class::Uniform | Class::ConstantMemory => machine.run(body, at),
            _ if effects.operation.accesses_memory() => self.memory.run(machine, body, at, reach),
            _ if effects.writes.is_empty() => {}
            // A vote has one result for the warp.
            Class::Sync if body.syntax(at).opcode == "VOTE" => machine.forget(effects.writes, Sources::THREAD),
            Class::Float | Class::Double | Class::Tensor => machine.run_blindly(effects),
            Class::Half if !effects.reads.only(RegFile::R).is_empty() => machine.run_blindly(effects),
            _ => machine.run(body, at),
        }
        if machine.samples.has_rows && self.tile_width.is_none() {
            let mut written = effects.writes.only(RegFile::R).iter();
            let by_index = written.next().and_then(|reg| tile_width(machine.register(reg)));
            let is_alone = effects.pipe == Pipe::Shuffle && shuffles_alone(&body.syntax(at));
            self.tile_width = by_index.or(is_alone.then_some(1));
        }
    }

    /// Liveness has worked out which registers are its arguments, and which its results.
    fn return_from_call(&mut self, call: usize) {
        let Some(site) = self.ground.calls.get(&call) else { return };
        self.machine.run_blindly(&Effects { reads: site.reads, writes: site.results, ..Effects::default() });
    }

    /// Under which a branch or an exit is taken.
    fn condition(&self, at: usize) -> Truth {
        let row = &self.ground.body.rows[at];
        let guard = row.guard.map_or(Truth::TRUE, |guard| self.machine.predicate(guard));
        match row.condition {
            Condition::Always => guard,
            Condition::Operand(predicate) => guard.and(self.machine.predicate(predicate)),
            Condition::Other => guard.and(Truth::open(Mask::NONE, Sources::empty())),
        }
    }
}

impl Machine<'_> {
    fn run(&mut self, body: &Body<'_>, at: usize) {
        let operands = Operands::of(body.syntax(at), self);
        let sorted =
            (operands.opcode.ends_with("IMNMX") && sorts_a_pair(body, at)).then(|| self.sort(&operands)).flatten();
        if sorted.or_else(|| self.compute(&operands)).or_else(|| self.compare(&operands)).is_none() {
            self.run_blindly(&body.rows[at].effects);
        }
    }
}

/// It takes the lesser or the greater of two registers, and a neighbour takes the other.
fn sorts_a_pair(body: &Body<'_>, at: usize) -> bool {
    const REACH: usize = 8;
    let parts = |row: usize| {
        let syntax = body.syntax(row);
        let sources = body.rows[row].effects.reads;
        (syntax.opcode.ends_with("IMNMX") && sources.len() == 2).then(|| (sources, syntax.operands().last()))
    };
    let Some((pair, which)) = parts(at) else { return false };
    let near = at.saturating_sub(REACH)..body.rows.len().min(at + REACH);
    near.filter_map(parts).any(|(other_pair, other)| other_pair == pair && other != which)
}

/// A way that goes by the thread's index and that no sample takes is for a thread that was not sampled, unless
/// it is known to be in no block.
fn or_unsampled(way: Reach, from: Sources) -> Reach {
    let is_by_index = from.intersects(Sources::THREAD | Sources::BLOCK) && !from.contains(Sources::ARGUMENT);
    if is_by_index && way.threads == Mask::NONE && way.blocks > 0 { Reach { threads: Mask::ALL, ..way } } else { way }
}

fn tile_width(word: &Word) -> Option<u32> {
    let [first, ordinary] = [FIRST_BLOCK, ORDINARY.start].map(|sample| &word.lanes.0[sample]);
    let is_index = word.from == Sources::THREAD | Sources::BLOCK_X && (0..).zip(first).all(|(lane, &it)| it == lane);
    let is_same_in_each_row = word.lanes.0[ORDINARY.start + 1] == *ordinary;
    Some(ordinary[0]).filter(|width| is_index && is_same_in_each_row && [8, 16, 32].contains(width))
}

/// A shuffle among a row's threads, compiled for rows of one.
fn shuffles_alone(syntax: &Syntax<'_>) -> bool {
    syntax.operands().last().and_then(literal).is_some_and(|bits| bits as u32 >> 8 == WARP - 1)
}

fn written_in_loops(body: &Body<'_>) -> IndexVec<LoopId, RegSet> {
    let mut written = index_vec![RegSet::EMPTY; body.loops.len()];
    for row in body.rows {
        row.innermost_loop.into_iter().for_each(|id| written[id] |= row.effects.writes);
    }
    for (id, shape) in body.loops.iter_enumerated() {
        let inner = written[id];
        shape.parent.into_iter().for_each(|parent| written[parent] |= inner);
    }
    written
}
