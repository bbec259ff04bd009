//! An instruction's bits, from sm_70.

pub type Word = u128;

pub const INSTRUCTION_BYTES: usize = size_of::<Word>();

/// Without its stall count and scoreboards, which its text does not show. It keeps the yield flag where that could
/// hide a `.reuse`.
pub const fn without_schedule(word: Word) -> Word {
    const SCHEDULE: Word = 0x1_ffff << 105;
    const YIELD: Word = 1 << 109;
    const REUSE: Word = 0xf << 122;
    if word & REUSE == 0 { word & !SCHEDULE } else { word & (!SCHEDULE | YIELD) }
}
