//! Registers per thread for matrix products and for the instructions that move their fragments.

use crate::sass::Syntax;

/// What to assume of an operand of a product that is not understood.
pub const WIDEST_COMMON_FRAGMENT: u32 = 4;

const WARP: u32 = 32;
const WARPGROUP: u32 = 128;

/// Registers per thread for each matrix of `C + A * B`.
pub struct Product {
    pub a: u32,
    pub b: u32,
    pub c: u32,
    /// The multiplications that each warp does, not counting the zeros of a sparse matrix.
    pub multiplies: u32,
    pub input_bits: u32,
    /// What a warpgroup reads of B from shared memory, and of A if that is there too.
    pub b_bytes: u32,
    pub a_bytes: u32,
}

impl Product {
    /// Each matrix's bits are spread evenly over the threads. `None` for an unknown shape or type.
    pub fn of(syntax: &Syntax<'_>) -> Option<Self> {
        let (threads, mut input_bits, mut sum_bits) = match syntax.opcode {
            "HMMA" => (WARP, 16, 32),
            "IMMA" | "QMMA" => (WARP, 8, 32),
            "OMMA" => (WARP, 4, 32),
            "BMMA" => (WARP, 1, 32),
            "DMMA" => (WARP, 64, 64),
            "HGMMA" => (WARPGROUP, 16, 32),
            "IGMMA" | "QGMMA" => (WARPGROUP, 8, 32),
            "BGMMA" => (WARPGROUP, 1, 32),
            _ => return None,
        };
        let (mut found_shape, mut sparsity) = (None, 1);
        for modifier in syntax.modifiers() {
            match modifier.as_bytes() {
                // Volta's product takes several steps, and each works on pairs.
                [b'S', b'T', b'E', b'P', ..] => {
                    return Some(Self { a: 2, b: 2, c: 2, multiplies: 256, input_bits, a_bytes: 0, b_bytes: 0 });
                }
                b"SP" => sparsity = 2,
                b"F16" => sum_bits = 16,
                b"TF32" => input_bits = 32,
                b"S4" | b"U4" => input_bits = 4,
                // The opcode implies these. QMMA gives a whole byte even to 4-bit and 6-bit floats.
                b"F32" | b"F64" | b"BF16" | b"S8" | b"U8" | b"E8" | [b'E', _, b'M', _] => {}
                [b'F' | b'S' | b'U' | b'E', b'0'..=b'9', ..] => return None,
                _ => found_shape = found_shape.or_else(|| shape(modifier)),
            }
        }
        let [m, n, k] = found_shape?.map(u32::from);
        let registers = |bits: u32| (bits > 0 && bits.is_multiple_of(32 * threads)).then_some(bits / (32 * threads));
        // A warpgroup reads B from shared memory.
        let b = if threads == WARP { registers(k * n * input_bits)? } else { 0 };
        Some(Self {
            a: registers(m * k * input_bits / sparsity)?,
            b,
            c: registers(m * n * sum_bits)?,
            multiplies: m * n * k / sparsity / (threads / WARP),
            input_bits,
            a_bytes: m * k * input_bits / sparsity / 8,
            b_bytes: k * n * input_bits / 8,
        })
    }
}

/// M, N and K from `64x128x16`, or run together as in `16816` and `884`.
fn shape(modifier: &str) -> Option<[u16; 3]> {
    let side = |digits: &str| digits.parse().ok().filter(|side| *side <= 1024);
    if let Some((m, rest)) = modifier.split_once('x') {
        let (n, k) = rest.split_once('x')?;
        return Some([side(m)?, side(n)?, side(k)?]);
    }
    match modifier.strip_prefix("168") {
        Some(k) => Some([16, 8, side(k)?]),
        None => Some([8, 8, side(modifier.strip_prefix("88")?)?]),
    }
}

/// LDSM and STSM: `.2` or `.4` matrices, each of one register unless it is 16 by 16 bytes.
pub fn fragments(syntax: &Syntax<'_>) -> Option<u32> {
    let each = syntax.modifiers().find_map(|modifier| match modifier {
        "M88" | "MT88" | "M816" | "M832" | "MT168" => Some(1),
        "MT1616" => Some(2),
        _ => None,
    });
    let count = match syntax.modifiers().last() {
        Some("2") => 2,
        Some("4") => 4,
        _ => 1,
    };
    Some(each? * count)
}

/// LDTM and STTM: `.x8` repeats of a shape such as `16dp128bit`, which is 16 lanes of 128 bits.
pub fn columns(syntax: &Syntax<'_>) -> Option<u32> {
    let (mut each, mut repeats) = (1, 1);
    for modifier in syntax.modifiers() {
        if let Some(count) = modifier.strip_prefix('x') {
            repeats = count.parse::<u8>().ok()?.into();
        } else if let Some((lanes, rest)) = modifier.split_once("dp") {
            let bits: u16 = rest.split_once("bit")?.0.parse().ok()?;
            each = (u32::from(lanes.parse::<u8>().ok()?) * u32::from(bits)).div_ceil(32 * WARP);
        }
    }
    Some(each * repeats)
}
