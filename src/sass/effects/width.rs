//! How many registers an operand covers, derived from the modifiers.

use super::{matrix, texture};
use crate::sass::{Arch, Syntax};

/// An instruction and what is known of the machine that it is for.
pub struct Form<'a> {
    pub syntax: Syntax<'a>,
    pub arch: Option<Arch>,
    pub encoding: Option<[u64; 2]>,
}

impl Form<'_> {
    /// Without an architecture, it goes by the encoding's length, and then by spellings that ended
    /// with Pascal: a texture's phase, the condition code, and a type for each factor.
    pub fn predates_volta(&self) -> bool {
        let by_text = || {
            let mnemonic = self.syntax.mnemonic;
            self.syntax.has("T")
                || self.syntax.has("P")
                || self.syntax.operand_text.contains(".CC")
                || mnemonic.matches("32").count() == 2
        };
        self.arch.map(Arch::predates_volta).or(self.encoding.map(|[_, high]| high == 0)).unwrap_or_else(by_text)
    }

    /// `.E` makes an address a pair, whether or not the register says `.64`.
    pub fn pointer_width(&self) -> u32 {
        1 + u32::from(self.syntax.has("E"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Always this many.
    N(u8),
    /// The size of the access or of the type: `.64`, `.U64`, `.F32x4`.
    Size,
    /// 64 bits from sm_70 on, and 32 before.
    PairSinceVolta,
    /// A pair where the operand says `.F32x2`; a plain `.F32` is used for both halves.
    Packed,
    /// A conversion's result.
    To,
    /// A conversion's source.
    From,
    /// A warp's share of a product's first factor.
    MatrixA,
    /// A warp's share of its second factor.
    MatrixB,
    /// The accumulator of a warp's or a warpgroup's product.
    MatrixC,
    /// A sparse product's metadata: a pair when the first scale factor shares its operand.
    Metadata,
    /// The matrices that LDSM or STSM moves.
    Fragments,
    /// The columns of tensor memory that LDTM or STTM moves.
    Columns,
    /// A pair for a matrix in shared memory (`gdesc`), and one for a matrix in tensor memory.
    MatrixHandle,
    /// The operand after a tcgen05 product's `idesc`: scale factors' addresses, or a mask.
    MatrixExtra,
    /// This many addresses, and then a tensor's coordinates.
    TensorBox(u8),
    /// A bulk copy's source: a pair in global memory.
    BulkSource,
    /// A surface's coordinates.
    Coordinates,
    /// A surface's data.
    Texel,
}

impl Width {
    /// `None` for a shape or type that the rule does not know.
    pub fn of(self, form: &Form<'_>, operand: &str) -> Option<u32> {
        let syntax = &form.syntax;
        let pair_if = |is_pair: bool| Some(1 + u32::from(is_pair));
        match self {
            Self::N(count) => Some(count.into()),
            Self::Size => Some(u32::from(access_bytes(syntax)).div_ceil(4)),
            Self::PairSinceVolta => pair_if(!form.predates_volta()),
            Self::Packed => pair_if(operand.contains(".F32x2")),
            Self::To => Some(conversion(syntax).0),
            Self::From => Some(conversion(syntax).1),
            Self::MatrixA => Some(matrix::Product::of(syntax)?.a),
            Self::MatrixB => Some(matrix::Product::of(syntax)?.b),
            Self::MatrixC => Some(matrix::Product::of(syntax)?.c),
            Self::Metadata => pair_if(syntax.has("SP") && syntax.has("SF")),
            Self::Fragments => matrix::fragments(syntax),
            Self::Columns => matrix::columns(syntax),
            Self::MatrixHandle => pair_if(operand.starts_with("gdesc")),
            Self::MatrixExtra if operand.starts_with("tmem") || syntax.has("WS") => Some(2),
            Self::MatrixExtra => Some(if syntax.has("2CTA") { 8 } else { 4 }),
            Self::TensorBox(addresses) => Some(u32::from(addresses) + tensor_coordinates(syntax)?),
            Self::BulkSource => pair_if(syntax.modifiers().nth(1) == Some("G")),
            Self::Coordinates => syntax.modifiers().find_map(texture::coordinates),
            Self::Texel => Some(texture::texel(syntax)),
        }
    }
}

/// The bytes that one thread loads or stores.
pub fn access_bytes(syntax: &Syntax<'_>) -> u8 {
    let bytes = match syntax.opcode {
        "LDSM" | "STSM" => matrix::fragments(syntax).map(|registers| 4 * registers),
        _ => syntax.modifiers().find_map(type_bits).map(|bits| bits / 8),
    };
    bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(4)
}

/// The size that a modifier such as `128`, `U16` or `BF16x8` names.
fn type_bits(modifier: &str) -> Option<u32> {
    let (element, count) = match modifier.bytes().position(|byte| byte == b'x') {
        Some(at) => (&modifier[..at], modifier[at + 1..].parse::<u8>().ok()?),
        None => (modifier, 1),
    };
    let bits = match element {
        "U8" | "S8" | "E4M3" | "E5M2" => 8,
        "U16" | "S16" | "F16" | "BF16" => 16,
        "32" | "U32" | "S32" | "F32" | "SD32" => 32,
        "64" | "U64" | "S64" | "F64" | "SD64" => 64,
        "128" => 128,
        "256" => 256,
        _ => return None,
    };
    Some(bits * u32::from(count))
}

/// The widths of the result and the source. A 32-bit type may go unprinted, so between integers
/// and floats a type's letter tells its side.
fn conversion(syntax: &Syntax<'_>) -> (u32, u32) {
    let float = || 1 + u32::from(syntax.has("F64"));
    let integer = || 1 + u32::from(syntax.has("S64") || syntax.has("U64"));
    match syntax.opcode {
        "I2F" | "UI2F" => (float(), integer()),
        "F2I" | "UF2I" => (integer(), float()),
        _ => {
            let mut widths = syntax.modifiers().filter_map(type_bits).map(|bits| bits.div_ceil(32));
            let to = widths.next().unwrap_or(1);
            (to, widths.next().unwrap_or(to))
        }
    }
}

/// A gather or scatter names one column and four rows.
fn tensor_coordinates(syntax: &Syntax<'_>) -> Option<u32> {
    if syntax.has("GATHER4") || syntax.has("SCATTER4") {
        return Some(5);
    }
    syntax.modifiers().find_map(|modifier| modifier.strip_suffix('D')?.parse::<u8>().ok()).map(u32::from)
}
