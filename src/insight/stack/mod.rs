//! What a kernel keeps on its stack besides spills, object by object, and what keeps each one there.

mod copies;
pub mod depot;
mod from_code;
mod from_ptx;
mod indexing;
mod names;
#[cfg(test)]
mod tests;

pub use depot::names_its_space;
pub use names::StackNames;

use crate::analysis::{Analysis, FunctionId};
use crate::sass::{Class, Operation, function_name};
use copies::{Copy, is_variable};
use indexing::Indexing;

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

struct Evidence<'a> {
    analysis: &'a Analysis,
    /// The local accesses that may be a variable's, in order, without those of slow paths.
    local: Vec<usize>,
    copies: Vec<Copy>,
    indexing: Indexing,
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
        let evidence = Evidence { analysis, local, copies: copies::find(analysis), indexing: Indexing::of(analysis) };
        Self { objects: from_ptx::objects(&evidence).unwrap_or_else(|| from_code::objects(&evidence)) }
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

fn is_store(analysis: &Analysis, row: usize) -> bool {
    analysis.rows[row].effects.operation == Operation::Store
}
