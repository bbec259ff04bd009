//! How two builds differ.

use super::Named;
use crate::analysis::{Analysis, Launch};
use crate::diff::{
    Alignment, FindingChanges, LineChange, OwnerChanges, Studied, line_changes, opcode_changes, owner_changes,
};
use crate::sass::Reg;
use std::sync::Arc;

pub struct Comparison {
    pub old: Arc<Analysis>,
    pub new: Arc<Analysis>,
    pub alignment: Alignment,
    /// The first pair of each run of real changes.
    pub changes: Vec<usize>,
    pub opcodes: Vec<(String, [u32; 2])>,
    pub lines: Vec<LineChange>,
    /// `None` unless both builds have names.
    pub owners: Option<OwnerChanges>,
    /// At the builds' own block sizes, as the user can change the launch at any time.
    pub findings: FindingChanges,
}

impl Comparison {
    /// Too slow for the thread that reads keys.
    pub fn of(builds: [Named; 2]) -> Self {
        let [before, after] =
            builds.each_ref().map(|build| Studied { analysis: &build.analysis, insight: &build.insight });
        let [old, new] = builds.each_ref().map(|build| build.analysis.clone());
        let alignment = Alignment::of(&old, &new);
        let is_real = |at: usize| alignment.pairs[at].change.is_real();
        Self {
            changes: (0..alignment.pairs.len()).filter(|&at| is_real(at) && (at == 0 || !is_real(at - 1))).collect(),
            opcodes: opcode_changes(&old, &new),
            lines: line_changes(before, after, &alignment),
            owners: owner_changes(before, after),
            findings: FindingChanges::of([&old, &new], Launch::default()),
            alignment,
            old,
            new,
        }
    }

    /// For each new row, the old build's live count at that place. Removed rows count for the row after them.
    pub fn earlier_pressure(&self) -> Vec<u8> {
        let mut pressure = vec![0; self.new.rows.len()];
        let mut last = 0;
        let mut most = None;
        for pair in &self.alignment.pairs {
            if let Some(row) = pair.old {
                last = self.old.rows[row].live;
                most = most.max(Some(last));
            }
            if let Some(row) = pair.new {
                pressure[row] = most.take().unwrap_or(last);
            }
        }
        pressure
    }

    /// The new row of a pair, or the nearest if its instruction was removed.
    pub fn new_row(&self, pair: usize) -> usize {
        let (before, after) = self.alignment.pairs.split_at(pair.min(self.alignment.pairs.len()));
        after.iter().chain(before.iter().rev()).find_map(|pair| pair.new).unwrap_or(0)
    }

    pub fn pair_of(&self, row: usize) -> usize {
        let pairs = &self.alignment.pairs;
        pairs.iter().position(|pair| pair.new == Some(row)).unwrap_or(pairs.len().saturating_sub(1))
    }

    /// The same value in the new build: the partner of one of its `writes`, and the register that it writes.
    pub fn carry_value(&self, reg: Reg, writes: &[usize]) -> Option<(usize, Reg)> {
        let partners = self.alignment.pairs.iter().filter_map(|pair| pair.old.zip(pair.new));
        let writes = partners.filter(|(old, _)| writes.binary_search(old).is_ok());
        let mut renamed = writes.filter_map(|(old, new)| {
            let before = self.old.rows[old].effects.writes;
            let after = self.new.rows[new].effects.writes;
            let same_file = |other: &Reg| other.file() == reg.file();
            let position = before.iter().filter(same_file).position(|written| written == reg)?;
            Some((new, after.iter().filter(same_file).nth(position)?))
        });
        renamed.next()
    }
}
