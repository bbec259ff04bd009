//! Each row as a movement of values between places: registers and spill slots.

use crate::analysis::{AccessKind, Analysis};
use crate::sass::{Reg, RegFile, RegSet, Syntax};
use std::collections::HashMap;

/// A register's index, or a spill slot's after those.
pub type Place = usize;

pub struct Moves {
    /// For the rows that only carry values, in order: the row, and a place to and from.
    copies: Vec<(usize, Place, Place)>,
    pub places: usize,
}

/// The register that an operand names, unless it is negated or otherwise changed on the way.
pub fn plain_register(operand: &str) -> Option<Reg> {
    Reg::parse(operand.strip_suffix(".reuse").unwrap_or(operand))
}

impl Moves {
    pub fn of(analysis: &Analysis) -> Self {
        let mut slots: HashMap<(usize, bool, i32), Place> = HashMap::new();
        let mut copies = Vec::new();
        for (at, row) in analysis.rows.iter().enumerate().filter(|(_, row)| row.reachable) {
            let syntax = analysis.instruction(at).syntax();
            if let Some(access) = row.memory.filter(|access| access.is_spill() || access.kind == AccessKind::Save) {
                let data = syntax.operands().find(|operand| !operand.contains('[')).and_then(plain_register);
                for (step, word) in access.words().enumerate() {
                    let fresh = Reg::COUNT + slots.len();
                    let slot =
                        *slots.entry((row.function, access.kind == AccessKind::SharedSpill, word)).or_insert(fresh);
                    // Storing RZ copies from an index that no register has, and so carries no origin.
                    let reg = data.map_or(Reg::COUNT - 1, |first| (first.index() + step).min(Reg::COUNT - 1));
                    copies.push(if access.is_store { (at, slot, reg) } else { (at, reg, slot) });
                }
            } else if let Some(source) = copied_register(&syntax) {
                let written = row.effects.writes.only(RegFile::R) | row.effects.writes.only(RegFile::UR);
                copies.extend(
                    written
                        .iter()
                        .enumerate()
                        .map(|(step, to)| (at, to.index(), (source.index() + step).min(Reg::COUNT - 1))),
                );
            }
        }
        Self { copies, places: Reg::COUNT + slots.len() }
    }

    /// The places that `row` fills, each with the place that it fills it from. None, if the row computes.
    pub fn at(&self, row: usize) -> impl ExactSizeIterator<Item = (Place, Place)> + Clone + '_ {
        let from_row = &self.copies[self.copies.partition_point(|&(at, ..)| at < row)..];
        let count = from_row.iter().take_while(|&&(at, ..)| at == row).count();
        from_row[..count].iter().map(|&(_, to, from)| (to, from))
    }
}

fn copied_register(syntax: &Syntax<'_>) -> Option<Reg> {
    let mut sources = syntax.operands().skip(1);
    match syntax.opcode {
        "MOV" | "UMOV" | "R2UR" => {}
        "IMAD" if sources.next() == Some("RZ") && sources.next() == Some("RZ") && !syntax.has("X") => {}
        _ => return None,
    }
    plain_register(sources.next()?)
}

/// The registers in which `row` leaves a new value. For a call, those are its results.
pub fn produced(analysis: &Analysis, row: usize) -> RegSet {
    let own = analysis.rows[row].effects.writes;
    analysis.calls.get(&row).filter(|_| analysis.rows[row].is_call()).map_or(own, |call| own | call.results)
}
