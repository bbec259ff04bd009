//! Accesses to global memory whose lanes are far apart, so that a warp touches many lines for a few bytes of each.

use super::extra_passes::ExtraPasses;
use crate::analysis::{Analysis, Pattern, SECTOR};
use crate::sass::Class;

/// With fewer lines, a block's other warps or the next instruction soon use the rest of each.
const MANY_LINES: u32 = 8;
const TIMES_THE_LEAST: u32 = 4;

pub struct UncoalescedAccess(pub ExtraPasses);

impl UncoalescedAccess {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        ExtraPasses::find(analysis, &[Class::GlobalMemory, Class::GenericMemory], Self::is_in).map(Self)
    }

    pub fn is_in(pattern: &Pattern) -> bool {
        pattern.lines >= MANY_LINES.max(TIMES_THE_LEAST * pattern.least_passes)
            && pattern.sectors * SECTOR >= 2 * pattern.bytes
    }
}
