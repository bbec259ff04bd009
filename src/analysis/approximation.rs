//! The reasons why a kernel's liveness may be off.

use super::liveness::MAX_FUNCTIONS;
use super::{Functions, Row};
use crate::sass::{Arch, Caveat, Doubt, Flow, Kernel, Operation};
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approximation {
    Input(Caveat),
    UnknownOpcodes(BTreeSet<String>),
    HiddenDescriptors,
    OpaqueCalls(Places),
    TooManyFunctions,
    AwaitsLink,
    UnlistedJumpTables(Places),
    BranchesLeave(Places),
    LoneDeviceFunction,
    /// Hand-written code can jump into a subroutine through a table.
    UnmatchedReturn,
    RunsOffTheEnd,
    UnverifiedArchitecture(Arch),
}

/// Writes `0x140`, or `0x140 and 2 more`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Places {
    first: u32,
    others: usize,
}

pub fn list(kernel: &Kernel, functions: &Functions, rows: &[Row]) -> Vec<Approximation> {
    let running = || rows.iter().zip(&kernel.code.instructions).filter(|(row, _)| row.reachable);
    let mut unknown = BTreeSet::new();
    let mut hides_descriptors = false;
    let mut opaque_calls = Vec::new();
    let mut unlisted_tables = Vec::new();
    let mut leaving_branches = Vec::new();
    for (row, instruction) in running() {
        match row.effects.doubt {
            Some(Doubt::UnknownOpcode) => {
                unknown.insert(instruction.syntax().mnemonic.to_owned());
            }
            Some(Doubt::HiddenDescriptor) => hides_descriptors = true,
            None => {}
        }
        match row.flow {
            Flow::OpaqueCall => opaque_calls.push(instruction.address),
            Flow::IndirectJump if instruction.targets.is_empty() => unlisted_tables.push(instruction.address),
            Flow::Jump | Flow::Pop(_) if row.targets.is_empty() => leaving_branches.push(instruction.address),
            _ => {}
        }
    }

    let found = [
        (!unknown.is_empty()).then_some(Approximation::UnknownOpcodes(unknown)),
        hides_descriptors.then_some(Approximation::HiddenDescriptors),
        Places::of(&opaque_calls).map(Approximation::OpaqueCalls),
        (functions.len() > MAX_FUNCTIONS).then_some(Approximation::TooManyFunctions),
        kernel.info.awaits_link.then_some(Approximation::AwaitsLink),
        Places::of(&unlisted_tables).map(Approximation::UnlistedJumpTables),
        Places::of(&leaving_branches).map(Approximation::BranchesLeave),
        functions.first().is_some_and(|body| body.returns).then_some(match kernel.info.is_entry {
            Some(true) => Approximation::UnmatchedReturn,
            _ => Approximation::LoneDeviceFunction,
        }),
        (runs_off_the_end(rows) && !kernel.code.is_excerpt()).then_some(Approximation::RunsOffTheEnd),
        kernel.info.arch.filter(|arch| arch.predates_volta()).map(Approximation::UnverifiedArchitecture),
    ];
    let of_input = kernel.code.caveats.iter().cloned().map(Approximation::Input);
    of_input.chain(found.into_iter().flatten()).collect()
}

/// A last call is excused, as it may be to a function that never returns.
fn runs_off_the_end(rows: &[Row]) -> bool {
    let falls_off = rows.last().is_some_and(|last| last.reachable && last.flow == Flow::Next);
    let last_of_code = rows.iter().rfind(|row| row.reachable && row.effects.operation != Operation::Nop);
    falls_off && last_of_code.is_some_and(|row| !row.is_call())
}

impl Places {
    fn of(addresses: &[u32]) -> Option<Self> {
        let (&first, others) = addresses.split_first()?;
        Some(Self { first, others: others.len() })
    }
}

impl fmt::Display for Places {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.others {
            0 => write!(f, "{:#x}", self.first),
            others => write!(f, "{:#x} and {others} more", self.first),
        }
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(caveat) => caveat.fmt(f),
            Self::UnknownOpcodes(names) => {
                let names = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
                write!(f, "unknown instructions ({names}): their operands are taken as read, at their written width")
            }
            Self::HiddenDescriptors => {
                f.write_str("without encodings, the uniform registers that hold a memory descriptor are not counted")
            }
            Self::OpaqueCalls(places) => {
                write!(f, "indirect or external call at {places}: the ABI's convention stands in for the callee")
            }
            Self::TooManyFunctions => {
                write!(f, "over the limit of {MAX_FUNCTIONS} functions in a kernel: what calls add may be too low")
            }
            Self::AwaitsLink => {
                f.write_str("not linked yet: its callees may raise its registers and lower its occupancy")
            }
            Self::UnlistedJumpTables(places) => {
                write!(f, "jump table at {places} lists no targets, so they are inferred; the cubin has the list")
            }
            Self::BranchesLeave(places) => {
                write!(f, "branch at {places} leaves the listing: values needed only beyond it are not counted")
            }
            Self::LoneDeviceFunction => {
                f.write_str("a device function on its own: registers that its callers keep are not counted")
            }
            Self::UnmatchedReturn => {
                f.write_str("it has a RET whose call was not found: values kept across that call are not counted")
            }
            Self::RunsOffTheEnd => {
                f.write_str("the listing stops before the code does: values needed later are not counted")
            }
            Self::UnverifiedArchitecture(arch) => {
                write!(f, "liveness is verified for sm_70 and later, and this is {arch}")
            }
        }
    }
}
