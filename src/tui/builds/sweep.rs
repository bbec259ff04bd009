//! The kernel in view, compiled at each register cap that matters.

use super::{Build, BuildList};
use crate::analysis::{Analysis, Launch};
use crate::load::{Entry, Sources};
use crate::problem::Problem;
use crate::report::{Step, Tradeoff};
use crate::toolchain::Cancel;
use crate::workbench::builds::Named;
use crate::workbench::{Notice, Subject, Workbench};
use std::sync::{Arc, OnceLock};

pub struct Sweep {
    pub launch: Launch,
    pub list: BuildList,
}

impl Sweep {
    /// Blocks while it compiles. `entry` is the latest build of the kernel that `shown` is a build of.
    pub fn run(
        entry: &Entry,
        shown: &Build,
        launch: Launch,
        workbench: &Workbench,
        sources: &Sources,
        cancel: &Cancel,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self, Problem> {
        let nothing = |cause: &str| Problem::new(&entry.path, cause, "Run `sasscope sweep` on it to see why.");
        let first_unread = OnceLock::new();
        let notify = |notice| match notice {
            Notice::Compiling { done, total } => progress(done, total),
            Notice::Unread(problem) => _ = first_unread.set(problem),
            Notice::Analysing { .. } | Notice::Warning(_) => {}
        };
        let keep = |entry: &Arc<Entry>, analysis: Analysis| (entry.clone(), Named::of(analysis, entry, sources));
        let Some(kernels) = workbench.sweep(Subject::Kernel(entry), launch, cancel, keep, &notify)? else {
            return Err(first_unread.into_inner().unwrap_or_else(|| nothing("it was stopped")));
        };
        let kernel = kernels.first().ok_or_else(|| nothing("the sweep lost this kernel"))?;

        let tradeoff = Tradeoff::of(kernel, |(entry, named)| Step::of(entry, &named.analysis, launch));
        let first = kernel.steps.keys().position(|&cap| Some(cap) == tradeoff.time_first);
        let items = Vec::from_iter(kernel.steps.iter().map(|(&cap, (entry, named))| {
            (Arc::new(shown.alternative(format!("cap {cap}"), entry.clone(), named.clone())), tradeoff.remark(cap))
        }));
        let last = items.len().checked_sub(1).ok_or_else(|| nothing("ptxas refused every cap"))?;
        Ok(Self { launch, list: BuildList::new("Register caps", items, tradeoff.notes(), first.unwrap_or(last)) })
    }
}
