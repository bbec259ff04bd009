//! Infers spills where the input has no tags.
//!
//! A frame holds arrays at its bottom and spill slots above them. An array is in memory because its
//! address is taken, while a spill slot is only ever stored and loaded at a fixed offset from R1.

use super::{Access, AccessKind, Row, immediate, untagged_in_frame};
use crate::sass::{Code, Reg};
use std::collections::BTreeMap;

/// How the fixed-offset accesses use one word of the frame.
#[derive(Clone, Copy, Default)]
struct Word {
    stored: bool,
    loaded: bool,
    /// By an `LDL.LU`, which the compiler mostly keeps for a slot's last reload.
    last_use: bool,
    /// By a 128-bit access, which is how arrays are mostly filled and emptied.
    wide: bool,
}

pub fn mark_spills(code: &Code, accesses: &[Vec<usize>], rows: &mut [Row]) {
    let highest_arrays = highest_addresses_taken(code, accesses.len(), rows);
    for (own, highest_array) in accesses.iter().zip(highest_arrays) {
        let mut words: BTreeMap<i32, Word> = BTreeMap::new();
        for &row in own {
            let Some(access) = untagged_in_frame(&mut rows[row]) else { continue };
            for word in access.words() {
                let word = words.entry(word).or_default();
                word.stored |= access.is_store;
                word.loaded |= !access.is_store;
                word.last_use |= code.instructions[row].syntax().has("LU");
                word.wide |= access.bytes == 16;
            }
        }
        let first_slot = highest_array.map_or(Some(i32::MIN), |array| first_slot_above(&words, array.div_euclid(4)));
        for &row in own {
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
            highest[row.function] = highest[row.function].max(Some(offset));
        }
    }
    highest
}

/// The lowest word of the spill area, if there is one above the array that starts at word `array`.
fn first_slot_above(words: &BTreeMap<i32, Word>, array: i32) -> Option<i32> {
    let above = words.iter().rev().take_while(|&(&at, word)| at > array && word.stored && word.loaded);
    let candidates: Vec<(i32, Word)> = above.map(|(&at, &word)| (at, word)).collect();
    let certain = candidates.iter().rposition(|(_, word)| word.last_use).map_or(0, |lowest| lowest + 1);
    // A value that is reloaded on every iteration has no last use. Such slots count unless they run
    // on down to the array's start, and so look like the array itself.
    let likely = candidates[certain..].iter().take_while(|(_, word)| !word.wide).count();
    let reaches_array = candidates[..certain + likely].last().is_some_and(|&(at, _)| at == array + 1);
    let count = if reaches_array { certain } else { certain + likely };
    candidates[..count].last().map(|&(at, _)| at)
}
