//! The register budgets that `setmaxnreg` gives to parts of a kernel.

use super::graph::{Graph, record};
use super::{BlockId, Row};
use crate::sass::{Code, Instruction, Operation};

/// Notes on each row the budget in force. Where paths with different budgets meet, the code must fit the smallest.
pub fn assign(code: &Code, graph: &Graph, rows: &mut [Row]) {
    if !rows.iter().any(sets_budget) {
        return;
    }
    // A loop that retries until registers are free is entered with no budget yet, and keeps none at its top.
    let mut at_end = graph.per_block(None::<Option<u16>>);
    graph.solve_forward(|id| {
        let block = &graph.blocks[id];
        let incoming = block.predecessors.iter().chain(&block.callers).filter_map(|&from| at_end[from]);
        let mut budget = incoming.chain((id == BlockId::ENTRY).then_some(None)).min().flatten();
        for row in block.rows.clone() {
            if sets_budget(&rows[row]) {
                budget = asked_by(&code.instructions[row]).or(budget);
            }
            rows[row].budget = budget;
        }
        record(&mut at_end[id], Some(budget))
    });
}

fn sets_budget(row: &Row) -> bool {
    row.effects.operation == Operation::SetBudget
}

fn asked_by(instruction: &Instruction) -> Option<u16> {
    u16::from_str_radix(instruction.syntax().operands().last()?.strip_prefix("0x")?, 16).ok()
}
