//! What a kernel's callees spill, where they have code sections of their own (`-rdc`, `-G`).

use super::{Analysis, Certainty, Figure, Row, Spills};
use crate::sass::{Flow, Kernel, LinkedCallee};

/// The driver supplies these, and they have no frame in the kernel's stack.
const RUNTIME: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

impl Analysis {
    /// Those with a section of their own.
    pub fn spilling_callees(&self) -> impl Iterator<Item = (&LinkedCallee, Spills)> {
        let callees = self.kernel.info.callees.iter().flatten();
        callees.filter_map(|callee| Some((callee, callee.spills.filter(|spills| !spills.total().is_empty())?)))
    }
}

pub fn with_callees(in_section: Figure<Spills>, kernel: &Kernel, rows: &[Row]) -> Figure<Spills> {
    let callees = kernel.info.callees.as_deref().unwrap_or_default();
    let total = callees.iter().filter_map(|callee| callee.spills).fold(in_section.unmarked(), |sum, more| sum + more);
    let misses_some = callees.iter().any(|callee| callee.spills.is_none()) || calls_unseen_code(kernel, rows);
    Figure::new(total, if misses_some { Certainty::AtLeast } else { in_section.certainty() })
}

fn calls_unseen_code(kernel: &Kernel, rows: &[Row]) -> bool {
    let info = &kernel.info;
    // A device function answers for itself alone: its callers count it and its callees.
    if info.is_entry == Some(false) {
        return false;
    }
    let is_known =
        |name: &str| RUNTIME.contains(&name) || info.callees.iter().flatten().any(|callee| callee.name == name);
    let calls =
        rows.iter().zip(&kernel.code.instructions).filter(|(row, _)| row.reachable && row.flow == Flow::OpaqueCall);
    let mut targets = calls.map(|(_, call)| call.syntax()).filter(|call| call.has("ABS")).map(|call| call.label());
    if info.awaits_link {
        let mut further = info.undefined_callees.iter();
        return targets.any(|name| !name.is_some_and(is_known)) || further.any(|name| !is_known(name));
    }
    // In a listing of linked code, only the stack shows that a callee has a frame to spill to.
    let has_deeper_stack = info.stack_bytes.zip(info.frame_bytes).is_none_or(|(stack, frame)| stack > frame);
    let names_a_function = |name: Option<&str>| name.is_some_and(|name| !is_known(name));
    info.callees.is_none() && has_deeper_stack && targets.any(names_a_function)
}
