//! Each row as a movement of values between places: registers and spill slots.

use crate::analysis::{AccessKind, Analysis, FunctionId};
use crate::sass::{Operation, Reg, RegFile, RegSet, Syntax};
use std::collections::HashMap;

/// A register's index, or a spill slot's after those.
pub type Place = usize;

pub struct Moves {
    /// In order of row.
    moves: Vec<Move>,
    pub places: usize,
}

/// A row that only carries values has one for each 32-bit word.
#[derive(Clone, Copy)]
pub struct Move {
    pub row: usize,
    pub to: Place,
    pub from: Place,
}

#[derive(PartialEq, Eq, Hash)]
struct Slot {
    function: FunctionId,
    is_shared: bool,
    word: i32,
}

/// No register has this index, so a copy from it, as of RZ, carries no origin.
const NO_REGISTER: Place = Reg::COUNT - 1;

/// The register that an operand names, unless it is negated or otherwise changed on the way.
pub fn plain_register(operand: &str) -> Option<Reg> {
    Reg::parse(operand.strip_suffix(".reuse").unwrap_or(operand))
}

impl Moves {
    pub fn of(analysis: &Analysis) -> Self {
        let mut slots: HashMap<Slot, Place> = HashMap::new();
        let mut moves = Vec::new();
        let nth = |first: Reg, step: usize| (first.index() + step).min(NO_REGISTER);
        for (at, row) in analysis.rows.iter().enumerate().filter(|(_, row)| row.reachable) {
            let syntax = analysis.instruction(at).syntax();
            if let Some(access) = row.memory.filter(|access| access.is_spill() || access.kind == AccessKind::Save) {
                let data = syntax.operands().find(|operand| !operand.contains('[')).and_then(plain_register);
                let is_shared = access.kind == AccessKind::SharedSpill;
                for (step, word) in access.words().enumerate() {
                    let fresh = Reg::COUNT + slots.len();
                    let slot = *slots.entry(Slot { function: row.function, is_shared, word }).or_insert(fresh);
                    let reg = data.map_or(NO_REGISTER, |first| nth(first, step));
                    let (to, from) = if access.is_store { (slot, reg) } else { (reg, slot) };
                    moves.push(Move { row: at, to, from });
                }
            } else if let Some(source) = copied_register(row.effects.operation, &syntax) {
                let written = row.effects.writes.only(RegFile::R) | row.effects.writes.only(RegFile::UR);
                for (step, to) in written.iter().enumerate() {
                    moves.push(Move { row: at, to: to.index(), from: nth(source, step) });
                }
            }
        }
        Self { moves, places: Reg::COUNT + slots.len() }
    }

    /// Empty if the row computes.
    pub fn at(&self, row: usize) -> &[Move] {
        let from_row = &self.moves[self.moves.partition_point(|earlier| earlier.row < row)..];
        let count = from_row.iter().take_while(|word| word.row == row).count();
        &from_row[..count]
    }
}

fn copied_register(operation: Operation, syntax: &Syntax<'_>) -> Option<Reg> {
    let sources = || syntax.operands().skip(1);
    let source = match operation {
        Operation::Copy => sources().next(),
        Operation::IntegerMultiplyAdd if sources().take(2).eq(["RZ", "RZ"]) && !syntax.has("X") => sources().nth(2),
        _ => None,
    };
    plain_register(source?)
}

/// The registers in which `row` leaves a new value. For a call, those are its results.
pub fn produced(analysis: &Analysis, row: usize) -> RegSet {
    analysis.rows[row].effects.writes | analysis.call_at(row).map_or(RegSet::EMPTY, |call| call.results)
}
