//! The rows on which one value occupies a register.

use super::Analysis;
use crate::sass::{Reg, RegSet};

/// Each list is in order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LiveRange {
    pub rows: Vec<usize>,
    pub writes: Vec<usize>,
    pub reads: Vec<usize>,
}

impl Analysis {
    /// What a row reads, with a call's arguments.
    pub fn reads(&self, row: usize) -> RegSet {
        self.rows[row].effects.reads | self.call_at(row).map_or(RegSet::EMPTY, |call| call.reads)
    }

    pub fn call_at(&self, row: usize) -> Option<&super::CallSite> {
        self.rows[row].is_call().then(|| self.calls.get(&row))?
    }

    /// The unbroken stretch around `row` in which `reg` is occupied. An update in place continues it.
    pub fn live_range(&self, row: usize, reg: Reg) -> LiveRange {
        let writes = |row: usize| {
            self.rows[row].effects.writes.contains(reg)
                || self.call_at(row).is_some_and(|call| call.writes.contains(reg))
        };
        let reads = |row: usize| {
            self.rows[row].effects.reads.contains(reg) || self.call_at(row).is_some_and(|call| call.reads.contains(reg))
        };
        let holds_before = |row: usize| self.rows[row].live_in.contains(reg);
        let holds_after = |row: usize| holds_before(row) || writes(row);
        let (blocks, mut range) = (&self.graph.blocks, LiveRange::default());
        let mut inside = vec![false; self.rows.len()];
        let is_occupied = self.rows[row].occupied.contains(reg) || holds_after(row);
        let mut work = Vec::from_iter(is_occupied.then(|| (self.graph.block_of(row), row)));
        // Each step takes a whole run of rows within a block.
        while let Some((block, row)) = work.pop() {
            if inside[row] {
                continue;
            }
            let (block, mut first, mut last) = (&blocks[block], row, row);
            while first > block.rows.start && holds_before(first) && holds_after(first - 1) {
                first -= 1;
            }
            while last < block.last() && holds_after(last) && holds_before(last + 1) {
                last += 1;
            }
            inside[first..=last].fill(true);
            range.writes.extend((first..=last).filter(|&row| writes(row)));
            range.reads.extend((first..=last).filter(|&row| reads(row)));
            if last == block.last() && holds_after(last) {
                let starts = block.successors.iter().map(|&next| (next, blocks[next].rows.start));
                work.extend(starts.filter(|&(_, row)| holds_before(row)));
            }
            if first == block.rows.start && holds_before(first) {
                let ends = block.predecessors.iter().map(|&previous| (previous, blocks[previous].last()));
                work.extend(ends.filter(|&(_, row)| holds_after(row)));
            }
        }
        range.rows = (0..inside.len()).filter(|&row| inside[row]).collect();
        range.writes.sort_unstable();
        range.reads.sort_unstable();
        range
    }
}

#[cfg(test)]
mod tests;
