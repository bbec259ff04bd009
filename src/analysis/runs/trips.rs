//! How many turns a loop takes, where its counter tells.

use crate::analysis::graph::Graph;
use crate::analysis::occupancy::WARP;
use crate::analysis::values::{Body, Value};
use crate::analysis::{BlockId, LoopId};
use crate::sass::{Condition, Reg};

pub const MAX_UNROLLING: i64 = 16;
const MAX_EXITS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// Unless it breaks out early.
    Constant(u32),
    /// Its end is constant, and its start is taken to be zero.
    AtMost(u32),
    /// It finishes what an unrolled loop leaves over.
    Remainder,
    Unknown {
        /// What each turn adds to its counter, if it has one.
        step: Option<i64>,
    },
}

/// `blocks` are the loop's own, without those of loops inside it.
pub fn count(body: &Body, graph: &Graph, id: LoopId, blocks: &[BlockId]) -> Trips {
    let is_outside = |&next: &BlockId| !body.is_in(graph.blocks[next].rows.start, id);
    let exits = blocks.iter().rev().map(|&block| &graph.blocks[block]).filter(|block| {
        block.successors.iter().any(is_outside) || body.rows[block.last()].flow == crate::sass::Flow::Exit
    });
    let mut found = Trips::Unknown { step: None };
    for exit in exits.take(MAX_EXITS) {
        match by_exit(body, id, exit.last()) {
            Some(counted @ Trips::Unknown { .. }) => found = counted,
            Some(known) => return known,
            None => {}
        }
    }
    found
}

fn by_exit(body: &Body, id: LoopId, branch: usize) -> Option<Trips> {
    let shape = &body.loops[id];
    let predicate = match body.rows[branch].condition {
        Condition::Operand(predicate) => predicate,
        _ => body.rows[branch].guard?,
    };
    let test = comparison(body, predicate.reg?, shape.header, branch)?;
    let syntax = body.syntax(test);
    let sides = [syntax.operands().nth(2)?, syntax.operands().nth(3)?];
    let counter = |side: &str| {
        let Value::Plus(place, ahead) = body.operand(side, test, shape.header) else { return None };
        match body.value(place, shape.latch, shape.header) {
            Value::Plus(same, step) if same == place && step != 0 => Some((place, ahead, step)),
            _ => None,
        }
    };
    let (position, (place, ahead, step)) = (0..2).find_map(|at| Some((at, counter(sides[at])?)))?;
    let start = body.value(place, shape.header, 0);
    let end = match body.operand(sides[1 - position], test, shape.header) {
        Value::Plus(place, 0) if body.value(place, shape.latch, shape.header) == Value::Plus(place, 0) => {
            body.value(place, shape.header, 0)
        }
        Value::Plus(..) | Value::Leftover => Value::Unknown,
        known => known,
    };
    let is_inclusive = matches!(
        (syntax.modifiers().next()?, (step > 0) == (position == 0)),
        ("GT" | "LE", true) | ("GE" | "LT", false)
    );
    let turns = |start: i64, end: i64| {
        let distance = (end - start - ahead) * step.signum() + i64::from(is_inclusive);
        u32::try_from((distance + step.abs() - 1).div_euclid(step.abs()) + 1).ok().filter(|&turns| turns > 0)
    };
    let unknown = Trips::Unknown { step: Some(step) };
    Some(match (start, end) {
        (Value::Constant(start), Value::Constant(end)) => turns(start, end).map_or(unknown, Trips::Constant),
        (Value::Leftover | Value::Masked(_), _) if step.abs() < MAX_UNROLLING => Trips::Remainder,
        (_, Value::Masked(_)) => Trips::Remainder,
        (_, Value::Constant(end @ 1..)) if step > 0 => turns(0, end).map_or(unknown, Trips::AtMost),
        // Threads that stride over a tile, unrolled so far that the end has come down to zero.
        (_, Value::Constant(0)) if step >= WARP.into() && syntax.has("GE") => {
            turns(0, 0).map_or(unknown, Trips::AtMost)
        }
        _ => unknown,
    })
}

/// The comparison of integers that a predicate comes from, perhaps by way of a uniform one.
fn comparison(body: &Body, predicate: Reg, floor: usize, before: usize) -> Option<usize> {
    let mut row = body.writer(predicate, floor..before)?;
    if body.syntax(row).opcode == "PLOP3" && body.rows[row].effects.reads.len() == 1 {
        row = body.writer(body.rows[row].effects.reads.iter().next()?, floor..row)?;
    }
    // A count of 64 bits that is set against a small constant is settled by its low words.
    if let Some([.., "RZ" | "URZ", _, low]) =
        body.syntax(row).has("EX").then(|| Vec::from_iter(body.syntax(row).operands())).as_deref()
    {
        row = body.writer(Reg::parse(low)?, floor..row)?;
    }
    let syntax = body.syntax(row);
    (syntax.opcode.ends_with("ISETP") && !syntax.has("EX")).then_some(row)
}
