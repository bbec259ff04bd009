//! How many turns a loop is taken to run, where its counter does not tell.

use super::trips::MAX_UNROLLING;
use super::{LoopKind, LoopRun, Trips};
use crate::analysis::LoopId;
use crate::analysis::values::{Body, Place, Value};
use crate::sass::{Class, KernelInfo, Operation, Reg};
use index_vec::{IndexVec, index_vec};
use std::collections::HashSet;

const INNER_TURNS: f64 = 64.0;
/// For a loop around another whose count comes at run time.
const OUTER_TURNS: f64 = 8.0;
/// For one that fills a tile, or does a tile's ragged edge.
const SIDE_TURNS: f64 = 2.0;
/// An inner loop is such an edge if the one around it has this many times its arithmetic, and a tile's worth.
const EDGE_RATIO: u32 = 4;
const SMALLEST_TILE: u32 = 32;
/// So little static shared memory holds barriers or partial sums, and any tile is in dynamic memory.
const FEW_SHARED_BYTES: u32 = 2048;

/// Of a loop's own rows.
#[derive(Clone, Copy, Default)]
struct Content {
    math: u32,
    fills_shared: bool,
    loads_global: bool,
    does_more: bool,
    /// It has a barrier or a matrix product, as a pipeline's loop does.
    is_pipelined: bool,
}

pub fn assume(body: &Body, loops: &mut IndexVec<LoopId, LoopRun>) {
    let contents = contents(body);
    let is_side_work = |id: LoopId| {
        let own = contents[id];
        let around = body.loops[id].parent.map_or(0, |parent| contents[parent].math);
        let only_copies = own.fills_shared && own.loads_global && own.math == 0 && !own.does_more;
        let is_edge = own.math > 0 && around >= SMALLEST_TILE.max(EDGE_RATIO * own.math);
        (only_copies || is_edge) && !own.is_pipelined
    };
    let mut has_inner_work: IndexVec<LoopId, bool> = index_vec![false; loops.len()];
    for (id, shape) in body.loops.iter_enumerated() {
        let is_open = loops[id].kind == LoopKind::Work && matches!(loops[id].trips, Trips::Unknown { .. });
        if let Some(parent) = shape.parent {
            has_inner_work[parent] |= has_inner_work[id] || (is_open && !is_side_work(id));
        }
    }
    for id in body.loops.indices() {
        let is_remainder = |at: usize| {
            let neighbour = body.loops.raw.get(at).zip(loops.raw.get(at));
            neighbour.is_some_and(|(shape, run)| shape.parent == body.loops[id].parent && run.trips == Trips::Remainder)
        };
        let is_unrolled = is_remainder(id.index() + 1) || id.index().checked_sub(1).is_some_and(is_remainder);
        loops[id].turns = match (loops[id].trips, loops[id].kind) {
            (_, LoopKind::Wait) | (Trips::Unknown { .. }, LoopKind::Helper) | (Trips::Remainder, _) => 1.0,
            (Trips::Constant(turns) | Trips::AtMost(turns), _) => turns.into(),
            _ if has_inner_work[id] => OUTER_TURNS,
            _ if is_side_work(id) => SIDE_TURNS,
            (Trips::Unknown { step: Some(step) }, _) if is_unrolled && step.abs() <= MAX_UNROLLING => {
                INNER_TURNS / step.abs() as f64
            }
            _ => INNER_TURNS,
        };
    }
}

/// A loop that steps through a static array in shared memory ends with it.
pub fn keep_within_shared(body: &Body, info: &KernelInfo, loops: &mut IndexVec<LoopId, LoopRun>) {
    let Some(bytes) = info.shared_bytes.filter(|&bytes| bytes > FEW_SHARED_BYTES) else { return };
    let mut seen = HashSet::new();
    for (at, row) in body.rows.iter().enumerate().filter(|(_, row)| row.effects.class == Class::SharedMemory) {
        let Some(id) = row.innermost_loop.filter(|&id| matches!(loops[id].trips, Trips::Unknown { .. })) else {
            continue;
        };
        let address =
            body.syntax(at).operands().find_map(|it| Reg::parse(it.strip_prefix('[')?.split(['.', '+', ']']).next()?));
        let Some(place) = address.filter(|&reg| seen.insert((id, reg))).map(Place::Register) else { continue };
        // A pipeline's index goes round, and so has no such step.
        if let Value::Plus(same, step @ 1..) = body.value(place, body.loops[id].latch, body.loops[id].header)
            && same == place
        {
            loops[id].turns = loops[id].turns.min((i64::from(bytes) / step).max(1) as f64);
            loops[id].is_too_long |= step >= 2 * i64::from(bytes);
        }
    }
}

fn contents(body: &Body) -> IndexVec<LoopId, Content> {
    let mut contents: IndexVec<LoopId, Content> = index_vec![Content::default(); body.loops.len()];
    for (at, row) in body.rows.iter().enumerate() {
        let Some(content) = row.innermost_loop.map(|id| &mut contents[id]) else { continue };
        match (row.effects.class, row.effects.operation) {
            (Class::Float | Class::Double, _) => content.math += 1,
            // ptxas also makes constants with these.
            (Class::Half, _) => content.math += u32::from(!row.effects.reads.is_empty()),
            (Class::Tensor, _) => {
                content.math += SMALLEST_TILE;
                content.is_pipelined = true;
            }
            (Class::SharedMemory, Operation::Store) => content.fills_shared = true,
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load) => content.loads_global = true,
            (Class::GlobalMemory | Class::GenericMemory | Class::SharedMemory, _) => content.does_more = true,
            (Class::Sync, _) => content.is_pipelined |= body.syntax(at).opcode == "BAR",
            _ => {}
        }
    }
    contents
}
