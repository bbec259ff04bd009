//! Accesses to global memory whose lanes are far apart, so that a warp touches many lines for a few bytes of each.

use super::extra_passes::ExtraPasses;
use crate::analysis::{Analysis, Pattern, SECTOR};
use crate::sass::Class;

const TIMES_THE_LEAST: u32 = 4;

pub struct UncoalescedAccess(pub ExtraPasses);

impl UncoalescedAccess {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        ExtraPasses::find(analysis, &[Class::GlobalMemory, Class::GenericMemory], Self::is_in).map(Self)
    }

    /// Each thread has a short run of neighbouring elements, and takes all of them, in several accesses.
    pub fn is_piecemeal(&self, analysis: &Analysis) -> bool {
        !self.0.worst.is_scattered() && Self::use_all(analysis, &self.0.rows)
    }

    /// Between them, these accesses use most of each sector that they touch.
    pub fn use_all(analysis: &Analysis, rows: &[usize]) -> bool {
        let patterns = || rows.iter().filter_map(|&row| analysis.threads().pattern(row));
        let fetched: u32 = patterns().map(|it| it.new_sectors * SECTOR).sum();
        2 * fetched < 3 * patterns().map(|it| it.bytes).sum::<u32>()
    }

    pub fn is_in(pattern: &Pattern) -> bool {
        pattern.lines >= TIMES_THE_LEAST * pattern.least_passes && pattern.sectors * SECTOR >= 2 * pattern.bytes
    }
}
