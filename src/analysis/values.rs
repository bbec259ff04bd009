//! What an integer register holds, by reading back through the copies, spills and additions that led to it.
//!
//! It reads in order of address and ignores branches, which is enough for loop counters and descriptors.

use super::{Loop, LoopId, Row};
use crate::sass::{Code, Operation, Reg, Syntax};
use index_vec::IndexVec;

const MAX_ROWS_BACK: usize = 8192;
/// A larger mask does not come from unrolling.
const MAX_MASK: i64 = 63;

/// A kernel's code, while its analysis is under way.
pub struct Body<'a> {
    pub code: &'a Code,
    pub rows: &'a [Row],
    pub loops: &'a IndexVec<LoopId, Loop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Reg),
    /// A spill slot, by its word in the frame.
    Slot(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(i64),
    /// What this place held where the reading stopped, plus a constant.
    Plus(Place, i64),
    /// The low bits of something.
    Masked(i64),
    /// What an earlier loop left in it.
    Leftover,
    Unknown,
}

impl Body<'_> {
    pub fn syntax(&self, row: usize) -> Syntax<'_> {
        self.code.instructions[row].syntax()
    }

    pub fn is_in(&self, row: usize, id: LoopId) -> bool {
        std::iter::successors(self.rows[row].innermost_loop, |&inner| self.loops[inner].parent).any(|each| each == id)
    }

    /// The last of these rows to write a register.
    pub fn writer(&self, reg: Reg, rows: std::ops::Range<usize>) -> Option<usize> {
        rows.rev().take(MAX_ROWS_BACK).find(|&row| self.rows[row].effects.writes.contains(reg))
    }

    /// Just before the row `before`, reading no further back than `floor`.
    pub fn operand(&self, operand: &str, before: usize, floor: usize) -> Value {
        match term(operand) {
            Value::Plus(place, _) => self.value(place, before, floor),
            known => known,
        }
    }

    pub fn value(&self, mut place: Place, before: usize, floor: usize) -> Value {
        let mut added = 0_i64;
        for row in (floor..before).rev().take(MAX_ROWS_BACK) {
            let Some(value) = self.written(place, row) else { continue };
            let here = before.min(self.rows.len() - 1);
            match value {
                _ if self.rows[row].innermost_loop.is_some_and(|id| !self.is_in(here, id)) => return Value::Leftover,
                _ if self.rows[row].guard.is_some() => return Value::Unknown,
                Value::Plus(source, more) => (place, added) = (source, added + more),
                Value::Constant(constant) => return Value::Constant(constant + added),
                other => return other,
            }
        }
        if before.saturating_sub(floor) > MAX_ROWS_BACK { Value::Unknown } else { Value::Plus(place, added) }
    }

    /// What a row puts in a place, in terms of what was there before it. `None` if it leaves the place alone.
    fn written(&self, place: Place, row: usize) -> Option<Value> {
        let data = &self.rows[row];
        let spill = data.memory.filter(|access| access.is_spill());
        let first = |position| self.syntax(row).operands().nth(position).and_then(register);
        match (place, spill) {
            (Place::Slot(word), Some(store)) if store.is_store && store.words().contains(&word) => {
                let lane = (word - store.words().start) as u32;
                let source = first(1).map(|first| Reg::new(first.file(), first.number() + lane));
                Some(source.map_or(Value::Constant(0), |reg| {
                    reg.map_or(Value::Unknown, |reg| Value::Plus(Place::Register(reg), 0))
                }))
            }
            (Place::Slot(_), _) => None,
            (Place::Register(reg), _) if !data.effects.writes.contains(reg) => None,
            (Place::Register(reg), Some(load)) => {
                let lane = first(0).and_then(|first| reg.number().checked_sub(first.number()));
                Some(lane.map_or(Value::Unknown, |lane| Value::Plus(Place::Slot(load.words().start + lane as i32), 0)))
            }
            (Place::Register(reg), None) => Some(computed(&self.syntax(row), data.effects.operation, reg)),
        }
    }
}

fn computed(syntax: &Syntax<'_>, operation: Operation, reg: Reg) -> Value {
    let mut operands = syntax.operands().filter(|operand| !operand.trim_start_matches(['!', 'U']).starts_with('P'));
    let is_first = operands.next().and_then(register) == Some(reg);
    let sources = Vec::from_iter(operands);
    match (syntax.opcode.trim_start_matches('U'), &sources[..]) {
        ("CS2R", ["SRZ"]) => Value::Constant(0),
        _ if !is_first || syntax.has("X") => Value::Unknown,
        _ if operation == Operation::Copy => sum(&sources[..sources.len().min(1)]),
        ("IADD3" | "IADD" | "VIADD", terms) => sum(terms),
        ("IMAD", ["RZ", "RZ", source]) => term(source),
        ("IMAD", [one, "0x1", other]) => sum(&[one, other]),
        ("LOP3", [_, mask, _, "0xc0"]) => match term(mask) {
            Value::Constant(mask @ 1..=MAX_MASK) => Value::Masked(mask),
            _ => Value::Unknown,
        },
        ("HFMA2", ["-RZ", "RZ", high, low]) => {
            half_literals(high, low).map_or(Value::Unknown, |bits| Value::Constant((bits as i32).into()))
        }
        _ => Value::Unknown,
    }
}

/// An integer that is written as the two halves that have the same bits.
pub fn half_literals(high: &str, low: &str) -> Option<u32> {
    let bits = |text: &str| {
        let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite())?;
        let exponent = number.abs().log2().floor().clamp(-14.0, 15.0);
        let magnitude = (exponent + 14.0 + number.abs() / exponent.exp2()) * 1024.0;
        Some(u32::from(number.is_sign_negative()) << 15 | (magnitude.round() as u32).min(0x7fff))
    };
    Some(bits(high)? << 16 | bits(low)?)
}

fn sum(terms: &[&str]) -> Value {
    terms.iter().map(|text| term(text)).fold(Value::Constant(0), |total, next| match (total, next) {
        (Value::Constant(one), Value::Constant(other)) => Value::Constant(one + other),
        (Value::Plus(place, one), Value::Constant(other)) | (Value::Constant(other), Value::Plus(place, one)) => {
            Value::Plus(place, one + other)
        }
        _ => Value::Unknown,
    })
}

fn register(operand: &str) -> Option<Reg> {
    Reg::parse(operand.trim_end_matches(".reuse"))
}

fn term(operand: &str) -> Value {
    if matches!(operand, "RZ" | "URZ") {
        return Value::Constant(0);
    }
    if let Some(reg) = register(operand) {
        return Value::Plus(Place::Register(reg), 0);
    }
    let (sign, digits) = operand.strip_prefix('-').map_or((1, operand), |digits| (-1, digits));
    let bits = digits.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    bits.map_or(Value::Unknown, |bits| Value::Constant(sign * i64::from(bits as i32)))
}
