//! What the instructions alone show: each copied parameter, and all other variables as one.

use super::copies::Copy;
use super::{Cause, Evidence, MAX_PADDING, StackObject, is_store};
use crate::analysis::{AccessKind, Analysis, FunctionId};
use crate::insight::calls::{Routine, helper_named};
use crate::sass::{Reg, own_symbol};
use std::collections::BTreeSet;

pub fn objects(evidence: &Evidence<'_>) -> Vec<StackObject> {
    let Evidence { analysis, local, copies, indexing } = evidence;
    let access = |row: usize| analysis.rows[row].memory;
    let is_in = |copy: &Copy, row: usize| {
        let Some(start) = copy.offset else { return copy.stores.contains(&row) };
        access(row)
            .is_some_and(|it| it.is_in_frame() && (start..start + i64::from(copy.bytes)).contains(&it.offset.into()))
    };
    let mut rest = local.clone();
    rest.retain(|&row| access(row).is_some_and(|it| it.kind == AccessKind::Array));
    rest.retain(|&row| !copies.iter().any(|copy| is_in(copy, row)));
    let copied: u64 = copies.iter().map(|copy| u64::from(copy.bytes) + u64::from(MAX_PADDING)).sum();
    let has_no_room = analysis.kernel.info.frame_bytes.is_some_and(|frame| u64::from(frame) <= copied);
    let is_all_copies = !copies.is_empty() && (has_no_room || !rest.iter().any(|&row| is_store(analysis, row)));
    let mut objects = Vec::new();
    for copy in copies {
        let mut rows = Vec::from_iter(local.iter().copied().filter(|&row| is_in(copy, row)));
        if is_all_copies && copies.len() == 1 {
            rows.append(&mut rest);
            rows.sort_unstable();
        }
        let is_changed = rows.iter().any(|&row| is_store(analysis, row) && indexing.contains(row) && !is_in(copy, row));
        let copy_of = Some(copy.parameter(is_changed));
        objects.extend(describe(evidence, rows).map(|object| StackObject { copy_of, ..object }));
    }
    objects.extend(describe(evidence, rest).filter(|object| !is_all_copies && is_users(analysis, object)));
    objects
}

fn is_users(analysis: &Analysis, object: &StackObject) -> bool {
    // What is only stored is read by a callee elsewhere, as printf's buffer is.
    let is_read = object.rows.iter().any(|&row| !is_store(analysis, row)) || analysis.calls.is_empty();
    // With no frame, a device function works on its callers' objects.
    let has_frame = analysis.kernel.info.frame_bytes != Some(0) || analysis.functions.len() > 1;
    // A sine's helper returns the quadrant through a pointer.
    let reduces = |name: &str| helper_named(own_symbol(name)).is_some_and(|it| it.routine == Routine::Trigonometry);
    let may_call_helper = analysis.functions.iter().skip(1).any(|it| it.name.as_deref().is_none_or(reduces));
    let is_sure = match object.cause {
        Cause::Indexed | Cause::InCallee => true,
        Cause::AddressTaken => !may_call_helper,
        _ => !may_call_helper && analysis.has_exact_accesses,
    };
    is_read && has_frame && is_sure
}

fn describe(Evidence { analysis, indexing, .. }: &Evidence<'_>, rows: Vec<usize>) -> Option<StackObject> {
    let first = *rows.first()?;
    let moving = analysis.rows.iter().filter(|row| row.effects.writes.contains(Reg::STACK_POINTER));
    let framed = BTreeSet::from_iter(moving.map(|row| row.function).chain([FunctionId::BODY]));
    let (own, in_callees): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| framed.contains(&analysis.rows[row].function));
    let takes_address = analysis.rows.iter().any(|row| {
        let only_reads = (row.effects.reads - row.effects.writes).contains(Reg::STACK_POINTER);
        only_reads && row.memory.is_none() && !row.is_call()
    });
    let indexing_row = indexing.most_telling(analysis, &own);
    let (cause, row) = match (indexing_row, indexing.most_telling(analysis, &in_callees)) {
        (Some(row), _) => (Cause::Indexed, row),
        (None, Some(row)) => (Cause::InCallee, row),
        (None, None) if takes_address => (Cause::AddressTaken, first),
        (None, None) => (Cause::Unknown, first),
    };
    let generic_rows = Vec::new();
    Some(StackObject { place: None, bytes: None, cause, row, rows, generic_rows, indexing_row, copy_of: None })
}
