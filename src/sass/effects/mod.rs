//! The registers that an instruction reads and writes.

mod operand;
mod table;
mod width;

use super::{Arch, Instruction, Reg, RegFile, RegSet, Syntax};
use operand::{is_predicate, registers};
use table::{Row, Slot};

pub use table::{Class, class};
pub use width::access_bytes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The guard included.
    pub reads: RegSet,
    pub writes: RegSet,
    /// Even when it runs, the old contents of `writes` may survive, so it ends no live range.
    pub partial: bool,
    /// Why these sets are a conservative guess, if they are.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The opcode is not in the table, or its shape or type gives no width.
    UnknownOpcode,
    /// It reads a descriptor that only the encoding shows, and the input has no encodings.
    HiddenDescriptor,
}

/// A CALL's effects are its own operands', not its callee's.
pub fn effects(instruction: &Instruction, arch: Option<Arch>) -> Effects {
    let syntax = instruction.syntax();
    let known = table::row(&syntax).and_then(|row| by_table(row, &syntax, arch));
    let mut effects = known.unwrap_or_else(|| by_guess(&syntax));
    if let Some(guard) = syntax.guard.and_then(|guard| guard.reg) {
        effects.reads.insert(guard);
    }
    effects
}

/// `None` where a width cannot be derived.
fn by_table(row: &Row, syntax: &Syntax<'_>, arch: Option<Arch>) -> Option<Effects> {
    let mut effects = Effects::default();
    let mut slots = row.slots;
    for operand in syntax.operands() {
        if is_predicate(operand) {
            let is_result = matches!(slots, [Slot::OutP, ..] | [Slot::Out(_), Slot::OutP, ..]);
            if is_result {
                slots = &slots[1 + usize::from(slots[0] != Slot::OutP)..];
            }
            registers(operand, 1, if is_result { &mut effects.writes } else { &mut effects.reads });
            continue;
        }
        while let [Slot::OutP, rest @ ..] = slots {
            slots = rest;
        }
        match slots.split_off_first() {
            Some(Slot::Out(width)) => registers(operand, width.of(syntax, arch)?, &mut effects.writes),
            Some(Slot::In(width)) => registers(operand, width.of(syntax, arch)?, &mut effects.reads),
            Some(Slot::Mask) => masked_predicates(syntax, &mut effects),
            Some(Slot::OutP) | None => registers(operand, 1, &mut effects.reads),
        }
    }
    Some(effects)
}

/// `PR` and `UPR` stand for the predicates in the last operand's mask.
fn masked_predicates(syntax: &Syntax<'_>, effects: &mut Effects) {
    let file = if syntax.opcode.starts_with('U') { RegFile::UP } else { RegFile::P };
    let literal = syntax.operands().last().and_then(operand::number);
    let mask = literal.unwrap_or(u32::MAX);
    let predicates = (0..7).filter(|bit| mask >> bit & 1 == 1).filter_map(|bit| Reg::new(file, bit)).collect();
    if syntax.opcode.ends_with('R') {
        effects.reads |= predicates;
    } else {
        effects.writes |= predicates;
    }
}

/// Every register is read, and the first operand may be written.
fn by_guess(syntax: &Syntax<'_>) -> Effects {
    let mut effects = Effects { partial: true, doubt: Some(Doubt::UnknownOpcode), ..Effects::default() };
    let width = u32::from(access_bytes(syntax)).div_ceil(4);
    syntax.operands().for_each(|operand| registers(operand, width, &mut effects.reads));
    if let Some(first) = syntax.operands().next().filter(|first| !first.contains('[')) {
        registers(first, width, &mut effects.writes);
    }
    effects
}
