//! The registers that an instruction reads and writes.

use super::{Arch, Instruction, RegSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The guard included.
    pub reads: RegSet,
    pub writes: RegSet,
    /// Even when it runs, the old contents of `writes` may survive, so it ends no live range.
    pub partial: bool,
    /// Why these sets are a conservative guess, if they are.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    UnknownOpcode,
    /// It reads a descriptor that only the encoding shows, and the input has no encodings.
    HiddenDescriptor,
}

/// A CALL's effects are its own operands', not its callee's.
pub fn effects(_instruction: &Instruction, _arch: Option<Arch>) -> Effects {
    todo!()
}
