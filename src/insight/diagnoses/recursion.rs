//! Functions that can call themselves, so that nothing bounds the stack.

use crate::analysis::{Analysis, FunctionId, immediate};
use crate::insight::stack::function_at;
use crate::sass::{Reg, function_name};

/// What the stack pointer is always a multiple of.
const STACK_ALIGNMENT: u32 = 8;

pub struct Recursion {
    pub functions: Vec<RecursiveFunction>,
    /// A call that recurses, if one is in this code section.
    pub row: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct RecursiveFunction {
    pub name: Option<String>,
    /// For each call of it, as ptxas reports.
    pub frame_bytes: Option<u32>,
}

impl Recursion {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        let embedded = analysis.recursive.iter().map(|&id| RecursiveFunction {
            name: function_at(analysis, analysis.functions[id].entry),
            frame_bytes: frame_bytes(analysis, id),
        });
        let linked = analysis.kernel.info.callees.iter().flatten().filter(|callee| callee.is_recursive);
        let linked = linked.map(|callee| RecursiveFunction {
            name: Some(function_name(&callee.name)),
            frame_bytes: callee.frame_bytes,
        });
        let functions = Vec::from_iter(embedded.chain(linked));
        let sites = analysis.recursive.iter().flat_map(|&id| &analysis.functions[id].call_sites).copied();
        let row = sites.filter(|&site| analysis.recursive.contains(&analysis.rows[site].function)).min();
        (!functions.is_empty()).then_some(Self { functions, row })
    }
}

/// The cubin says 0 for these. A function lowers the stack pointer, and may then round it down.
fn frame_bytes(analysis: &Analysis, id: FunctionId) -> Option<u32> {
    let rows = (analysis.functions[id].entry..analysis.rows.len()).take_while(|&row| analysis.rows[row].function == id);
    let mut moves = rows.filter(|&row| analysis.rows[row].effects.writes.contains(Reg::STACK_POINTER)).map(|row| {
        let syntax = analysis.instruction(row).syntax();
        (syntax.opcode, syntax.operands().find_map(immediate).filter(|&number| number < 0).map(i32::unsigned_abs))
    });
    let lowered = moves.next()?.1?;
    let rounding = match moves.next() {
        Some(("LOP3" | "LOP" | "LOP32I", Some(alignment))) => alignment.saturating_sub(STACK_ALIGNMENT),
        _ => 0,
    };
    lowered.checked_add(rounding)
}
