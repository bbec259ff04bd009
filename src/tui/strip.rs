//! The whole kernel's pressure, reduced to one entry per screen column.

use crate::insight::Presence;
use crate::listing::{Listing, is_spill};
use std::ops::Range;

#[derive(Default)]
pub struct Strip {
    pub cells: Vec<Cell>,
    /// The rows charted: all but the padding at the end.
    rows: usize,
}

pub struct Cell {
    /// The hottest row here.
    pub row: usize,
    pub live: u8,
    /// The most that the baseline had here, or zero.
    pub earlier: u8,
    /// The most spill slots that are live here.
    pub spill_slots: u32,
    pub has_spill: bool,
    /// While an owner is picked.
    pub picked: Option<Part>,
}

/// One owner's part of a cell.
#[derive(Clone, Copy)]
pub struct Part {
    pub is_live: bool,
    pub spill_slots: u32,
    pub has_spill: bool,
}

impl Part {
    fn of(presence: &Presence, rows: Range<usize>) -> Self {
        let spill_slots = presence.spill_slots[rows.clone()].iter().copied().max().unwrap_or(0);
        let next_spill = presence.spills.get(presence.spills.partition_point(|&row| row < rows.start));
        Self {
            has_spill: next_spill.is_some_and(|row| rows.contains(row)),
            is_live: spill_slots > 0 || presence.registers[rows].iter().any(|held| !held.is_empty()),
            spill_slots,
        }
    }
}

impl Strip {
    pub fn of(listing: &Listing, earlier: &[u8], picked: Option<&Presence>, width: usize) -> Self {
        let analysis = &listing.analysis;
        let rows = analysis.rows.iter().rposition(|row| row.reachable).map_or(1, |last| last + 1);
        let cell = |column: usize| {
            let first = column * rows / width;
            let span = first..((column + 1) * rows / width).max(first + 1);
            let row = span.clone().rev().max_by_key(|&row| analysis.rows[row].live).unwrap_or(first);
            let spill_slots = span.clone().map(|row| listing.spill_slots(row)).max().unwrap_or(0);
            Cell {
                row,
                live: analysis.rows[row].live,
                earlier: earlier.get(span.clone()).and_then(|live| live.iter().copied().max()).unwrap_or(0),
                spill_slots,
                picked: picked.map(|presence| Part::of(presence, span.clone())),
                has_spill: analysis.rows[span].iter().any(is_spill),
            }
        };
        Self { cells: (0..width).map(cell).collect(), rows }
    }

    /// A column that charts `row`.
    pub fn column(&self, row: usize) -> usize {
        let width = self.cells.len();
        (((row + 1) * width).saturating_sub(1) / self.rows.max(1)).min(width.saturating_sub(1))
    }
}
