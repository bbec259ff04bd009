//! Loads and stores that leave it to the hardware to tell which memory a pointer is in.

use crate::analysis::{Analysis, FunctionId, record};
use crate::insight::stack::{is_generic_access, names_its_space, ptx_line};
use crate::insight::{Stack, StackObject};
use crate::sass::{Operation, Reg, RegFile, RegSet, Syntax, access_bytes};

/// Fewer than these, outside loops, are strays.
const FEWEST: usize = 8;

pub struct GenericAccess {
    /// In order.
    pub rows: Vec<usize>,
    /// That of the rows which run most.
    pub pointer: Pointer,
    /// Those rows.
    pub explained: Vec<usize>,
}

/// Why the compiler cannot tell where a pointer leads.
#[derive(Clone)]
pub enum Pointer {
    /// It may hold the address of something on the stack: of this, where the PTX says.
    Stack(Option<StackObject>),
    /// It is a parameter of a function that was not inlined.
    Parameter,
    /// It may hold an address in shared memory, or another.
    Shared,
    Loaded,
    Unknown,
}

impl GenericAccess {
    pub fn find(analysis: &Analysis, stack: &Stack) -> Option<Self> {
        let mut rows = Vec::from_iter((0..analysis.rows.len()).filter(|&row| is_avoidable(analysis, row)));
        if !matter(analysis, &rows) || analysis.kernel.info.is_debug_build == Some(true) {
            return None;
        }
        // Another block's shared memory has no instructions of its own, and its users meet at a cluster barrier.
        let is_cluster = analysis.kernel.code.instructions.iter().any(|it| it.syntax().opcode.starts_with("UCGABAR"));
        let mut groups = by_pointer(analysis, stack, rows);
        groups.retain(|(pointer, rows)| !rows.is_empty() && (!is_cluster || matches!(pointer, Pointer::Stack(_))));
        rows = groups.iter().flat_map(|(_, rows)| rows).copied().collect();
        rows.sort_unstable();
        let runs = |rows: &[usize]| rows.iter().map(|&row| analysis.runs_of(row)).sum::<f64>();
        let (pointer, explained) =
            groups.into_iter().rev().max_by(|one, other| runs(&one.1).total_cmp(&runs(&other.1)))?;
        matter(analysis, &rows).then_some(Self { rows, pointer, explained })
    }
}

/// An ordered access is a synchronisation, whose cost is not in its address.
fn is_avoidable(analysis: &Analysis, row: usize) -> bool {
    let ptx = || analysis.kernel.code.ptx.as_ref()?.get(ptx_line(analysis, row)? - 1);
    is_generic_access(analysis, row)
        && analysis.rows[row].reachable
        && !analysis.is_slow_path(row)
        && !analysis.instruction(row).syntax().modifiers().any(|it| matches!(it, "STRONG" | "MMIO"))
        && !ptx().is_some_and(|text| names_its_space(text))
}

fn matter(analysis: &Analysis, rows: &[usize]) -> bool {
    rows.len() >= FEWEST || rows.iter().any(|&row| analysis.work_loops_around(row).next().is_some())
}

/// Each row is in the first group that fits it.
fn by_pointer(analysis: &Analysis, stack: &Stack, mut rows: Vec<usize>) -> Vec<(Pointer, Vec<usize>)> {
    let mut groups = Vec::new();
    let mut take = |pointer: Pointer, fitting: &[usize]| {
        groups.push((pointer, rows.extract_if(.., |row| fitting.binary_search(row).is_ok()).collect()));
    };
    for object in &stack.objects {
        take(Pointer::Stack(Some(object.clone())), &object.generic_rows);
    }
    let data = |row: usize| &analysis.rows[row];
    let syntax = |row: usize| analysis.instruction(row).syntax();
    let written_if = |is_source: bool, row: usize| if is_source { data(row).effects.writes } else { RegSet::EMPTY };
    let is_entered = |id: FunctionId| id != FunctionId::BODY || analysis.functions[id].returns;
    let parameters = |row: usize| {
        let is_entry = analysis.functions[data(row).function].entry == row && is_entered(data(row).function);
        if is_entry { data(row).live_in - Reg::STACK_POINTER.into() } else { RegSet::EMPTY }
    };
    let nothing = |_| RegSet::EMPTY;
    take(Pointer::Parameter, &addressed_from(analysis, parameters, nothing));
    take(Pointer::Stack(None), &addressed_from(analysis, |_| Reg::STACK_POINTER.into(), nothing));
    take(
        Pointer::Shared,
        &addressed_from(analysis, nothing, |row| {
            written_if(analysis.instruction(row).reads_shared_window(analysis.kernel.info.arch), row)
        }),
    );
    let loads_pointer = |row: usize| {
        let is_load = data(row).effects.operation == Operation::Load && data(row).spill_bytes() == 0;
        is_load && !syntax(row).operand_text.contains(" c[") && access_bytes(&syntax(row)) >= 8
    };
    take(Pointer::Loaded, &addressed_from(analysis, nothing, |row| written_if(loads_pointer(row), row)));
    groups.push((Pointer::Unknown, rows));
    groups
}

/// The generic accesses, in order, whose address may be a step from some registers: those that `before` gives just
/// before a row, or `after` just after it.
fn addressed_from(
    analysis: &Analysis,
    before: impl Fn(usize) -> RegSet,
    after: impl Fn(usize) -> RegSet,
) -> Vec<usize> {
    let graph = &analysis.graph;
    let mut at_end = graph.per_block(RegSet::EMPTY);
    let mut found = Vec::new();
    graph.solve_forward(|id| {
        let block = &graph.blocks[id];
        let mut held = block.predecessors.iter().fold(RegSet::EMPTY, |held, &from| held | at_end[from]);
        for at in block.rows.clone() {
            let (row, syntax) = (&analysis.rows[at], analysis.instruction(at).syntax());
            held |= before(at);
            let is_reached = !(row.effects.reads & held).is_empty();
            if is_reached && is_generic_access(analysis, at) && !(address(&syntax) & held).is_empty() {
                found.push(at);
            }
            let is_step = is_reached && !(bases(&syntax) & held).is_empty();
            if row.guard.is_none() {
                held -= row.effects.writes;
            }
            if is_step {
                held |= row.effects.writes;
            }
            held |= after(at);
        }
        record(&mut at_end[id], held)
    });
    found.sort_unstable();
    found.dedup();
    found
}

fn register(operand: &str) -> Option<Reg> {
    Reg::parse(operand.split('.').next()?).filter(|reg| matches!(reg.file(), RegFile::R | RegFile::UR))
}

/// Both halves.
fn address(syntax: &Syntax<'_>) -> RegSet {
    let inside = syntax.operand_text.rsplit_once('[').and_then(|(_, rest)| rest.split(']').next()).unwrap_or_default();
    let mut halves = RegSet::EMPTY;
    inside.split('+').filter_map(register).for_each(|low| halves.insert_run(low, 2));
    halves
}

/// The operands that a result would point into, as against those that it scales.
fn bases(syntax: &Syntax<'_>) -> RegSet {
    let is_predicate = |operand: &&str| operand.trim_start_matches(['!', 'U']).starts_with('P');
    let sources = Vec::from_iter(syntax.operands().filter(|operand| !is_predicate(operand)).skip(1));
    let bases = match (syntax.opcode.trim_start_matches('U'), &sources[..]) {
        ("MOV" | "R2UR" | "SEL" | "IADD" | "IADD3" | "VIADD", all) | ("IMAD", all @ [_, "0x1", _]) => all,
        ("IMAD", [_, _, base]) | ("LEA", [_, base, ..]) => std::slice::from_ref(base),
        _ => &[],
    };
    let mut registers = RegSet::EMPTY;
    let width = if syntax.has("WIDE") || syntax.has("64") { 2 } else { 1 };
    bases.iter().filter_map(|base| register(base)).for_each(|low| registers.insert_run(low, width));
    registers
}
