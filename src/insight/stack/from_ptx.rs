//! Each object of a [`Depot`], with the rows that were made from the lines that touch it.

use super::depot::{self, Depot};
use super::{Cause, Evidence, MAX_PADDING, StackObject, is_generic_access, is_store, ptx_line};
use crate::analysis::{Analysis, FunctionId};
use crate::insight::calls::helper_named;
use crate::sass::{function_name, own_symbol};
use std::collections::{BTreeMap, BTreeSet};

/// ptxas may put a call down to any line of its sequence.
const SEQUENCE_LINES: usize = 32;

/// `None` with no PTX, or with no depot in it.
pub fn objects(evidence: &Evidence<'_>) -> Option<Vec<StackObject>> {
    let analysis = evidence.analysis;
    let depots = Some(depots(analysis)?).filter(|depots| !depots.is_empty())?;
    let generic = Vec::from_iter((0..analysis.rows.len()).filter(|&row| is_generic_access(analysis, row)));
    let mut objects = Vec::new();
    for (function, depot) in depots {
        let mut local = by_object(analysis, &depot, &evidence.local);
        let mut generic = by_object(analysis, &depot, &generic);
        for (&offset, object) in &depot.objects {
            let rows = local.remove(&offset).unwrap_or_default();
            let generic_rows = generic.remove(&offset).unwrap_or_default();
            objects.extend(describe(evidence, (function, offset), object, rows, generic_rows));
        }
    }
    Some(objects)
}

fn depots(analysis: &Analysis) -> Option<Vec<(FunctionId, Depot<'_>)>> {
    let ptx = analysis.kernel.code.ptx.as_ref()?;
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
    Some(depots)
}

fn by_object(analysis: &Analysis, depot: &Depot<'_>, rows: &[usize]) -> BTreeMap<u32, Vec<usize>> {
    let mut touching: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for &row in rows {
        let touched = ptx_line(analysis, row).and_then(|line| depot.accesses.get(&line));
        touched.into_iter().flatten().for_each(|&offset| touching.entry(offset).or_default().push(row));
    }
    touching
}

/// `None` for the compiler's own, and for one that ptxas has moved to registers.
fn describe(
    evidence: &Evidence<'_>,
    (function, offset): (FunctionId, u32),
    object: &depot::Object<'_>,
    mut rows: Vec<usize>,
    generic_rows: Vec<usize>,
) -> Option<StackObject> {
    let Evidence { analysis, indexing, .. } = evidence;
    let (to_helpers, to_users): (Vec<&depot::Call<'_>>, _) =
        object.calls.iter().partition(|call| call.target.and_then(helper_named).is_some());
    let call = to_users.iter().find_map(|call| Some((call.target, call_row(analysis, call.line)?)));
    let indexing_row = indexing.most_telling(analysis, &rows);
    let reached = generic_rows.first().copied().or(indexing_row).or(rows.first().copied());
    let row_of = |line: usize| (0..analysis.rows.len()).find(|&row| ptx_line(analysis, row) == Some(line));
    let (cause, row) = match (call, object.stored_at) {
        (Some((target, row)), _) => (Cause::Passed(target.map(function_name)), row),
        (None, Some(line)) => (Cause::Stored, row_of(line).or(reached)?),
        _ if object.is_selected => (Cause::Selected, reached?),
        _ if indexing_row.is_some() => (Cause::Indexed, indexing_row?),
        _ if !to_helpers.is_empty() => return None,
        _ => (Cause::Unknown, reached?),
    };
    let copy = evidence.copies.iter().find(|copy| {
        let is_same_size = object.bytes.is_none_or(|bytes| bytes.abs_diff(copy.bytes) <= MAX_PADDING);
        let is_filled = || copy.stores.iter().all(|store| rows.contains(store));
        let is_there = copy.offset.map_or_else(is_filled, |start| start == i64::from(offset));
        is_same_size && function == FunctionId::BODY && is_there
    });
    let copy_of = copy.map(|copy| {
        let copying = BTreeSet::from_iter(copy.stores.iter().map(|&row| ptx_line(analysis, row)));
        let changes = |&row: &usize| {
            is_store(analysis, row) && indexing.contains(row) && !copying.contains(&ptx_line(analysis, row))
        };
        copy.parameter(rows.iter().any(changes))
    });
    if let Some((Some(target), _)) = call {
        let function_of = |row: usize| analysis.functions[analysis.rows[row].function].name.as_deref();
        let is_in_target = |row: usize| function_of(row).map(own_symbol) == Some(own_symbol(target));
        rows.extend(evidence.local.iter().filter(|&&row| indexing.contains(row) && is_in_target(row)));
        rows.sort_unstable();
        rows.dedup();
    }
    let place = Some((function, offset));
    Some(StackObject { place, bytes: object.bytes, cause, row, rows, generic_rows, indexing_row, copy_of })
}

fn call_row(analysis: &Analysis, line: usize) -> Option<usize> {
    let distances = analysis.calls.keys().filter_map(|&row| Some((ptx_line(analysis, row)?.abs_diff(line), row)));
    distances.min().filter(|&(distance, _)| distance <= SEQUENCE_LINES).map(|(_, row)| row)
}
