//! Accounts for the registers between those that are live and those that the hardware hands out.

use crate::analysis::{Analysis, REGISTER_GRANULE};
use crate::sass::{Reg, RegFile, RegSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Rows at or under the line do not part two stretches above it unless there are more than this many.
const STRETCH_GAP: usize = 24;

#[derive(Debug, PartialEq, Eq)]
pub struct Allocation {
    pub live: u32,
    /// Free at the peak, though below the highest register in use.
    pub holes: RegSet,
    pub highest: Reg,
    /// Above the highest, and never used by code.
    pub reserved: u32,
    /// What ptxas reports beyond all those. `None` where the input does not give its count.
    pub unused: Option<u32>,
    pub reported: Option<u32>,
    pub allocated: Option<u32>,
}

impl Allocation {
    pub fn of(analysis: &Analysis) -> Option<Self> {
        let at_peak = analysis.rows[analysis.peaks.first()?.row].occupied.only(RegFile::R);
        let highest = analysis.used.only(RegFile::R).iter().last()?;
        let mut span = RegSet::EMPTY;
        span.insert_run(Reg::new(RegFile::R, 0)?, highest.number() + 1);
        let reported = analysis.kernel.info.registers;
        let above = reported.map(|reported| reported.saturating_sub(span.len()));
        let reserved = Self::reserved(analysis).min(above.unwrap_or(u32::MAX));
        Some(Self {
            live: at_peak.len(),
            holes: span - at_peak,
            highest,
            reserved,
            unused: above.map(|above| above - reserved),
            reported,
            allocated: reported.and_then(|reported| reported.checked_next_multiple_of(REGISTER_GRANULE)),
        })
    }

    /// From sm_70, ptxas counts two registers above the highest that it uses.
    pub fn reserved(analysis: &Analysis) -> u32 {
        if analysis.kernel.info.arch.is_some_and(|arch| arch.predates_volta()) { 0 } else { 2 }
    }
}

/// The rows that name one of the `count` highest general registers in use.
pub fn rows_using_highest(analysis: &Analysis, count: usize) -> (RegSet, Vec<usize>) {
    let used: Vec<Reg> = analysis.used.only(RegFile::R).iter().collect();
    let highest: RegSet = used[used.len().saturating_sub(count)..].iter().copied().collect();
    let names_one = |&row: &usize| {
        let effects = &analysis.rows[row].effects;
        !((effects.reads | effects.writes) & highest).is_empty()
    };
    (highest, (0..analysis.rows.len()).filter(names_one).collect())
}

/// The stretches of rows with more than `live` registers, each with its highest row. Highest first.
pub fn stretches_above(analysis: &Analysis, live: u32) -> Vec<(RangeInclusive<usize>, usize)> {
    let above: Vec<usize> = (0..analysis.rows.len()).filter(|&row| u32::from(analysis.rows[row].live) > live).collect();
    let stretches = above.chunk_by(|a, b| b - a <= STRETCH_GAP).filter_map(|rows| {
        let top = rows.iter().copied().min_by_key(|&row| Reverse(analysis.rows[row].live))?;
        Some((*rows.first()?..=*rows.last()?, top))
    });
    let mut stretches: Vec<_> = stretches.collect();
    stretches.sort_by_key(|&(_, top)| Reverse(analysis.rows[top].live));
    stretches
}

/// The rows that run under one `setmaxnreg` budget.
#[derive(Debug, PartialEq, Eq)]
pub struct Region {
    pub budget: u16,
    pub first_row: usize,
    pub peak_row: usize,
    pub used: RegSet,
    pub spill_bytes: u32,
}

pub fn regions(analysis: &Analysis) -> Vec<Region> {
    let mut regions: BTreeMap<u16, Region> = BTreeMap::new();
    for (at, row) in analysis.rows.iter().enumerate() {
        let Some(budget) = row.budget else { continue };
        let new = Region { budget, first_row: at, peak_row: at, used: RegSet::EMPTY, spill_bytes: 0 };
        let region = regions.entry(budget).or_insert(new);
        region.used |= row.occupied.only(RegFile::R);
        region.spill_bytes += row.spill_bytes();
        if row.live > analysis.rows[region.peak_row].live {
            region.peak_row = at;
        }
    }
    regions.into_values().collect()
}
