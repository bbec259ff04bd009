//! Guesses the targets of a jump table whose list is not in the input, as in cuobjdump's text.
//!
//! A case is code after the table that nothing else leads to. An empty case, or one that another
//! falls into, is instead a point where one case runs into other code, so those count too.

use super::{Row, entries, is_padding, reaching_return, successors};
use crate::sass::Flow;

pub fn guess(rows: &mut [Row]) {
    let is_unlisted = |row: &Row| row.flow == Flow::IndirectJump && row.targets.is_empty();
    let tables: Vec<usize> = (0..rows.len()).filter(|&row| is_unlisted(&rows[row])).collect();
    if tables.is_empty() {
        return;
    }
    let entries = entries(rows);
    let function_of = |row: usize| entries[entries.partition_point(|&entry| entry <= row) - 1];
    let can_return = reaching_return(rows);
    let body_exits = rows[..entries.get(1).copied().unwrap_or(rows.len())].iter().any(|row| row.flow == Flow::Exit);

    // For each row, the entry or case from which it was first reached.
    let mut origins: Vec<Option<usize>> = vec![None; rows.len()];
    for &entry in &entries {
        spread(rows, &mut origins, entry);
    }
    // A case can start with a NOP. Padding runs on to the end of its function.
    let mut pads = vec![true; rows.len() + 1];
    for row in (0..rows.len()).rev() {
        pads[row] = is_padding(rows, row) && (pads[row + 1] || function_of(row + 1) == row + 1);
    }
    let mut guessed: Vec<Vec<usize>> = vec![Vec::new(); tables.len()];
    for row in tables[0] + 1..rows.len() {
        if origins[row].is_some() || pads[row] {
            continue;
        }
        let joins = spread(rows, &mut origins, row);
        let table = tables.partition_point(|&table| table < row) - 1;
        let function = function_of(tables[table]);
        let is_another_function = function_of(row) != function || (function == 0 && body_exits && can_return[row]);
        if !is_another_function {
            guessed[table].extend(joins.into_iter().chain([row]));
        }
    }
    for (table, mut targets) in tables.into_iter().zip(guessed) {
        // The row after a table starts a case even when a branch also leads there.
        targets.extend((table + 1 < rows.len()).then_some(table + 1));
        targets.sort_unstable();
        targets.dedup();
        rows[table].targets = targets.into();
    }
}

/// Marks what follows from `start`, and returns the rows of other origin that it runs into.
fn spread(rows: &[Row], origins: &mut [Option<usize>], start: usize) -> Vec<usize> {
    let (mut joins, mut work) = (Vec::new(), vec![start]);
    while let Some(row) = work.pop() {
        match origins[row] {
            Some(origin) => joins.extend((origin != start).then_some(row)),
            None => {
                origins[row] = Some(start);
                work.extend(successors(rows, row));
            }
        }
    }
    joins
}
