//! The hills of the pressure curve.

use super::Row;
use std::cmp::Reverse;

/// A local maximum of pressure. A plateau is one peak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peak {
    /// The first row at `live` in the deepest loop that reaches it.
    pub row: usize,
    /// The last row of the plateau.
    pub last_row: usize,
    pub live: u8,
}

/// Pressure jitters from row to row, so only a dip of this size parts two peaks.
fn valley(live: u8) -> u8 {
    (live / 8).max(3)
}

/// Highest first; among equals, the one in the deeper loop.
pub fn rank(rows: &[Row]) -> Vec<Peak> {
    let mut peaks = Vec::new();
    let mut climbing: Option<Peak> = None;
    // The lowest point since the last peak.
    let mut floor: Option<u8> = None;
    for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.reachable) {
        let here = Peak { row: at, last_row: at, live: row.live };
        match &mut climbing {
            Some(top) if row.live > top.live => *top = here,
            Some(top) if row.live == top.live => {
                top.last_row = at;
                if row.loop_depth > rows[top.row].loop_depth {
                    top.row = at;
                }
            }
            Some(top) if top.live - row.live >= valley(top.live) => {
                peaks.extend(climbing.take());
                floor = Some(row.live);
            }
            Some(_) => {}
            None => {
                // A rise that ends above the last peak always counts, or the hottest point could be lost.
                let is_higher = peaks.last().is_some_and(|last: &Peak| row.live >= last.live);
                if is_higher || floor.is_none_or(|floor| row.live.saturating_sub(floor) >= valley(row.live)) {
                    climbing = Some(here);
                }
                floor = floor.map(|floor| floor.min(row.live));
            }
        }
    }
    peaks.extend(climbing);
    peaks.sort_by_key(|peak| (Reverse(peak.live), Reverse(rows[peak.row].loop_depth), peak.row));
    peaks
}

#[cfg(test)]
mod tests;
