//! What a kernel keeps on its stack besides spills, object by object, and what keeps each one there.

mod copies;
mod depot;
mod names;
#[cfg(test)]
mod tests;

pub use depot::names_its_space;
pub use names::StackNames;

use super::calls::is_helper;
use crate::analysis::{AccessKind, Analysis, FunctionId};
use crate::sass::{Class, Operation, Reg, function_name, own_symbol};
use copies::{Copy, is_variable};
use depot::Depot;
use std::collections::{BTreeMap, BTreeSet};

/// The most that alignment leaves free after an object.
const MAX_PADDING: u32 = 15;

/// The compiler's own objects are left out: those of slow paths, and printf's buffers.
#[derive(Default)]
pub struct Stack {
    pub objects: Vec<StackObject>,
}

#[derive(Clone)]
pub struct StackObject {
    /// Its offset in its function's part of the stack. `None` with no PTX, where this stands for every variable.
    pub place: Option<(FunctionId, u32)>,
    /// With any padding after it.
    pub bytes: Option<u32>,
    pub cause: Cause,
    /// Where the cause shows.
    pub row: usize,
    /// Its loads and stores as local memory, in order.
    pub rows: Vec<usize>,
    /// The generic loads and stores that may reach it, in order.
    pub generic_rows: Vec<usize>,
    /// The most run of its accesses at an index that is known only at run time.
    pub indexing_row: Option<usize>,
    pub copy_of: Option<CopiedParameter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopiedParameter {
    /// From 0.
    pub position: usize,
    pub bytes: u32,
    /// The kernel is seen to write to its copy.
    pub is_changed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Its address goes to a function that was not inlined. `None` for a call through a pointer.
    Passed(Option<String>),
    /// Its address is written to memory.
    Stored,
    /// A pointer may hold its address or some other.
    Selected,
    Indexed,
    /// With no PTX: a function that was not inlined reaches it through a pointer.
    InCallee,
    /// With no PTX: its address is made, for a use that does not show.
    AddressTaken,
    Unknown,
}

impl Stack {
    /// A `-G` build keeps nearly every variable there, whatever the source does.
    pub fn of(analysis: &Analysis) -> Self {
        let is_local = |&row: &usize| analysis.rows[row].memory.is_some_and(|access| is_variable(access.kind));
        let local =
            Vec::from_iter((0..analysis.rows.len()).filter(is_local).filter(|&row| !analysis.is_slow_path(row)));
        if local.is_empty() || analysis.kernel.info.is_debug_build == Some(true) {
            return Self::default();
        }
        let (copies, depots) = (copies::find(analysis), depots(analysis));
        if depots.is_empty() {
            return Self { objects: from_code(analysis, local, &copies) };
        }
        let objects =
            depots.iter().flat_map(|(function, depot)| from_depot(analysis, *function, depot, &local, &copies));
        Self { objects: objects.collect() }
    }
}

pub fn is_generic_access(analysis: &Analysis, row: usize) -> bool {
    let effects = &analysis.rows[row].effects;
    effects.class == Class::GenericMemory && matches!(effects.operation, Operation::Load | Operation::Store)
}

pub fn ptx_line(analysis: &Analysis, row: usize) -> Option<usize> {
    Some(analysis.instruction(row).ptx_line?.get() as usize)
}

/// The name of the function that holds a row, where the input has labels.
pub fn function_at(analysis: &Analysis, row: usize) -> Option<String> {
    let id = analysis.rows[row].function;
    let kernel = Some(&analysis.kernel.info.name).filter(|name| id == FunctionId::BODY && !name.is_empty());
    kernel.or(analysis.functions[id].name.as_ref()).map(|symbol| function_name(symbol))
}

fn depots(analysis: &Analysis) -> Vec<(FunctionId, Depot<'_>)> {
    let Some(ptx) = &analysis.kernel.code.ptx else { return Vec::new() };
    let mut lines: BTreeMap<FunctionId, BTreeSet<usize>> = BTreeMap::new();
    for (at, row) in analysis.rows.iter().enumerate().filter(|&(at, row)| row.reachable && !analysis.is_slow_path(at)) {
        lines.entry(row.function).or_default().extend(ptx_line(analysis, at));
    }
    // ptxas may inline a function of its own accord, so one function's rows can come from several.
    let mut seen = BTreeSet::new();
    let mut depots = Vec::new();
    for (function, mut lines) in lines {
        while let Some(first) = lines.pop_first() {
            let around = depot::function_around(ptx, first);
            lines = lines.split_off(&around.end);
            let is_new = seen.insert(around.start);
            depots.extend(is_new.then(|| Depot::read(ptx, around)).flatten().map(|depot| (function, depot)));
        }
    }
    depots
}

fn from_depot(
    analysis: &Analysis,
    function: FunctionId,
    depot: &Depot<'_>,
    local: &[usize],
    copies: &[Copy],
) -> Vec<StackObject> {
    let by_object = |rows: &mut dyn Iterator<Item = usize>| {
        let mut touching: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for row in rows {
            let touched = ptx_line(analysis, row).and_then(|line| depot.accesses.get(&line));
            touched.into_iter().flatten().for_each(|&offset| touching.entry(offset).or_default().push(row));
        }
        touching
    };
    let mut own = by_object(&mut local.iter().copied());
    let mut generic = by_object(&mut (0..analysis.rows.len()).filter(|&row| is_generic_access(analysis, row)));
    let describe = |(&offset, object): (&u32, &depot::Object<'_>)| {
        let (mut rows, generic_rows) =
            (own.remove(&offset).unwrap_or_default(), generic.remove(&offset).unwrap_or_default());
        let is_users = |call: &&depot::Call<'_>| !call.target.is_some_and(is_helper);
        let call =
            object.calls.iter().filter(is_users).find_map(|call| Some((call.target, call_row(analysis, call.line)?)));
        let indexing_row = indexing_row(analysis, &rows);
        let reached = generic_rows.first().copied().or(indexing_row).or(rows.first().copied());
        let (cause, row) = match (call, object.stored_at) {
            (Some((target, row)), _) => (Cause::Passed(target.map(function_name)), row),
            (None, Some(line)) => (
                Cause::Stored,
                (0..analysis.rows.len()).find(|&row| ptx_line(analysis, row) == Some(line)).or(reached)?,
            ),
            _ if object.is_selected => (Cause::Selected, reached?),
            _ if indexing_row.is_some() => (Cause::Indexed, indexing_row?),
            _ if object.calls.iter().any(|call| !is_users(&call)) => return None,
            _ => (Cause::Unknown, reached?),
        };
        let fills_it = |copy: &&Copy| {
            let is_same_size = object.bytes.is_none_or(|bytes| bytes.abs_diff(copy.bytes) <= MAX_PADDING);
            is_same_size && function == FunctionId::BODY && copy.offset == i64::from(offset)
        };
        let copy_of = copies.iter().find(fills_it).map(|copy| {
            let copied = BTreeSet::from_iter(copy.stores.iter().map(|&row| ptx_line(analysis, row)));
            let is_other = |&row: &usize| is_store(analysis, row) && !copied.contains(&ptx_line(analysis, row));
            copied_parameter(copy, rows.iter().any(is_other))
        });
        rows.extend(
            call.and_then(|(target, _)| target).into_iter().flat_map(|target| by_pointer_in(analysis, target, local)),
        );
        rows.sort_unstable();
        rows.dedup();
        let (place, bytes) = (Some((function, offset)), object.bytes);
        Some(StackObject { place, bytes, cause, row, rows, generic_rows, indexing_row, copy_of })
    };
    depot.objects.iter().filter_map(describe).collect()
}

/// With no PTX, only copied parameters can be told from the rest.
fn from_code(analysis: &Analysis, local: Vec<usize>, copies: &[Copy]) -> Vec<StackObject> {
    let access = |row: usize| analysis.rows[row].memory;
    let is_in = |copy: &Copy, row: usize| {
        let offset = access(row).filter(|it| it.is_in_frame()).map(|it| i64::from(it.offset) - copy.offset);
        offset.is_some_and(|offset| (0..i64::from(copy.bytes)).contains(&offset))
    };
    let mut rest = local.clone();
    rest.retain(|&row| access(row).is_some_and(|it| it.kind == AccessKind::Array));
    rest.retain(|&row| !copies.iter().any(|copy| is_in(copy, row)));
    let copied = copies.iter().map(|copy| u64::from(copy.bytes + MAX_PADDING)).sum::<u64>();
    let has_no_room = analysis.kernel.info.frame_bytes.is_some_and(|frame| u64::from(frame) <= copied);
    let is_all_copies = !copies.is_empty() && (has_no_room || !rest.iter().any(|&row| is_store(analysis, row)));
    let mut objects = Vec::new();
    for copy in copies {
        let mut rows = Vec::from_iter(local.iter().copied().filter(|&row| is_in(copy, row)));
        if is_all_copies && copies.len() == 1 {
            rows.append(&mut rest);
            rows.sort_unstable();
        }
        let is_changed = rows.iter().any(|&row| is_store(analysis, row) && !is_in(copy, row));
        let copy_of = Some(copied_parameter(copy, is_changed));
        objects.extend(unbounded(analysis, rows).map(|object| StackObject { copy_of, ..object }));
    }
    // What is only stored is read by a callee elsewhere, as printf's buffer is.
    let is_read = rest.iter().any(|&row| !is_store(analysis, row)) || analysis.calls.is_empty();
    // With no frame, a device function works on its callers' objects.
    let has_frame = analysis.kernel.info.frame_bytes != Some(0) || analysis.functions.len() > 1;
    let is_sure = |object: &StackObject| object.cause != Cause::Unknown || analysis.has_exact_accesses;
    objects
        .extend(unbounded(analysis, rest).filter(|object| !is_all_copies && is_read && has_frame && is_sure(object)));
    objects
}

fn unbounded(analysis: &Analysis, rows: Vec<usize>) -> Option<StackObject> {
    let first = *rows.first()?;
    let writes_pointer = |row: usize| analysis.rows[row].effects.writes.contains(Reg::STACK_POINTER);
    let moving = (0..analysis.rows.len()).filter(|&row| writes_pointer(row)).map(|row| analysis.rows[row].function);
    let framed = BTreeSet::from_iter(moving.chain([FunctionId::BODY]));
    let (own, in_callees): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| framed.contains(&analysis.rows[row].function));
    let takes_address = |&row: &usize| {
        let data = &analysis.rows[row];
        let reads_pointer = data.effects.reads.contains(Reg::STACK_POINTER) && !writes_pointer(row);
        reads_pointer && data.memory.is_none() && data.function == analysis.rows[first].function
    };
    let indexed = indexing_row(analysis, &own);
    let (cause, row) = (indexed.map(|row| (Cause::Indexed, row)))
        .or_else(|| Some((Cause::InCallee, indexing_row(analysis, &in_callees)?)))
        .or_else(|| (0..analysis.rows.len()).find(takes_address).map(|_| (Cause::AddressTaken, first)))
        .unwrap_or((Cause::Unknown, first));
    let generic_rows = Vec::new();
    Some(StackObject { place: None, bytes: None, cause, row, rows, generic_rows, indexing_row: indexed, copy_of: None })
}

const fn copied_parameter(copy: &Copy, is_changed: bool) -> CopiedParameter {
    CopiedParameter { position: copy.position, bytes: copy.bytes, is_changed }
}

fn is_store(analysis: &Analysis, row: usize) -> bool {
    analysis.rows[row].effects.operation == Operation::Store
}

/// ptxas folds a constant index into an offset from R1. A load says more than the loop that fills the object.
fn indexing_row(analysis: &Analysis, rows: &[usize]) -> Option<usize> {
    let indexed = rows.iter().copied().filter(|&row| is_by_pointer(analysis, row));
    let rank = |row: usize| (!is_store(analysis, row), analysis.runs_of(row));
    indexed.rev().max_by(|&one, &other| rank(one).0.cmp(&rank(other).0).then(rank(one).1.total_cmp(&rank(other).1)))
}

fn is_by_pointer(analysis: &Analysis, row: usize) -> bool {
    analysis.rows[row].memory.is_some_and(|access| !access.is_in_frame())
}

fn by_pointer_in<'a>(analysis: &'a Analysis, symbol: &'a str, local: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    let name = |row: usize| analysis.functions[analysis.rows[row].function].name.as_deref().map(own_symbol);
    local.iter().copied().filter(move |&row| is_by_pointer(analysis, row) && name(row) == Some(own_symbol(symbol)))
}

/// The row for a `call` of the PTX, which ptxas may put down to any line of its sequence.
fn call_row(analysis: &Analysis, line: usize) -> Option<usize> {
    const SEQUENCE_LINES: usize = 32;
    let distances = analysis.calls.keys().filter_map(|&row| Some((ptx_line(analysis, row)?.abs_diff(line), row)));
    distances.min().filter(|&(distance, _)| distance <= SEQUENCE_LINES).map(|(_, row)| row)
}
