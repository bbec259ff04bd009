//! Tells spills from the other uses of local memory: arrays, a callee's saves and stack arguments.

mod inference;
mod tags;
#[cfg(test)]
mod tests;

use super::graph::Graph;
use super::liveness::abi;
use super::{Certainty, Figure, FunctionId, Functions, Row, Spills, Traffic};
use crate::sass::{Class, Flow, Instruction, Kernel, Operation, Reg, RegFile, RegSet, Version, access_bytes};
use index_vec::{IndexVec, index_vec};
use std::collections::HashSet;
use std::ops::Range;

/// A load or store of local memory, or of a spill slot in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub is_store: bool,
    pub bytes: u8,
    /// The register that its address is based on. `None` for an absolute address.
    pub base: Option<Reg>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Spill,
    SharedSpill,
    /// A callee saving or restoring its caller's register.
    Save,
    /// An argument passed on the stack, such as printf's buffer.
    Argument,
    /// A local array or struct.
    Array,
    /// With no tags to go by, it looks like a variable, but could be a spill.
    Unsure,
}

impl Access {
    pub fn is_spill(&self) -> bool {
        matches!(self.kind, AccessKind::Spill | AccessKind::SharedSpill)
    }

    pub fn traffic(&self) -> Traffic {
        Traffic::of_access(self.bytes.into(), self.is_store)
    }

    /// The 32-bit words that it covers, numbered from its base.
    pub fn words(&self) -> Range<i32> {
        let first = self.offset.div_euclid(4);
        first..first + i32::from(self.bytes.div_ceil(4))
    }

    /// Whether it is at a fixed offset from the stack pointer.
    pub fn is_in_frame(&self) -> bool {
        self.base == Some(Reg::STACK_POINTER)
    }

    /// Whether it reaches local memory through a pointer.
    fn is_indexed(&self) -> bool {
        self.kind != AccessKind::SharedSpill && !self.is_in_frame()
    }

    fn is_untagged_in_frame(&self) -> bool {
        self.kind == AccessKind::Array && self.is_in_frame()
    }
}

/// A callee that never moves the stack pointer works in the kernel's frame.
struct Frames {
    owners: IndexVec<FunctionId, FunctionId>,
    /// By owner, the rows that have an [`Access`].
    accesses: IndexVec<FunctionId, Vec<usize>>,
}

impl Frames {
    fn of(functions: &Functions, rows: &[Row]) -> Self {
        let mut owners: IndexVec<FunctionId, FunctionId> = index_vec![FunctionId::BODY; functions.len()];
        for row in rows.iter().filter(|row| row.effects.writes.contains(Reg::STACK_POINTER)) {
            owners[row.function] = row.function;
        }
        let mut accesses: IndexVec<FunctionId, Vec<usize>> = index_vec![Vec::new(); functions.len()];
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| row.memory.is_some()) {
            accesses[owners[row.function]].push(at);
        }
        Self { owners, accesses }
    }
}

/// Notes each row's access, and returns the spills among them.
pub fn classify(kernel: &Kernel, graph: &Graph, functions: &Functions, rows: &mut [Row]) -> Figure<Spills> {
    for (row, instruction) in rows.iter_mut().zip(&kernel.code.instructions) {
        row.memory = decode(row, instruction);
    }
    if rows.iter().all(|row| row.memory.is_none()) {
        // Spills to shared memory look like any other use of it.
        let could_hide = !kernel.info.has_spill_tags
            && kernel.info.ptxas.is_none_or(|ptxas| ptxas >= Version::FIRST_TO_SPILL_TO_SHARED);
        return Figure::new(Spills::default(), if could_hide { Certainty::Inferred } else { Certainty::Exact });
    }
    let frames = Frames::of(functions, rows);
    mark_saves(functions, &frames, rows);
    let has_all_tags = tags::are_complete(kernel, rows);
    mark_arguments(functions, &frames, rows);
    if !has_all_tags {
        inference::mark_spills(kernel, graph, &frames, rows);
    }
    let spills = Spills { local: traffic(rows, AccessKind::Spill), shared: traffic(rows, AccessKind::SharedSpill) };
    Figure::new(spills, if has_all_tags { Certainty::Exact } else { Certainty::Inferred })
}

pub fn traffic(rows: &[Row], kind: AccessKind) -> Traffic {
    let accesses = rows.iter().filter_map(|row| row.memory.filter(|access| access.kind == kind));
    accesses.map(|access| access.traffic()).sum()
}

/// Anything untagged starts out as an array.
fn decode(row: &Row, instruction: &Instruction) -> Option<Access> {
    let is_store = match row.effects.operation {
        Operation::Store => true,
        Operation::Load => false,
        _ => return None,
    };
    let kind = match row.effects.class {
        Class::LocalMemory if instruction.spill_tag => AccessKind::Spill,
        Class::LocalMemory => AccessKind::Array,
        Class::SharedMemory if instruction.spill_tag => AccessKind::SharedSpill,
        _ => return None,
    };
    let syntax = instruction.syntax();
    let address = syntax.operand_text.rsplit_once('[')?.1.split(']').next()?;
    let (mut base, mut offset) = (None, 0);
    for term in address.split('+').map(str::trim) {
        match (immediate(term), Reg::parse(term.split('.').next()?)) {
            (Some(number), _) => offset = number,
            // Indexing the frame by a uniform register makes that register the base.
            (None, Some(reg)) => base = Some(reg),
            (None, None) => {}
        }
    }
    Some(Access { kind, is_store, bytes: access_bytes(&syntax), base, offset })
}

/// `0x10`, `-0x10` or `0xfffffff0`.
pub fn immediate(text: &str) -> Option<i32> {
    let magnitude = u32::from_str_radix(text.trim_start_matches('-').strip_prefix("0x")?, 16).ok()?.cast_signed();
    Some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}

fn untagged_in_frame(row: &mut Row) -> Option<&mut Access> {
    row.memory.as_mut().filter(|access| access.is_untagged_in_frame())
}

/// A save stores a register that the ABI makes a callee preserve, before the callee has written it.
fn mark_saves(functions: &Functions, frames: &Frames, rows: &mut [Row]) {
    let mut written: IndexVec<FunctionId, RegSet> = index_vec![RegSet::EMPTY; functions.len()];
    let mut slots: HashSet<(FunctionId, i32)> = HashSet::new();
    for row in rows.iter_mut().filter(|row| functions[frames.owners[row.function]].returns) {
        let (function, data) = (row.function, row.effects.reads.only(RegFile::R) - Reg::STACK_POINTER.into());
        let is_callers = !data.is_empty() && (data & (written[function] | *abi::SCRATCH)).is_empty();
        written[function] |= row.effects.writes;
        let Some(access) = untagged_in_frame(row) else { continue };
        if access.is_store && is_callers {
            slots.extend(access.words().map(|word| (function, word)));
            access.kind = AccessKind::Save;
        } else if !access.is_store && access.words().all(|word| slots.contains(&(function, word))) {
            access.kind = AccessKind::Save;
        }
    }
}

/// An argument is stored on the way to a call and never loaded, or loaded by a callee that never stored it.
fn mark_arguments(functions: &Functions, frames: &Frames, rows: &mut [Row]) {
    let mut next_transfer = vec![Flow::Exit; rows.len() + 1];
    for (at, row) in rows.iter().enumerate().rev() {
        next_transfer[at] = if row.flow == Flow::Next { next_transfer[at + 1] } else { row.flow };
    }
    for (function, members) in functions.iter().zip(&frames.accesses) {
        let local = || {
            members.iter().filter_map(|&row| rows[row].memory).filter(|access| access.kind != AccessKind::SharedSpill)
        };
        let words = |is_store: bool| -> HashSet<i32> {
            local()
                .filter(|access| access.is_in_frame() && access.is_store == is_store)
                .flat_map(|access| access.words())
                .collect()
        };
        let (stored, loaded) = (words(true), words(false));
        let is_indexed = local().any(|access| access.is_indexed());
        for &row in members {
            let Some(access) = untagged_in_frame(&mut rows[row]) else { continue };
            let is_argument = if access.is_store {
                let feeds_call =
                    next_transfer[row] == Flow::OpaqueCall || (next_transfer[row] == Flow::Call && !is_indexed);
                feeds_call && !access.words().any(|word| loaded.contains(&word))
            } else {
                function.returns && !is_indexed && !access.words().any(|word| stored.contains(&word))
            };
            if is_argument {
                access.kind = AccessKind::Argument;
            }
        }
    }
}
