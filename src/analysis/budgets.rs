//! The register budgets that `setmaxnreg` gives to parts of a kernel.

use super::Row;
use super::graph::Graph;
use crate::sass::Code;

/// Notes on each row the budget in force. Where paths with different budgets meet, the code must fit the smallest.
pub fn assign(code: &Code, graph: &Graph, rows: &mut [Row]) {
    let set_by = |row: usize| {
        let syntax = Some(code.instructions[row].syntax()).filter(|syntax| syntax.opcode == "USETMAXREG")?;
        u16::from_str_radix(syntax.operands().last()?.strip_prefix("0x")?, 16).ok()
    };
    if !code.instructions.iter().any(|instruction| instruction.text.contains("USETMAXREG")) {
        return;
    }
    // A loop that retries until registers are free is entered with no budget yet, and keeps none at its top.
    let mut at_end: Vec<Option<Option<u16>>> = vec![None; graph.blocks.len()];
    graph.solve_forward(|id| {
        let block = &graph.blocks[id];
        let incoming = block.predecessors.iter().chain(&block.callers).filter_map(|&from| at_end[from]);
        let mut budget = incoming.chain((id == 0).then_some(None)).min().flatten();
        for row in block.rows.clone() {
            budget = set_by(row).or(budget);
            rows[row].budget = budget;
        }
        at_end[id].replace(budget) != Some(budget)
    });
}
