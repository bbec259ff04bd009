//! Warpgroup MMAs that ptxas made wait for each other, of which it warns as C7510 to C7520.
//!
//! It then drops the source's fences and waits, and gives every MMA of the function one of each. A source that waits
//! after every MMA compiles to the same bits, so only the embedded PTX tells the two apart for certain.

mod ptx;
#[cfg(test)]
mod tests;

use crate::analysis::{Analysis, FunctionId};
use crate::sass::{Class, Flow, Operation, RegFile, RegSet};
use ptx::Pipeline;

pub struct SerializedWgmma {
    /// In order, and never empty.
    pub mmas: Vec<usize>,
    pub cause: SerialCause,
    /// Where the cause is, if that is known.
    pub culprit: Option<usize>,
    /// False if the source may itself ask for the waits.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SerialCause {
    DebugBuild,
    Call,
    /// The MMAs are in a function that was not inlined.
    Callee,
    Registers,
    AccumulatorUsed,
    InputWritten,
    NoFence,
    /// A branch lies between an MMA and its wait.
    Branch,
    Unknown,
}

impl SerializedWgmma {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        let is_mma = |&row: &usize| analysis.rows[row].effects.operation == Operation::WarpgroupMma;
        let mmas = Vec::from_iter((0..analysis.rows.len()).filter(is_mma));
        let mut by_function = mmas.chunk_by(|&one, &next| analysis.rows[one].function == analysis.rows[next].function);
        by_function.find_map(|mmas| Self::among(analysis, mmas))
    }

    fn among(analysis: &Analysis, mmas: &[usize]) -> Option<Self> {
        let function = analysis.rows[mmas[0]].function;
        let own = || (0..analysis.rows.len()).filter(|&row| analysis.rows[row].function == function);
        if !waits_after_each(analysis, mmas, own()) {
            return None;
        }
        let pipeline = Pipeline::around(&analysis.kernel.code, mmas[0]);
        let fault = pipeline
            .as_ref()
            .and_then(|pipeline| pipeline.fault)
            .map(|fault| (fault.cause, own().find(|&row| analysis.instruction(row).ptx_line == Some(fault.line))));
        // ptxas cannot see what such a callee does, wherever in the function the call is.
        let opaque_call = own().find(|&row| analysis.rows[row].flow == Flow::OpaqueCall);
        let call_between = (mmas[0]..mmas[mmas.len() - 1]).find(|&row| analysis.rows[row].is_call());
        let is_callee = function != FunctionId::BODY || analysis.kernel.info.is_entry == Some(false);
        let (cause, culprit) = match fault {
            _ if analysis.kernel.info.is_debug_build == Some(true) => (SerialCause::DebugBuild, None),
            _ if opaque_call.is_some() => (SerialCause::Call, opaque_call),
            _ if is_callee => (SerialCause::Callee, None),
            Some(fault) if fault.0 != SerialCause::Branch => fault,
            _ if own().any(|row| analysis.rows[row].spill_bytes() > 0) => (SerialCause::Registers, None),
            _ if call_between.is_some() => (SerialCause::Call, call_between),
            Some(fault) => fault,
            None => (SerialCause::Unknown, None),
        };
        let is_serialized = match &pipeline {
            Some(pipeline) => pipeline.overlaps,
            None if cause == SerialCause::Unknown && has_a_lone_mma(analysis, mmas) => false,
            None => mmas.windows(2).any(|pair| is_needless_wait(analysis, pair[0], pair[1])),
        };
        let is_certain = pipeline.is_some() || opaque_call.is_some();
        is_serialized.then(|| Self { mmas: mmas.to_vec(), cause, culprit, is_certain })
    }
}

/// Each MMA is a group of its own, and is followed by one wait for all groups. There is no other wait.
fn waits_after_each(analysis: &Analysis, mmas: &[usize], rows: impl Iterator<Item = usize>) -> bool {
    let syntax = |row: usize| analysis.instruction(row).syntax();
    if !mmas.iter().all(|&mma| syntax(mma).operands().last() == Some("gsb0")) {
        return false;
    }
    let waits = Vec::from_iter(rows.filter(|&row| syntax(row).mnemonic.starts_with("WARPGROUP.DEPBAR")));
    waits.len() == mmas.len()
        && waits.iter().all(|&wait| syntax(wait).operands().last() == Some("0x0"))
        && mmas.iter().zip(&waits).flat_map(|(mma, wait)| [mma, wait]).is_sorted()
}

/// Unrolling a loop with one MMA in it leaves such a remainder.
fn has_a_lone_mma(analysis: &Analysis, mmas: &[usize]) -> bool {
    let block = |&row: &usize| analysis.graph.block_of(row);
    mmas.chunk_by(|one, next| block(one) == block(next)).any(|together| together.len() == 1)
}

/// Before the next MMA, nothing takes the whole result, and nothing frees or refills the inputs in shared memory.
fn is_needless_wait(analysis: &Analysis, mma: usize, next: usize) -> bool {
    let synchronises = |row: usize| {
        let effects = &analysis.rows[row].effects;
        let is_own = matches!(analysis.instruction(row).syntax().opcode, "WARPGROUP" | "WARPSYNC");
        (effects.class == Class::Sync && !is_own)
            || (effects.class == Class::SharedMemory && effects.operation != Operation::Load)
    };
    let read = analysis.rows[mma + 1..next].iter().fold(RegSet::EMPTY, |read, row| read | row.effects.reads);
    let unread = analysis.rows[mma].effects.writes.only(RegFile::R) - read;
    let is_same_turn = analysis.work_loops_around(mma).next() == analysis.work_loops_around(next).next();
    is_same_turn && !unread.is_empty() && !(mma + 1..next).any(synchronises)
}
