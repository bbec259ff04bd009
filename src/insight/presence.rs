//! Where an owner holds registers and spill slots, and which owners hold the most.

use super::owners::{OwnerId, Purpose, Tenure};
use super::{Insight, Story, stories};
use crate::analysis::{Analysis, LiveRange};
use crate::sass::RegSet;
use index_vec::{IndexVec, index_vec};
use std::cmp::Reverse;

/// An owner is large if it ever holds this many registers,
const LARGE: u32 = 4;
/// and one in this many of those at the peak.
const LARGE_SHARE: u32 = 16;

/// One owner, row by row.
pub struct Presence {
    pub owner: OwnerId,
    pub registers: Vec<RegSet>,
    pub spill_slots: Vec<u32>,
    /// Its stores and reloads, in order.
    pub spills: Vec<usize>,
}

impl Presence {
    pub fn written(&self, analysis: &Analysis, row: usize) -> RegSet {
        analysis.rows[row].effects.writes & self.registers[row]
    }

    /// A register that the row also writes is read as it was on the row before.
    pub fn read(&self, analysis: &Analysis, row: usize) -> RegSet {
        let writes = analysis.rows[row].effects.writes;
        let before = row.checked_sub(1).map_or(RegSet::EMPTY, |above| self.registers[above]);
        analysis.reads(row) & ((self.registers[row] - writes) | (before & writes))
    }

    pub fn range(&self, analysis: &Analysis) -> LiveRange {
        let rows = |wanted: &dyn Fn(usize) -> bool| (0..self.registers.len()).filter(|&row| wanted(row)).collect();
        LiveRange {
            rows: rows(&|row| !self.registers[row].is_empty() || self.spill_slots[row] > 0),
            writes: rows(&|row| !self.written(analysis, row).is_empty()),
            reads: rows(&|row| !self.read(analysis, row).is_empty()),
        }
    }
}

impl Insight {
    pub fn presence(&self, owner: OwnerId) -> Presence {
        let rows = self.spill_slots.len();
        let mut registers = vec![RegSet::EMPTY; rows];
        for tenure in self.owners.tenures.iter().filter(|tenure| tenure.owner == owner) {
            registers[tenure.rows.clone()].iter_mut().for_each(|held| held.insert(tenure.reg));
        }
        let is_its = |story: &Story| self.spilled_owner(story) == Some(owner);
        let stays = self.stays.iter().filter(|stay| is_its(&self.stories[stay.story]));
        let mut spills = Vec::from_iter(self.stories.iter().filter(|story| is_its(story)).flat_map(Story::rows));
        spills.sort_unstable();
        Presence { owner, registers, spill_slots: stories::slots_by_row(stays, rows), spills }
    }

    pub fn spilled_owner(&self, story: &Story) -> Option<OwnerId> {
        self.owners.of_result(story.origin?)
    }

    /// At most `limit`, with the steadiest first, so that in a stack those that come and go lie on top.
    pub fn largest_owners(&self, analysis: &Analysis, limit: usize) -> Vec<OwnerId> {
        let Some(peak) = analysis.peaks.first() else { return Vec::new() };
        let mut tenures: IndexVec<OwnerId, Vec<&Tenure>> = index_vec![Vec::new(); self.owners.all.len()];
        for tenure in &self.owners.tenures {
            tenures[tenure.owner].push(tenure);
        }
        let least = LARGE.max(u32::from(peak.live) / LARGE_SHARE);
        let mut large = Vec::new();
        for (owner, held) in tenures.iter_enumerated() {
            let has_identity =
                !matches!(self.owners.all[owner].purpose, Purpose::MadeBy(_) | Purpose::Unknown | Purpose::Constant);
            let most = most_at_once(held);
            if has_identity && most >= least {
                let at_peak = held.iter().filter(|tenure| tenure.rows.contains(&peak.row)).count() as u32;
                large.push((owner, most + at_peak));
            }
        }
        large.sort_by_key(|&(_, size)| Reverse(size));
        let mut largest = Vec::from_iter(large.into_iter().take(limit).map(|(owner, _)| owner));
        largest.sort_by_cached_key(|&owner| Reverse(tenures[owner].iter().map(|it| it.rows.len()).sum::<usize>()));
        largest
    }
}

fn most_at_once(tenures: &[&Tenure]) -> u32 {
    let mut changes = Vec::from_iter(tenures.iter().flat_map(|it| [(it.rows.start, 1), (it.rows.end, -1)]));
    changes.sort_unstable();
    let held = changes.into_iter().scan(0_i32, |held, (_, change)| {
        *held += change;
        Some(*held)
    });
    held.max().unwrap_or(0).unsigned_abs()
}
