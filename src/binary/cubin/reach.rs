//! How far a function's headers can be trusted to give the figures that its disassembly would.

use super::calls::CallGraph;
use crate::sass::{Arch, KernelInfo};

#[derive(Clone, Debug)]
pub struct Reach {
    /// Its tagged spills are all that the code could show.
    pub settles_spills: bool,
    /// The code can show no call that the stack size leaves out.
    pub settles_stack: bool,
    /// The functions that it calls and that await linking. `None` if the cubin does not name them all.
    pub unlinked_calls: Option<Box<[String]>>,
    pub has_line_info: bool,
}

/// `inner` has the calls among the functions at `starts`, which share its code section.
pub fn settles_stack(info: &KernelInfo, starts: &[u32], inner: &CallGraph) -> bool {
    let embeds_callees = starts.len() > 1;
    let may_recurse = || {
        info.arch.is_none_or(Arch::predates_volta)
            || starts.iter().any(|&start| inner.reached_from(start).contains(&start))
    };
    match info.stack_bytes {
        stack if info.is_entry == Some(false) => stack.is_none() || stack == info.frame_bytes,
        Some(_) => !(embeds_callees && may_recurse()),
        None => info.awaits_link && !embeds_callees,
    }
}
