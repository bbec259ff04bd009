//! Works out where each instruction can go, and which function it belongs to.

mod reconvergence;
mod tables;
#[cfg(test)]
mod tests;

use super::{FunctionId, Functions, Row, successors};
use crate::sass::{Code, Flow, Kernel, Operation, effects, flow};

/// How far before a call the compiler may set its return address.
const RETURN_ADDRESS_REACH: usize = 64;

pub struct Function {
    pub entry: usize,
    /// Its label, where the input has labels.
    pub name: Option<String>,
    /// The direct calls to it. A callee with none is called through a pointer.
    pub call_sites: Vec<usize>,
    pub returns: bool,
}

impl Function {
    /// One that the compiler adds for itself, such as the slow path of a division.
    pub fn is_helper(&self) -> bool {
        let mut parts = self.name.iter().flat_map(|name| name.split('$'));
        parts.any(|part| part.starts_with("__internal_") || part.starts_with("__cuda_"))
    }
}

pub fn resolve(kernel: &Kernel) -> (Vec<Row>, Functions) {
    let code = &kernel.code;
    let mut rows: Vec<Row> = (0..code.instructions.len()).map(|row| decode(kernel, row)).collect();
    let is_old = rows.iter().any(|row| matches!(row.flow, Flow::Pop(_)));
    if is_old {
        reconvergence::resolve(&mut rows);
    }
    demote_loop_exits(code, &mut rows);
    tables::guess(&mut rows);
    let functions = assign_functions(code, &mut rows);
    (rows, functions)
}

fn decode(kernel: &Kernel, row: usize) -> Row {
    let instruction = &kernel.code.instructions[row];
    let syntax = instruction.syntax();
    let (mut flow, condition) = flow(&syntax);
    let mut targets: Vec<usize> = match flow {
        Flow::Next | Flow::OpaqueCall | Flow::Return | Flow::Exit => Vec::new(),
        _ => instruction.targets.iter().filter_map(|&address| kernel.code.index_at(address)).collect(),
    };
    targets.sort_unstable();
    targets.dedup();
    if flow == Flow::Call && targets.is_empty() {
        flow = Flow::OpaqueCall;
    }
    let effects = effects(instruction, kernel.info.arch);
    Row { effects, guard: syntax.guard, flow, condition, targets: targets.into(), ..Row::default() }
}

/// The compiler leaves some long loops by a CALL that never returns.
fn demote_loop_exits(code: &Code, rows: &mut [Row]) {
    let calls: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].flow == Flow::Call).collect();
    if calls.is_empty() {
        return;
    }
    let can_return = reaching_return(rows);
    for row in calls {
        let target = rows[row].targets[0];
        let syntax = code.instructions[row].syntax();
        let is_jump = syntax.opcode == "CALL"
            && match syntax.label() {
                Some(label) if label.starts_with(".L") => true,
                Some(_) => false,
                None if sets_return_address(code, row) => false,
                None => !can_return[target] || (syntax.guard.is_some() && target == row + 2),
            };
        if is_jump {
            rows[row].flow = Flow::Jump;
        }
    }
}

fn sets_return_address(code: &Code, call: usize) -> bool {
    let return_address = format!(", {:#x}", u64::from(code.instructions[call].address) + 16);
    let before = &code.instructions[call.saturating_sub(RETURN_ADDRESS_REACH)..call];
    before.iter().any(|earlier| earlier.text.ends_with(&return_address) && earlier.syntax().mnemonic.contains("MOV"))
}

/// For each row, whether a path from it ends in a return.
fn reaching_return(rows: &[Row]) -> Vec<bool> {
    let mut edges: Vec<(usize, usize)> =
        (0..rows.len()).flat_map(|from| successors(rows, from).map(move |to| (to, from))).collect();
    edges.sort_unstable();
    let mut reaches = vec![false; rows.len()];
    let mut work: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].flow == Flow::Return).collect();
    while let Some(row) = work.pop() {
        if !reaches[row] {
            reaches[row] = true;
            let incoming = edges[edges.partition_point(|&(to, _)| to < row)..].iter();
            work.extend(incoming.take_while(|&&(to, _)| to == row).map(|&(_, from)| from));
        }
    }
    reaches
}

/// The start of the code, and every target of a direct call, in order.
fn entries(rows: &[Row]) -> Vec<usize> {
    let callees = rows.iter().filter(|row| row.flow == Flow::Call).map(|row| row.targets[0]);
    let mut entries: Vec<usize> = callees.chain((!rows.is_empty()).then_some(0)).collect();
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// NOPs for alignment, and the branch to itself that closes a kernel.
fn is_padding(rows: &[Row], row: usize) -> bool {
    rows[row].jumps() == [row] || rows[row].effects.operation == Operation::Nop
}

fn assign_functions(code: &Code, rows: &mut [Row]) -> Functions {
    let (entries, claims) = find_entries(code, rows);
    let new = |&entry: &usize| Function { entry, name: name_at(code, entry), call_sites: Vec::new(), returns: false };
    let mut functions: Functions = entries.iter().map(new).collect();
    let function_at = |row: usize| FunctionId::new(entries.partition_point(|&entry| entry <= row) - 1);
    for (at, (row, claim)) in rows.iter_mut().zip(claims).enumerate() {
        row.reachable = claim.is_some();
        row.function = function_at(claim.unwrap_or(at));
        match row.flow {
            Flow::Call if row.reachable => functions[function_at(row.targets[0])].call_sites.push(at),
            Flow::Return if row.reachable => functions[row.function].returns = true,
            _ => {}
        }
    }
    functions
}

/// The first row of each function, in order, and for each row that of the function that reaches it.
fn find_entries(code: &Code, rows: &[Row]) -> (Vec<usize>, Vec<Option<usize>>) {
    let mut entries = entries(rows);
    let mut claims = vec![None; rows.len()];
    for &entry in &entries {
        claims[entry] = Some(entry);
    }
    for &entry in &entries {
        claim(rows, &mut claims, entry, entry);
    }
    let is_orphan = |claims: &[Option<usize>], row: usize| claims[row].is_none() && !is_padding(rows, row);
    let Some(first) = (0..rows.len()).find(|&row| is_orphan(&claims, row)) else { return (entries, claims) };
    let can_return = reaching_return(rows);
    for row in first..rows.len() {
        if !is_orphan(&claims, row) {
            continue;
        }
        if code.is_excerpt() {
            // The branch that leads here may have been cut off.
            let entry = claims[row - 1].unwrap_or(0);
            claim(rows, &mut claims, row, entry);
        } else if can_return[row] && rows[row - 1].flow != Flow::IndirectJump {
            // Nothing names it, yet it returns: a function that is called through a pointer.
            entries.push(row);
            claim(rows, &mut claims, row, row);
        }
    }
    entries.sort_unstable();
    (entries, claims)
}

/// Gives `start`, and the unclaimed rows that follow from it, to the function at row `entry`.
fn claim(rows: &[Row], claims: &mut [Option<usize>], start: usize, entry: usize) {
    claims[start] = Some(entry);
    let mut work: Vec<usize> = successors(rows, start).collect();
    while let Some(row) = work.pop() {
        if claims[row].is_none() {
            claims[row] = Some(entry);
            work.extend(successors(rows, row));
        }
    }
}

fn name_at(code: &Code, row: usize) -> Option<String> {
    let address = code.instructions[row].address;
    let labels = code.labels[code.labels.partition_point(|label| label.address < address)..].iter();
    let mut names = labels.take_while(|label| label.address == address).map(|label| &label.name);
    names.find(|name| !name.starts_with('.') && !name.starts_with("LBB")).cloned()
}
