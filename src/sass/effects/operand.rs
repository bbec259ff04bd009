//! Finds the registers in one operand's text.

use crate::sass::{Reg, RegFile, RegSet};

/// `P0`, `!UP1` or `PT`, but not `PR`.
pub fn is_predicate(operand: &str) -> bool {
    let name = operand.as_bytes();
    let name = name.strip_prefix(b"!").unwrap_or(name);
    matches!(name.strip_prefix(b"U").unwrap_or(name), [b'P', b'0'..=b'9' | b'T'])
}

/// A hexadecimal literal.
pub fn number(operand: &str) -> Option<u32> {
    u32::from_str_radix(operand.strip_prefix("0x")?, 16).ok()
}

/// Adds each register that `operand` names as a run of `width`, unless its own spelling tells
/// otherwise: `R2.64`, `R2.U32`, `desc[UR4]`, `c[0x0][R2]`.
pub fn registers(operand: &str, width: u32, set: &mut RegSet) {
    let bytes = operand.as_bytes();
    let is_word = |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let is_constant = matches!(bytes, [b'c', ..] | [b'-' | b'|' | b'~', b'c', ..] | [b'-', b'|', b'c', ..]);
    let (mut at, mut previous) = (0, &bytes[..0]);
    while let Some(&byte) = bytes.get(at) {
        // A symbol's name follows, and it may look like a register.
        if byte == b'(' {
            return;
        }
        let start = at;
        while is_word(at) {
            at += 1;
        }
        if at == start {
            at += 1;
            continue;
        }
        if let Some(reg) = Reg::parse(&operand[start..at]) {
            let width = match (previous, &bytes[at..]) {
                _ if matches!(reg.file(), RegFile::P | RegFile::UP) => 1,
                (b"desc" | b"cx", _) | (_, [b'.', b'6', b'4', ..]) => 2,
                (_, [b'.', b'U', b'3', b'2', ..]) => 1,
                _ if is_constant => 1,
                _ => width,
            };
            set.insert_run(reg, width);
        }
        previous = &bytes[start..at];
    }
}
