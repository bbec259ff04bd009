//! Whether a kernel's spill tags can be the whole list.

use super::{AccessKind, Row};
use crate::sass::limits::MAX_SPILL_TAGS;
use crate::sass::{Class, Kernel};
use std::collections::HashSet;

/// `rows` have their accesses, with only the tagged ones as spills.
pub fn are_complete(kernel: &Kernel, rows: &[Row]) -> bool {
    kernel.info.has_spill_tags && !may_have_wrapped(rows) && fit_the_code(kernel, rows) && own_their_slots(rows)
}

/// A wrap loses a whole multiple of the limit.
fn may_have_wrapped(rows: &[Row]) -> bool {
    let spills_to_shared =
        rows.iter().any(|row| row.memory.is_some_and(|access| access.kind == AccessKind::SharedSpill));
    let could_be_lost = |row: &&Row| match row.memory {
        Some(access) => access.is_untagged_in_frame(),
        None => spills_to_shared && row.effects.class == Class::SharedMemory,
    };
    rows.iter().filter(could_be_lost).count() >= MAX_SPILL_TAGS
}

/// Every tag is on a load or a store, and a kernel that spills to local memory has a frame.
fn fit_the_code(kernel: &Kernel, rows: &[Row]) -> bool {
    let mut tagged = rows.iter().zip(&kernel.code.instructions).filter(|(_, instruction)| instruction.spill_tag);
    let has_no_stack = kernel.info.frame_bytes == Some(0) && kernel.info.stack_bytes == Some(0);
    tagged.all(|(row, _)| row.memory.is_some_and(|access| access.kind == AccessKind::SharedSpill || !has_no_stack))
}

/// Variables and spill slots never share a word of the frame.
fn own_their_slots(rows: &[Row]) -> bool {
    let words_of = |kind: AccessKind| {
        let accesses = rows.iter().filter_map(|row| Some((row.function, row.memory?)));
        let wanted = accesses.filter(move |(_, access)| access.kind == kind && access.is_in_frame());
        wanted.flat_map(|(function, access)| access.words().map(move |word| (function, word)))
    };
    let slots: HashSet<_> = words_of(AccessKind::Spill).collect();
    !words_of(AccessKind::Array).any(|word| slots.contains(&word))
}
