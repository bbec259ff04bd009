//! Accesses to global memory whose lanes are far apart, so that a warp touches many lines for a few bytes of each.

use super::extra_passes::ExtraPasses;
use crate::analysis::{Analysis, Pattern, SECTOR, Visit};
use crate::sass::Class;
use std::collections::HashSet;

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
        // To read the same bytes again is to use no more of them.
        let mut seen = HashSet::new();
        let is_new = |(row, visit): &(usize, Visit)| seen.insert((visit.start, analysis.rows[*row].effects.operation));
        let visits = rows.iter().filter_map(|&row| Some((row, analysis.threads().visits[row]?))).filter(is_new);
        let patterns = Vec::from_iter(visits.map(|(_, visit)| visit.pattern));
        let fetched: u32 = patterns.iter().map(|it| it.new_sectors * SECTOR).sum();
        2 * fetched < 3 * patterns.iter().map(|it| it.bytes).sum::<u32>()
    }

    pub fn is_in(pattern: &Pattern) -> bool {
        pattern.lines >= TIMES_THE_LEAST * pattern.least_passes && pattern.sectors * SECTOR >= 2 * pattern.bytes
    }
}
