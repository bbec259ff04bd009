//! Which way a branch is likely to go.

use crate::analysis::graph::{Block, Graph};
use crate::analysis::threads::Attendance;
use crate::analysis::values::Body;
use crate::analysis::{BlockId, Functions, LoopId};
use crate::sass::Flow;

/// Against 1 for an ordinary way on.
const RARE: f64 = 0.001;
const UNUSUAL: f64 = 0.5;
const SKIP: f64 = 0.25;
const EARLY_EXIT: f64 = 0.05;
/// How many blocks after a branch are searched for a loop that it guards.
const GUARD_REACH: usize = 16;
/// A call of a slow path comes with a few moves, apart from spills.
const MAX_CALL_ROWS: usize = 24;
/// Above this, `sinf` and `cosf` reduce their argument by a long inlined loop.
const LARGE_ANGLE: &str = ", 105615";

/// The rows in which that gets under way.
const REDUCTION_START: usize = 16;

pub struct Edge {
    pub to: BlockId,
    pub weight: f64,
    pub is_rare: bool,
    /// The outermost loop that it leaves.
    pub leaves: Option<LoopId>,
    /// It goes back to the top of a loop.
    pub goes_round: bool,
    /// The share of warps that do not exit on the way.
    pub survivors: f64,
}

/// Replaces guesses by the warps that were seen to go each way.
pub fn weigh(edges: &mut [Edge], attendance: &Attendance) {
    let is_plain = edges.iter().all(|edge| !edge.is_rare && !edge.goes_round && edge.leaves.is_none());
    let Some(onward) = attendance.onward.as_ref().filter(|_| is_plain && attendance.share > 0.0) else { return };
    let share = |at: usize| onward[at] / attendance.share;
    let floored = |share: f64| if share > 0.0 { share } else { EARLY_EXIT };
    match edges {
        [only] => only.survivors = floored(share(0)),
        // A warp whose lanes part here does not miss what some of them go round.
        [body, round] if round.weight < body.weight => {
            (body.weight, round.weight) = (floored(share(0)), floored(1.0 - share(0)))
        }
        [round, body] if round.weight < body.weight => {
            (body.weight, round.weight) = (floored(share(1)), floored(1.0 - share(1)))
        }
        // Where each side has code of its own, the unusual one is there because it is needed.
        _ => (0..).zip(edges).for_each(|(at, edge)| edge.weight = if share(at) > 0.0 { share(at) } else { UNUSUAL }),
    }
}

pub fn edges(body: &Body, graph: &Graph, functions: &Functions, from: BlockId) -> Vec<Edge> {
    let block = &graph.blocks[from];
    let last = block.last();
    let bypass = loop_bypass(body, graph, from);
    let edge = |&to: &BlockId| {
        let target = &graph.blocks[to];
        let first = target.rows.start;
        let around = std::iter::successors(body.rows[last].innermost_loop, |&inner| body.loops[inner].parent);
        let leaves = around.take_while(|&id| !body.is_in(first, id)).last();
        let entered = body.rows[first].innermost_loop.filter(|&id| body.loops[id].header == first);
        let is_choice = block.successors.len() > 1;
        let is_taken = first != last + 1;
        let is_rare = is_choice && (is_slow_side(body, last, is_taken) || is_slow_call(body, functions, target));
        let weight = match () {
            () if is_rare => RARE,
            () if is_choice && (only_exits(body, target) || bypass == Some(to)) => EARLY_EXIT,
            () if bypass.is_some() => 1.0,
            () if block.successors.len() == 2 && is_taken && skips(body, last, first) => SKIP,
            () => 1.0,
        };
        Edge { to, weight, is_rare, leaves, goes_round: entered.is_some_and(|id| body.is_in(last, id)), survivors: 1.0 }
    };
    let mut edges = Vec::from_iter(block.successors.iter().map(edge));
    if edges.iter().all(|edge| edge.is_rare) {
        edges.iter_mut().for_each(|edge| edge.is_rare = false);
    }
    edges
}

/// The side of a branch that misses a loop which the other leads to, and has none of its own. A loop rarely runs no turns.
fn loop_bypass(body: &Body, graph: &Graph, from: BlockId) -> Option<BlockId> {
    let &[one, other] = &graph.blocks[from].successors[..] else { return None };
    let window = from.index() + 1..graph.blocks.len().min(from.index() + 1 + GUARD_REACH);
    let loops_from = |start: BlockId| {
        let mut is_reached = [false; GUARD_REACH];
        let mut loops = 0_u32;
        for (at, id) in window.clone().map(BlockId::new).enumerate() {
            let block = &graph.blocks[id];
            let follows = |before: &BlockId| {
                (window.start..id.index()).contains(&before.index()) && is_reached[before.index() - window.start]
            };
            is_reached[at] = id == start || block.predecessors.iter().any(follows);
            let is_header =
                body.rows[block.rows.start].innermost_loop.is_some_and(|it| body.loops[it].header == block.rows.start);
            loops |= u32::from(is_reached[at] && is_header) << at;
        }
        loops
    };
    if body.loops.is_empty() || one <= from {
        return None;
    }
    let (first, second) = (loops_from(one), loops_from(other));
    match (first & !second != 0, second & !first != 0) {
        (true, false) => Some(other),
        (false, true) => Some(one),
        _ => None,
    }
}

fn is_slow_side(body: &Body, branch: usize, is_taken: bool) -> bool {
    if body.syntax(branch).has("DIV") {
        return is_taken;
    }
    if skips_a_large_angle(body, branch) {
        return !is_taken;
    }
    let Some(guard) = body.rows[branch].guard else { return false };
    let Some(test) = guard.reg.and_then(|reg| body.writer(reg, branch.saturating_sub(512)..branch)) else {
        return false;
    };
    let test = body.syntax(test);
    if test.opcode != "FSETP" || !test.operand_text.contains(LARGE_ANGLE) {
        return false;
    }
    let is_true_if_large = test.modifiers().next().is_some_and(|relation| relation.starts_with('G'));
    is_taken == (is_true_if_large != guard.negated)
}

/// A cosine may reuse its sine's test, from a register's bit. Its reduction is then known by how it starts: it
/// restores the mantissa's leading one, and multiplies that by a table of constants in a loop.
fn skips_a_large_angle(body: &Body, branch: usize) -> bool {
    let Some(&target) = body.rows[branch].targets.first() else { return false };
    let mut skipped = (branch + 1..target).take(REDUCTION_START);
    let restores = |row: &usize| body.code.instructions[*row].text.contains("0x80000000, RZ, 0xfc");
    let is_in_its_loop = |row: usize| {
        body.rows[row].innermost_loop.is_some_and(|id| !body.is_in(branch, id) && body.loops[id].latch < target)
    };
    let Some(start) = skipped.find(restores) else { return false };
    let has = |mnemonic: &str| {
        (start..target).take(REDUCTION_START).any(|row| is_in_its_loop(row) && body.syntax(row).mnemonic == mnemonic)
    };
    has("LDG.E.CONSTANT") && has("IMAD.WIDE.U32")
}

/// It does nothing but trap, or call a slow path or a function such as `printf`.
fn is_slow_call(body: &Body, functions: &Functions, block: &Block) -> bool {
    let last = &body.rows[block.last()];
    let is_short =
        || body.rows[block.rows.clone()].iter().filter(|row| row.spill_bytes() == 0).count() <= MAX_CALL_ROWS;
    let is_slow = match last.flow {
        Flow::Call => {
            let callee = &functions[body.rows[last.targets[0]].function];
            // Double `pow` has no fast path.
            callee.name.as_ref().is_none_or(|name| callee.is_helper() && !name.contains("accurate_pow"))
        }
        Flow::OpaqueCall => body.syntax(block.last()).has("ABS"),
        _ => body.code.instructions[block.rows.start].text.starts_with("BPT.TRAP"),
    };
    is_slow && is_short()
}

fn only_exits(body: &Body, block: &Block) -> bool {
    block.rows.len() <= 2 && body.rows[block.last()].flow == Flow::Exit && block.successors.is_empty()
}

/// An `if` with no `else`: what it jumps over runs on into its target.
fn skips(body: &Body, branch: usize, target: usize) -> bool {
    target > branch && body.rows[target - 1].falls_through()
}
