//! How many registers an operand covers, derived from the modifiers.

use crate::sass::{Arch, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Always this many.
    N(u8),
    /// The size of the access or of the type: `.64`, `.128`, `.U64`.
    Size,
    /// An address: a pair with `.E`.
    Pointer,
    /// A conversion's result.
    To,
    /// A conversion's source.
    From,
    /// One register for each 8x8 matrix: `.2`, `.4`.
    Matrices,
}

impl Width {
    pub fn of(self, syntax: &Syntax<'_>, _arch: Option<Arch>) -> Option<u32> {
        Some(match self {
            Self::N(count) => count.into(),
            Self::Size => u32::from(access_bytes(syntax)).div_ceil(4),
            Self::Pointer => 1 + u32::from(syntax.has("E")),
            Self::To => conversion(syntax).0,
            Self::From => conversion(syntax).1,
            Self::Matrices => syntax.modifiers().find_map(|m| m.parse().ok().filter(|n| *n <= 4)).unwrap_or(1),
        })
    }
}

/// The bytes that one thread loads or stores.
pub fn access_bytes(syntax: &Syntax<'_>) -> u8 {
    let sizes = syntax.modifiers().filter_map(|modifier| match modifier {
        "U8" | "S8" => Some(1),
        "U16" | "S16" => Some(2),
        "64" | "U64" | "S64" | "F64" => Some(8),
        "128" => Some(16),
        "256" => Some(32),
        _ => None,
    });
    sizes.last().unwrap_or(4)
}

/// A 32-bit type may go unprinted, so between integers and floats a type's letter tells its side.
fn conversion(syntax: &Syntax<'_>) -> (u32, u32) {
    let is_type = |modifier: &&str| matches!(modifier.as_bytes(), [b'F' | b'S' | b'U', b'1'..=b'9', ..] | b"BF16");
    let mut types = syntax.modifiers().filter(is_type);
    let float = 1 + u32::from(syntax.has("F64"));
    let integer = 1 + u32::from(syntax.has("S64") || syntax.has("U64"));
    match syntax.opcode.trim_start_matches('U') {
        "I2F" => (float, integer),
        "F2I" => (integer, float),
        _ => {
            let to = types.next().unwrap_or_default();
            let width = |name: &str| 1 + u32::from(name.ends_with("64"));
            (width(to), width(types.next().unwrap_or(to)))
        }
    }
}
