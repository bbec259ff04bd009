//! Accesses to global memory whose lanes are far apart, so that a warp touches many lines for a few bytes of each.

use super::extra_passes::ExtraPasses;
use crate::analysis::{Analysis, Pattern, SECTOR, Visit};
use crate::sass::Class;

const TIMES_THE_LEAST: u32 = 4;

pub struct UncoalescedAccess(pub ExtraPasses);

impl UncoalescedAccess {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        ExtraPasses::find(analysis, &[Class::GlobalMemory, Class::GenericMemory], Self::is_in).map(Self)
    }

    /// Each thread has a short run of neighbouring elements, and takes them in several accesses.
    pub fn is_piecemeal(visit: &Visit) -> bool {
        !visit.is_scattered() && visit.pattern.sectors * SECTOR >= 2 * visit.pattern.bytes
    }

    pub fn is_in(pattern: &Pattern) -> bool {
        pattern.lines >= TIMES_THE_LEAST * pattern.least_passes && pattern.sectors * SECTOR >= 2 * pattern.bytes
    }
}
