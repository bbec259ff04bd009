//! The registers that an instruction reads and writes.
//!
//! `table.rs` says which operands are results and which rule gives each one's width. The rules are
//! in `width.rs`, `matrix.rs` and `texture.rs`.

mod descriptor;
mod matrix;
mod operand;
mod row;
mod table;
#[cfg(test)]
mod tests;
mod texture;
mod width;

use super::{Arch, Instruction, Reg, RegFile, RegSet, Syntax};
use operand::{Kind, registers};
use row::{Row, Slot};
use width::Form;

pub use matrix::Product;
pub use row::{Class, Operation, Pipe, class, operation};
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
    pub class: Class,
    pub operation: Operation,
    pub pipe: Pipe,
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
    let form = Form { syntax: instruction.syntax(), arch, encoding: instruction.encoding };
    let row = row::find(&form.syntax).map(|(_, row)| row);
    let mut effects = row.and_then(|row| by_table(row, &form)).unwrap_or_else(|| by_guess(&form.syntax));
    if let Some(row) = row {
        effects.class = row.class;
        effects.operation = row.operation;
        effects.pipe = row.pipe;
    }
    if let Some(guard) = form.syntax.guard.and_then(|guard| guard.reg) {
        effects.reads.insert(guard);
    }
    effects
}

/// How many bytes the constant operand at `position` supplies.
pub fn source_bytes(instruction: &Instruction, arch: Option<Arch>, position: usize) -> Option<u32> {
    let form = Form { syntax: instruction.syntax(), arch, encoding: instruction.encoding };
    if matches!(form.syntax.opcode, "LDC" | "ULDC" | "LDCU") {
        return Some(access_bytes(&form.syntax).into());
    }
    let mut slots = row::find(&form.syntax)?.1.slots;
    match form.syntax.operands().map(|operand| (next_slot(&mut slots, Kind::of(operand)), operand)).nth(position)? {
        (Some(Slot::In(width)), operand) => Some(4 * width.of(&form, operand)?),
        _ => Some(4),
    }
}

/// Every opcode in the table.
#[cfg(test)]
pub fn opcodes() -> impl Iterator<Item = &'static str> {
    table::TABLE.iter().flat_map(|row| row.names.split(' ')).map(|name| Syntax::of(name).opcode)
}

/// `None` where a width cannot be derived.
fn by_table(row: &Row, form: &Form<'_>) -> Option<Effects> {
    let mut effects = Effects::default();
    let mut slots = row.slots;
    for operand in form.syntax.operands() {
        match next_slot(&mut slots, Kind::of(operand)) {
            Some(Slot::Out(width)) => registers(operand, width.of(form, operand)?, &mut effects.writes),
            Some(Slot::OutP) => registers(operand, 1, &mut effects.writes),
            Some(Slot::Merge | Slot::Gate) => {
                registers(operand, 1, &mut effects.reads);
                registers(operand, 1, &mut effects.writes);
            }
            Some(Slot::In(width) | Slot::Maybe(width)) => {
                registers(operand, width.of(form, operand)?, &mut effects.reads);
            }
            Some(Slot::Pointer) => {
                registers(operand, form.pointer_width(), &mut effects.reads);
                descriptor::add_hidden(form, operand, &mut effects);
            }
            Some(Slot::Texture) => return texture::effects(form),
            Some(Slot::InMask) => effects.reads |= masked_predicates(operand, &form.syntax).0,
            Some(Slot::OutMask) => (effects.writes, effects.partial) = masked_predicates(operand, &form.syntax),
            None => registers(operand, 1, &mut effects.reads),
        }
    }
    Some(effects)
}

/// Takes the slot that an operand of this kind fills, passing over optional slots of other kinds.
fn next_slot(slots: &mut &[Slot], kind: Kind) -> Option<Slot> {
    loop {
        let fits = match (slots.first()?, kind) {
            (Slot::Texture, _) | (Slot::OutP | Slot::Gate, Kind::Predicate) => true,
            (Slot::Out(_) | Slot::Merge | Slot::Maybe(_), _) => kind == Kind::Register,
            (Slot::OutP | Slot::Gate, _) => false,
            (_, Kind::Predicate) => return None,
            _ => true,
        };
        let slot = *slots.split_off_first()?;
        if fits {
            return Some(slot);
        }
    }
}

/// The predicates that `PR` or `UPR` stands for, and whether a mask that the text does not show
/// may pick fewer. The mask comes two operands later, and is left out when it is full.
fn masked_predicates(name: &str, syntax: &Syntax<'_>) -> (RegSet, bool) {
    let file = match name {
        "PR" => RegFile::P,
        "UPR" => RegFile::UP,
        _ => return (RegSet::EMPTY, false),
    };
    let mask = syntax.operands().skip_while(|operand| *operand != name).nth(2).map_or(Some(u32::MAX), operand::number);
    let bits = (0..u32::BITS).filter(|bit| mask.is_none_or(|mask| mask >> bit & 1 == 1));
    (bits.map_while(|bit| Reg::new(file, bit)).collect(), mask.is_none())
}

/// Every operand is read, and the leading predicates and the first register may be written.
fn by_guess(syntax: &Syntax<'_>) -> Effects {
    let mut effects = Effects { partial: true, doubt: Some(Doubt::UnknownOpcode), ..Effects::default() };
    let is_matrix = syntax.opcode.ends_with("MMA");
    let width = if is_matrix { matrix::WIDEST_COMMON_FRAGMENT } else { u32::from(access_bytes(syntax)).div_ceil(4) };
    let mut may_be_result = true;
    for operand in syntax.operands() {
        let kind = Kind::of(operand);
        let width = if kind == Kind::Other { 1 + u32::from(syntax.has("E")) } else { width };
        registers(operand, width, &mut effects.reads);
        if may_be_result && kind != Kind::Other {
            registers(operand, width, &mut effects.writes);
        }
        may_be_result &= kind == Kind::Predicate;
    }
    effects
}
