//! Infers spills where the input has no tags.
//!
//! A frame holds the source's own variables at its bottom, and spill slots above them. A variable is
//! in memory because its address is taken or it is volatile. A spill slot is only ever stored and
//! loaded at a fixed offset from R1, and its last reload is often an `LDL.LU`.

use super::{Access, AccessKind, Row, immediate, untagged_in_frame};
use crate::sass::{Code, Flow, Reg};
use std::collections::BTreeMap;

/// How many rows to search between a store and its load for a reason to spill.
const NEEDLESS_REACH: usize = 64;

/// How the fixed-offset accesses use one word of the frame.
#[derive(Clone, Copy, Default)]
struct Word {
    /// The row of its latest store.
    stored: Option<usize>,
    loaded: bool,
    last_use: bool,
    /// Stored and loaded again with registers to spare throughout, as only a volatile variable is.
    needless: bool,
    /// Stored again, or for the first time, after the function first loads from its frame.
    stored_late: bool,
    /// By a 128-bit access, which is how arrays are mostly filled and emptied.
    wide: bool,
}

pub fn mark_spills(code: &Code, accesses: &super::AccessRows, rows: &mut [Row]) {
    let highest_arrays = highest_addresses_taken(code, accesses.len(), rows);
    let peak = rows.iter().map(|row| row.live).max().unwrap_or(0);
    for (members, highest_array) in accesses.iter().zip(highest_arrays) {
        let mut words: BTreeMap<i32, Word> = BTreeMap::new();
        let mut has_loaded = false;
        for &row in members {
            let Some(access) = untagged_in_frame(&mut rows[row]).copied() else { continue };
            let is_calm = |since: usize| {
                let has_room = |row: &Row| row.flow == Flow::Next && row.live < peak / 2;
                row - since <= NEEDLESS_REACH && rows[since..row].iter().all(has_room)
            };
            has_loaded |= !access.is_store;
            for word in access.words() {
                let word = words.entry(word).or_default();
                word.needless |= !access.is_store && word.stored.is_some_and(is_calm);
                word.stored = word.stored.max(access.is_store.then_some(row));
                word.stored_late |= access.is_store && has_loaded;
                word.loaded |= !access.is_store;
                word.last_use |= code.instructions[row].syntax().has("LU");
                word.wide |= access.bytes == 16;
            }
        }
        let first_slot = first_slot(&words, highest_array.map(|offset| offset.div_euclid(4)));
        for &row in members {
            if let Some(access) = untagged_in_frame(&mut rows[row])
                && first_slot.is_some_and(|first| access.words().start >= first)
            {
                access.kind = AccessKind::Spill;
            }
        }
    }
}

/// For each function, the highest frame offset whose address it is seen to take.
fn highest_addresses_taken(code: &Code, functions: usize, rows: &[Row]) -> Vec<Option<i32>> {
    let mut highest = vec![None; functions];
    for (row, instruction) in rows.iter().zip(&code.instructions) {
        let (reads, writes) = (row.effects.reads, row.effects.writes);
        if reads.contains(Reg::STACK_POINTER)
            && !writes.contains(Reg::STACK_POINTER)
            && !row.memory.as_ref().is_some_and(Access::is_in_frame)
        {
            let syntax = instruction.syntax();
            let is_sum = syntax.opcode.contains("ADD") || syntax.has("IADD");
            let added = syntax.operands().filter(|_| is_sum).find_map(immediate).filter(|&added| added > 1);
            let offset = row.memory.map(|access| access.offset).or(added).unwrap_or(0);
            highest[row.function.index()] = highest[row.function.index()].max(Some(offset));
        }
    }
    highest
}

/// The lowest word of the spill area. `array` is the word at which the highest array starts.
fn first_slot(words: &BTreeMap<i32, Word>, array: Option<i32>) -> Option<i32> {
    // No variable lies above a slot.
    let lowest_last_use = words.iter().find(|(_, word)| word.last_use).map_or(i32::MAX, |(&at, _)| at);
    let could_be_slot = |at: i32, word: &Word| {
        (at >= lowest_last_use || !word.needless)
            && array.is_none_or(|array| at > array && word.stored.is_some() && word.loaded)
    };
    let candidates: Vec<(&i32, &Word)> =
        words.iter().rev().take_while(|&(&at, word)| could_be_slot(at, word)).collect();
    let certain = candidates.iter().rposition(|(_, word)| word.last_use).map_or(0, |lowest| lowest + 1);
    // Slots with no last use count too, unless they look like the upper part of an array.
    let likely = certain + candidates[certain..].iter().take_while(|(_, word)| array.is_none() || !word.wide).count();
    let reaches_array = candidates[..likely].last().is_some_and(|&(&at, _)| Some(at - 1) == array);
    let mut count = if reaches_array { certain } else { likely };
    // What lies just above volatile variables, and was set along with them, is another.
    if array.is_none() && count < words.len() {
        count -= candidates[certain..count].iter().rev().take_while(|(_, word)| !word.stored_late).count();
    }
    candidates[..count].last().map(|&(&at, _)| at)
}
