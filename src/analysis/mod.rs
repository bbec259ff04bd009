//! Control flow, loops, liveness, peaks, spills and occupancy of one kernel.
//!
//! A *row* is an index into the kernel's instructions.

use crate::sass::{Effects, Flow, Instruction, Kernel, Predicate, Reg, RegSet};

pub struct Analysis {
    pub kernel: Kernel,
    /// One per instruction.
    pub rows: Vec<Row>,
    /// The kernel's body first, then its embedded callees in order of address.
    pub functions: Vec<Function>,
    /// Ranked, highest first. The first is the hottest point.
    pub peaks: Vec<Peak>,
    pub spills: SpillTotals,
    /// Every register that is occupied on some row.
    pub used: RegSet,
    /// Reasons why liveness may be off.
    pub approximate: Vec<String>,
}

pub struct Row {
    pub effects: Effects,
    pub guard: Option<Predicate>,
    /// As resolved in context: a CALL that only leaves a loop is a jump here.
    pub flow: Flow,
    /// Live before, live after or written, and always R1. Empty on padding.
    pub occupied: RegSet,
    /// The general registers in `occupied`: the gutter's number.
    pub live: u8,
    pub memory: Option<Access>,
    pub loop_depth: u8,
    /// False for the padding that never runs.
    pub reachable: bool,
}

/// A load or store of local memory, or of a spill slot in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub is_store: bool,
    pub bytes: u8,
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
}

pub struct Function {
    pub entry: usize,
    /// Its label, where the input has labels.
    pub name: Option<String>,
    pub call_sites: Vec<usize>,
}

/// A local maximum of pressure. A plateau is one peak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peak {
    /// The first row at `live`.
    pub row: usize,
    /// The last row of the plateau.
    pub last_row: usize,
    pub live: u8,
}

/// Static bytes, as `ptxas -v` counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpillTotals {
    pub store_bytes: u32,
    pub load_bytes: u32,
    pub shared_store_bytes: u32,
    pub shared_load_bytes: u32,
    pub save_store_bytes: u32,
    pub save_load_bytes: u32,
    /// False when inferred from an input that cannot carry the compiler's tags.
    pub exact: bool,
}

/// The rows on which one value occupies a register, in order.
pub struct LiveRange {
    pub rows: Vec<usize>,
    pub writes: Vec<usize>,
    pub reads: Vec<usize>,
}

/// What the user says about the launch, overriding what the input holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub block_size: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub block_size: u32,
    pub blocks_per_sm: u32,
    pub warps_per_sm: u32,
    pub max_warps_per_sm: u32,
}

impl Occupancy {
    /// `None` unless the architecture, register count and block size are all known.
    pub fn of(_info: &crate::sass::KernelInfo, _launch: Launch) -> Option<Self> {
        todo!()
    }
}

impl Analysis {
    pub fn of(_kernel: Kernel) -> Self {
        todo!()
    }

    pub fn instruction(&self, row: usize) -> &Instruction {
        &self.kernel.code.instructions[row]
    }

    /// Where a branch, call or return goes when it is taken. A return lists its return sites.
    pub fn targets(&self, _row: usize) -> Vec<usize> {
        todo!()
    }

    /// The branches and calls that land on `row`.
    pub fn sources(&self, _row: usize) -> Vec<usize> {
        todo!()
    }

    /// The most general registers that the callee of this direct call adds to its call site.
    pub fn callee_adds(&self, _row: usize) -> Option<u8> {
        todo!()
    }

    /// The value that `reg` holds on `row`: the new one, if the row writes it.
    pub fn live_range(&self, _row: usize, _reg: Reg) -> LiveRange {
        todo!()
    }
}
