//! Tells a loop that waits from one that works.

use super::Trips;
use crate::analysis::LoopId;
use crate::analysis::values::Body;
use crate::sass::{Class, Operation, Reg, RegSet};

/// Apart from spills. A poll with a back-off can be this long.
const MAX_ROWS: usize = 64;
const MAX_GATHERING_ROWS: usize = 512;

/// `rows` are the loop's own. It must look again and again at one thing that others change, and do nothing else.
pub fn is_wait(body: &Body, id: LoopId, rows: &[usize], trips: Trips) -> bool {
    let rows = Vec::from_iter(rows.iter().copied().filter(|&row| body.rows[row].spill_bytes() == 0).take(MAX_ROWS + 1));
    let has_inner = id.index() > 0 && body.loops[id - 1].parent == Some(id);
    if rows.len() > MAX_ROWS || has_inner {
        let is_open = trips == Trips::Unknown { step: None } || (has_inner && matches!(trips, Trips::Unknown { .. }));
        // An unrolled sum over volatile data is long too, but polls in no loop of its own.
        let sums = !has_inner && rows.iter().any(|&row| body.rows[row].effects.operation == Operation::MultiplyAdd);
        return is_open && !sums && gathers_flags(body, id);
    }
    let stepped = rows.iter().map(|&row| &body.rows[row].effects).fold(RegSet::EMPTY, |all, it| all | it.writes)
        & body.rows[body.loops[id].header].live_in;
    let is_fixed = |row: usize| {
        let address = body.syntax(row).operands().find(|operand| operand.contains('[')).unwrap_or_default();
        !address.split(['[', ']', '+', '.']).filter_map(Reg::parse).any(|reg| stepped.contains(reg))
    };
    let is_counted = trips != Trips::Unknown { step: None };
    let (mut polls, mut retries, mut computes) = (false, false, false);
    for &row in &rows {
        let (effects, syntax) = (&body.rows[row].effects, body.syntax(row));
        match (effects.class, effects.operation) {
            (_, Operation::SetBudget) => polls = true,
            (Class::Sync, _) if syntax.has("PHASECHK") || syntax.opcode == "NANOSLEEP" => polls = true,
            (Class::Sync, _) if syntax.has("ARRIVE") || syntax.opcode == "BAR" => return false,
            (Class::ConstantMemory | Class::Uniform, _) => {}
            (Class::Tensor, _) | (_, Operation::Store) => return false,
            (_, Operation::Access) if is_fixed(row) && !is_counted && (syntax.has("CAS") || syntax.has("CAST")) => {
                retries = true;
            }
            (_, Operation::Load | Operation::Access) => {
                let is_volatile = effects.class == Class::SharedMemory || syntax.has("STRONG");
                if !is_volatile || !is_fixed(row) || is_counted || effects.writes.is_empty() {
                    return false;
                }
                polls = true;
            }
            (Class::Float | Class::Double | Class::Half | Class::Special, _) => computes = true,
            _ => polls |= syntax.operand_text.contains("SR_CLOCK") || syntax.operand_text.contains("SR_GLOBALTIMER"),
        }
    }
    // A back-off may divide to choose how long it sleeps.
    let sleeps = rows.iter().any(|&row| body.syntax(row).opcode == "NANOSLEEP");
    retries || (polls && (sleeps || !computes))
}

/// As a scan's look-back does: all that it loads is what other blocks publish, and it goes on until they have.
fn gathers_flags(body: &Body, id: LoopId) -> bool {
    let rows = (body.loops[id].header..=body.loops[id].latch).filter(|&row| body.rows[row].spill_bytes() == 0);
    let mut polls = false;
    for (count, row) in rows.enumerate() {
        let effects = &body.rows[row].effects;
        match (effects.class, effects.operation) {
            (Class::Tensor, _) | (_, Operation::Store) => return false,
            _ if count > MAX_GATHERING_ROWS => return false,
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load) if body.syntax(row).has("STRONG") => {
                polls = true
            }
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load | Operation::Access) => return false,
            _ => {}
        }
    }
    polls
}
