//! The local accesses whose address is worked out at run time.

use super::is_store;
use crate::analysis::{Analysis, immediate, record};
use crate::sass::{Reg, RegFile, RegSet, Syntax};
use std::collections::BTreeSet;

pub struct Indexing(BTreeSet<usize>);

impl Indexing {
    /// ptxas folds most constant indexes into an offset from R1, but may keep that sum in a register.
    pub fn of(analysis: &Analysis) -> Self {
        let graph = &analysis.graph;
        let mut at_end = graph.per_block(RegSet::EMPTY);
        let mut rows = BTreeSet::new();
        graph.solve_forward(|id| {
            let block = &graph.blocks[id];
            let first = &analysis.rows[block.rows.start];
            let is_entry = analysis.functions[first.function].entry == block.rows.start;
            let given = if is_entry { RegFile::R.all() | RegFile::UR.all() } else { RegSet::EMPTY };
            let mut varying = block.predecessors.iter().fold(given, |all, &from| all | at_end[from]);
            for at in block.rows.clone() {
                let row = &analysis.rows[at];
                varying -= Reg::STACK_POINTER.into();
                if row.memory.and_then(|access| access.base).is_some_and(|base| varying.contains(base)) {
                    rows.insert(at);
                }
                let is_fixed = row.effects.reads.contains(Reg::STACK_POINTER)
                    && adds_a_constant(&analysis.instruction(at).syntax());
                match (is_fixed, row.guard) {
                    (true, None) => varying -= row.effects.writes,
                    (true, Some(_)) => {}
                    (false, _) => varying |= row.effects.writes,
                }
            }
            record(&mut at_end[id], varying)
        });
        Self(rows)
    }

    pub fn contains(&self, row: usize) -> bool {
        self.0.contains(&row)
    }

    /// The one that runs most. A load says more than the loop that fills the object.
    pub fn most_telling(&self, analysis: &Analysis, rows: &[usize]) -> Option<usize> {
        let is_load = |row: usize| !is_store(analysis, row);
        rows.iter().copied().filter(|&row| self.contains(row)).rev().max_by(|&one, &other| {
            is_load(one).cmp(&is_load(other)).then(analysis.runs_of(one).total_cmp(&analysis.runs_of(other)))
        })
    }
}

/// To R1, and does no more.
fn adds_a_constant(syntax: &Syntax<'_>) -> bool {
    let is_plain = |operand: &str| {
        matches!(operand.trim_end_matches(".reuse"), "R1" | "RZ" | "PT") || immediate(operand).is_some()
    };
    matches!(syntax.opcode, "MOV" | "R2UR" | "IMAD" | "IADD" | "IADD3" | "IADD32I" | "VIADD")
        && syntax.operands().skip(1).all(is_plain)
}
