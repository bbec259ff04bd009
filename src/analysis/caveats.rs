//! The reasons why a kernel's liveness may be off, in words for the user.

use super::liveness::MAX_FUNCTIONS;
use super::{Function, Row};
use crate::sass::{Doubt, Flow, Kernel};
use std::collections::BTreeSet;

pub fn list(kernel: &Kernel, functions: &[Function], rows: &[Row]) -> Vec<String> {
    let instructions = &kernel.code.instructions;
    let running = || rows.iter().zip(instructions).filter(|(row, _)| row.reachable);
    let mut reasons = kernel.code.caveats.clone();
    let mut unknown = BTreeSet::new();
    let (mut hidden_descriptor, mut opaque, mut unlisted, mut lost) = (false, Vec::new(), Vec::new(), Vec::new());
    for (row, instruction) in running() {
        match row.effects.doubt {
            Some(Doubt::UnknownOpcode) => _ = unknown.insert(instruction.syntax().mnemonic),
            Some(Doubt::HiddenDescriptor) => hidden_descriptor = true,
            None => {}
        }
        match row.flow {
            Flow::OpaqueCall => opaque.push(instruction.address),
            Flow::IndirectJump if instruction.targets.is_empty() => unlisted.push(instruction.address),
            Flow::Jump | Flow::Pop(_) if row.targets.is_empty() => lost.push(instruction.address),
            _ => {}
        }
    }

    if !unknown.is_empty() {
        let names = Vec::from_iter(unknown).join(", ");
        reasons
            .push(format!("unknown instructions ({names}): their operands are taken as read, at their written width"));
    }
    if hidden_descriptor {
        reasons
            .push("without encodings, the uniform registers that hold a memory descriptor are not counted".to_owned());
    }
    if let Some(at) = places(&opaque) {
        reasons.push(format!("indirect or external call at {at}: the ABI's convention stands in for the callee"));
    }
    if functions.len() > MAX_FUNCTIONS {
        reasons.push(format!("over the limit of {MAX_FUNCTIONS} functions in a kernel: what calls add may be too low"));
    }
    if kernel.info.awaits_link {
        reasons.push("not linked yet: its callees may raise its registers and lower its occupancy".to_owned());
    }
    if let Some(at) = places(&unlisted) {
        reasons.push(format!("jump table at {at} lists no targets, so they are inferred; the cubin has the list"));
    }
    if let Some(at) = places(&lost) {
        reasons.push(format!("branch at {at} leaves the listing: values needed only beyond it are not counted"));
    }
    if functions.first().is_some_and(|body| body.returns) {
        reasons.push("a device function on its own: registers that its callers keep are not counted".to_owned());
    }
    if rows.last().is_some_and(|last| last.reachable && last.flow == Flow::Next) && kernel.code.caveats.is_empty() {
        let mut code = running().rev().skip_while(|(_, instruction)| instruction.syntax().opcode == "NOP");
        if code.next().is_some_and(|(row, _)| !row.is_call()) {
            reasons.push("the listing stops before the code does: values needed later are not counted".to_owned());
        }
    }
    if let Some(arch) = kernel.info.arch.filter(|arch| arch.predates_volta()) {
        reasons.push(format!("liveness is verified for sm_70 and later, and this is {arch}"));
    }
    reasons
}

/// `0x140`, or `0x140 and 2 more`.
fn places(addresses: &[u32]) -> Option<String> {
    match addresses {
        [] => None,
        [only] => Some(format!("{only:#x}")),
        [first, rest @ ..] => Some(format!("{first:#x} and {} more", rest.len())),
    }
}
