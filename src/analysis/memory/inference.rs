//! Infers spills where the input has no tags.
//!
//! A frame holds the source's own variables at its bottom, and spill slots above them. A variable is
//! in memory because its address is taken or it is volatile. A spill slot is only ever stored and
//! loaded at a fixed offset from R1. Its last reload is often an `LDL.LU`, which a variable's load never
//! is. So the question is where the variables end. Words that could lie on either side, and look like
//! variables, are left unsure.

use super::{Access, AccessKind, Frames, FunctionId, Row, immediate, untagged_in_frame};
use crate::analysis::graph::Graph;
use crate::analysis::{MAX_REGISTERS, REGISTER_GRANULE};
use crate::sass::{Code, Kernel, Reg, RegFile, RegSet};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// How many rows to search between a store and its load for a reason to spill.
const NEEDLESS_REACH: usize = 64;
/// ptxas counts two registers above the highest that it uses.
const RESERVED_REGISTERS: u32 = 2;

/// How the fixed-offset accesses use one word of the frame.
#[derive(Clone, Copy, Default)]
struct Word {
    /// The row of its latest store.
    stored: Option<usize>,
    /// The row of its latest load.
    loaded: Option<usize>,
    /// It has a last use, or a tag from an incomplete list.
    is_surely_a_slot: bool,
    /// Stored and loaded again with registers to spare throughout, as only a volatile variable is.
    needless: bool,
    /// Overwritten straight after a load, which for a slot would have been marked as a last use.
    lacks_last_use: bool,
    /// Stored again, or for the first time, after the function first loads from its frame.
    stored_late: bool,
    /// By 128 bits at once, as arrays are filled and emptied, or by less than a register.
    has_odd_width: bool,
}

/// By their number, counted from the stack pointer.
type Words = BTreeMap<i32, Word>;

/// The lowest words of the frame's upper parts.
#[derive(Default)]
struct Layout {
    first_unsure: Option<i32>,
    first_slot: Option<i32>,
}

pub fn mark_spills(kernel: &Kernel, graph: &Graph, frames: &Frames, rows: &mut [Row]) {
    let Frames { owners, accesses } = frames;
    let highest_arrays = highest_addresses_taken(&kernel.code, owners, rows);
    let peak = rows.iter().map(|row| row.live).max().unwrap_or(0);
    let is_at_a_cap = is_at_a_cap(kernel, rows);
    for (members, highest_array) in accesses.iter().zip(highest_arrays) {
        let words = survey(&kernel.code, graph, members, rows, peak);
        let array = highest_array.map(|offset| Array::at(offset, members, rows));
        let layout = Layout::of(&words, array, is_at_a_cap);
        for &row in members {
            let Some(access) = untagged_in_frame(&mut rows[row]) else { continue };
            let reaches = |first: Option<i32>| first.is_some_and(|first| access.words().start >= first);
            if reaches(layout.first_slot) {
                access.kind = AccessKind::Spill;
            } else if reaches(layout.first_unsure) {
                access.kind = AccessKind::Unsure;
            }
        }
    }
}

fn survey(code: &Code, graph: &Graph, members: &[usize], rows: &[Row], peak: u8) -> Words {
    let mut words = Words::new();
    let mut has_loaded = false;
    for &row in members {
        let is_surveyed = |access: &Access| access.is_untagged_in_frame() || access.kind == AccessKind::Spill;
        let Some(access) = rows[row].memory.filter(is_surveyed) else { continue };
        let is_calm_since = |store: usize| {
            let is_near = row - store <= NEEDLESS_REACH && graph.block_of(store) == graph.block_of(row);
            is_near && rows[store..row].iter().all(|between| between.live < peak / 2)
        };
        let is_overwriting = |load: usize| {
            let covers = |loaded: Access| access.offset == loaded.offset && access.bytes >= loaded.bytes;
            let is_sure_to_follow = rows[row].guard.is_none() && graph.block_of(load) == graph.block_of(row);
            is_sure_to_follow && rows[load].memory.is_some_and(covers)
        };
        for number in access.words() {
            let word = words.entry(number).or_default();
            word.is_surely_a_slot |= access.is_spill();
            word.has_odd_width |= !matches!(access.bytes, 4 | 8);
            if access.is_store {
                word.stored = Some(row);
                word.stored_late |= has_loaded;
                word.lacks_last_use |= word.loaded.is_some_and(is_overwriting);
            } else {
                word.loaded = Some(row);
                word.needless |= word.stored.is_some_and(is_calm_since);
                word.is_surely_a_slot |= code.instructions[row].syntax().has("LU");
            }
        }
        has_loaded |= !access.is_store;
    }
    words
}

/// Whether it uses as many registers as ptxas gives a kernel that it holds back.
fn is_at_a_cap(kernel: &Kernel, rows: &[Row]) -> bool {
    let used = rows.iter().fold(RegSet::EMPTY, |used, row| used | row.occupied);
    let count = used.only(RegFile::R).iter().last().map_or(0, |highest| highest.number() + 1 + RESERVED_REGISTERS);
    let is_near = |cap: u32| count + 1 >= cap;
    is_near(count.next_multiple_of(REGISTER_GRANULE).min(MAX_REGISTERS))
        || kernel.info.register_cap.is_some_and(is_near)
}

/// For each frame, the highest frame offset whose address it is seen to take.
fn highest_addresses_taken(
    code: &Code,
    owners: &IndexVec<FunctionId, FunctionId>,
    rows: &[Row],
) -> IndexVec<FunctionId, Option<i32>> {
    let mut highest: IndexVec<FunctionId, Option<i32>> = index_vec![None; owners.len()];
    let is_indexed = rows.iter().filter_map(|row| row.memory).any(|access| access.is_indexed());
    for (row, instruction) in rows.iter().zip(&code.instructions) {
        let takes_address = row.effects.reads.contains(Reg::STACK_POINTER)
            && !row.effects.writes.contains(Reg::STACK_POINTER)
            && !row.memory.as_ref().is_some_and(Access::is_in_frame);
        // ptxas also reads R1 where any value will do, as for the undefined side of a choice.
        if takes_address && (is_indexed || !instruction.syntax().opcode.ends_with("SEL")) {
            let syntax = instruction.syntax();
            let is_sum = syntax.opcode.contains("ADD") || syntax.has("IADD");
            let added = syntax.operands().filter(|_| is_sum).find_map(immediate).filter(|&added| added > 1);
            let offset = row.memory.map(|access| access.offset).or(added).unwrap_or(0);
            let frame = owners[row.function];
            highest[frame] = highest[frame].max(Some(offset));
        }
    }
    highest
}

/// The highest object whose address is taken, in words.
#[derive(Clone, Copy)]
struct Array {
    first: i32,
    /// As far as the accesses through pointers would reach with an index of zero.
    least_end: i32,
    /// If not, what looks like its address may be a read of R1 as an undefined value.
    is_indexed: bool,
}

impl Array {
    fn at(offset: i32, members: &[usize], rows: &[Row]) -> Self {
        let indexed = members.iter().filter_map(|&row| rows[row].memory).filter(Access::is_indexed);
        let reach = indexed.map(|access| access.words().end).max();
        let first = offset.div_euclid(4);
        Self { first, least_end: first.saturating_add(reach.unwrap_or(1).max(1)), is_indexed: reach.is_some() }
    }

    /// Whether this word could lie above it.
    fn may_end_by(self, word: i32) -> bool {
        word > self.first || (self.first == 0 && !self.is_indexed)
    }
}

impl Layout {
    fn of(words: &Words, array: Option<Array>, is_at_a_cap: bool) -> Self {
        // No variable lies above a slot, so only an unbroken run from the top can be slots.
        let lowest_sure = words.iter().find(|(_, word)| word.is_surely_a_slot).map(|(&at, _)| at);
        let could_be_slot = |at: i32, word: &Word| {
            let is_reloaded = word.stored.is_some() && word.loaded.is_some();
            lowest_sure.is_some_and(|sure| at >= sure) || array.is_none_or(|array| array.may_end_by(at) && is_reloaded)
        };
        let from_top = words.iter().rev().map(|(&at, &word)| (at, word));
        let candidates: Vec<(i32, Word)> = from_top.take_while(|(at, word)| could_be_slot(*at, word)).collect();
        let certain = candidates.iter().rposition(|(_, word)| word.is_surely_a_slot).map_or(0, |lowest| lowest + 1);

        let rest = &candidates[certain..];
        let rest = &rest[..rest.iter().position(|(_, word)| word.lacks_last_use).unwrap_or(rest.len())];
        let likely = match array {
            Some(_) if certain == 0 && !is_at_a_cap => 0,
            Some(array) => likely_above_array(rest, array),
            None => likely_above_volatiles(rest),
        };
        let lowest_of = |count: usize| candidates[..count].last().map(|&(at, _)| at);
        Self { first_unsure: lowest_of(candidates.len()), first_slot: lowest_of(certain + likely) }
    }
}

/// How many words with no last use are slots all the same, not the upper part of the array.
fn likely_above_array(from_top: &[(i32, Word)], array: Array) -> usize {
    let count = from_top.iter().take_while(|(_, word)| !word.has_odd_width && !word.needless).count();
    let runs_into_array = count == from_top.len() && from_top.last().is_some_and(|&(at, _)| at <= array.least_end);
    if runs_into_array { 0 } else { count }
}

/// With no address taken, only a volatile variable is no slot.
fn likely_above_volatiles(from_top: &[(i32, Word)]) -> usize {
    let Some(highest_volatile) = from_top.iter().position(|(_, word)| word.needless) else { return from_top.len() };
    // What lies just above volatile variables, and was set along with them, is another.
    highest_volatile - from_top[..highest_volatile].iter().rev().take_while(|(_, word)| !word.stored_late).count()
}
