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

    /// What a row may write, with whatever a call overwrites.
    pub fn writes(&self, row: usize) -> RegSet {
        self.rows[row].effects.writes | self.call_at(row).map_or(RegSet::EMPTY, |call| call.writes)
    }

    fn call_at(&self, row: usize) -> Option<&super::CallSite> {
        self.rows[row].is_call().then(|| self.calls.get(&row))?
    }

    /// The unbroken stretch around `row` in which `reg` is occupied. An update in place continues it.
    pub fn live_range(&self, row: usize, reg: Reg) -> LiveRange {
        let holds_after = |row: usize| (self.rows[row].live_in | self.writes(row)).contains(reg);
        let holds_before = |row: usize| self.rows[row].live_in.contains(reg);
        let mut inside = vec![false; self.rows.len()];
        let mut work = Vec::from_iter((self.rows[row].occupied.contains(reg) || holds_after(row)).then_some(row));
        while let Some(row) = work.pop() {
            if !std::mem::replace(&mut inside[row], true) {
                work.extend(self.successors(row).filter(|&next| holds_after(row) && holds_before(next)));
                work.extend(self.predecessors(row).filter(|&previous| holds_before(row) && holds_after(previous)));
            }
        }
        let rows: Vec<usize> = (0..inside.len()).filter(|&row| inside[row]).collect();
        LiveRange {
            writes: rows.iter().copied().filter(|&row| self.writes(row).contains(reg)).collect(),
            reads: rows.iter().copied().filter(|&row| self.reads(row).contains(reg)).collect(),
            rows,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{analyse, reg};

    #[test]
    fn a_reused_register_has_separate_ranges() {
        let analysis =
            analyse("MOV R4, 0x1; NOP; IADD3 R4, R4, 0x1, RZ; STS [RZ], R4; MOV R4, 0x2; STS [RZ], R4; EXIT");
        let first = analysis.live_range(1, reg("R4"));
        assert_eq!((first.rows, first.writes, first.reads), (vec![0, 1, 2, 3], vec![0, 2], vec![2, 3]));
        assert_eq!(analysis.live_range(4, reg("R4")).rows, [4, 5]);
        assert!(analysis.live_range(6, reg("R4")).rows.is_empty());
    }

    #[test]
    fn a_call_reads_its_arguments_and_writes_its_result() {
        let analysis = analyse(
            "MOV R4, 0x1; CALL.REL.NOINC `(f); STS [RZ], R0; EXIT; f: IADD3 R0, R4, 0x1, RZ; RET.REL.NODEC R20 0x0",
        );
        assert_eq!(analysis.live_range(0, reg("R4")).reads, [1]);
        assert_eq!(analysis.live_range(2, reg("R0")).writes, [1]);
    }
}
