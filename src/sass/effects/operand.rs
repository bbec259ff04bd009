//! Finds the registers in one operand's text.

use crate::sass::{Reg, RegFile, RegSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `P0`, `!UP1`, `PT`.
    Predicate,
    /// `R4`, `UR4`, `RZ`, `R6.CC`.
    Register,
    /// An address, a number, a name, or a register with a sign.
    Other,
}

impl Kind {
    pub fn of(operand: &str) -> Self {
        let name = operand.as_bytes();
        let name = name.strip_prefix(b"!").unwrap_or(name);
        match name.strip_prefix(b"U").unwrap_or(name) {
            [b'P', b'0'..=b'9' | b'T'] => Self::Predicate,
            [b'R', b'0'..=b'9' | b'Z', ..] => Self::Register,
            _ => Self::Other,
        }
    }
}

/// A hexadecimal literal.
pub fn number(operand: &str) -> Option<u32> {
    u32::from_str_radix(operand.strip_prefix("0x")?, 16).ok()
}

/// Adds each register that `operand` names as a run of `width`, unless its own spelling tells
/// otherwise: `R2.64`, `R2.U32`, `desc[UR4]`, `c[0x0][R2]`.
pub fn registers(operand: &str, mut width: u32, set: &mut RegSet) {
    let bytes = operand.as_bytes();
    let (mut at, mut previous) = (0, &bytes[..0]);
    while let Some(&byte) = bytes.get(at) {
        if !is_in_word(byte) {
            // A symbol's name is in parentheses, and may look like a register.
            let symbol_end = (byte == b'(').then(|| operand.rfind(')').unwrap_or(bytes.len()));
            at = symbol_end.unwrap_or(at).max(at) + 1;
            continue;
        }
        let start = at;
        at += bytes[at..].iter().take_while(|byte| is_in_word(**byte)).count();
        if let Some(reg) = Reg::parse(&operand[start..at]) {
            let width = match (previous, &bytes[at..]) {
                _ if matches!(reg.file(), RegFile::P | RegFile::UP) => 1,
                // LDGSTS can pair a shared-memory offset with half a descriptor: `[UR6], desc[UR7][R2.64]`.
                (b"desc", _) => 2 - reg.number() % 2,
                (b"cx", _) | (_, [b'.', b'6', b'4', ..]) => 2,
                (_, [b'.', b'U', b'3', b'2', ..]) => 1,
                _ => width,
            };
            set.insert_run(reg, width);
        }
        previous = &bytes[start..at];
        if matches!(previous, b"c" | b"cx") {
            width = 1;
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
