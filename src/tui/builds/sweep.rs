//! The kernel in view, compiled at each register cap that matters.

use super::{Build, BuildList};
use crate::analysis::{Analysis, Launch};
use crate::load::Entry;
use crate::problem::Problem;
use crate::report::{Step, Tradeoff};
use crate::toolchain::Cancel;
use crate::workbench::Workbench;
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
        cancel: &Cancel,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self, Problem> {
        let nothing = |cause: &str| Problem::new(&entry.path, cause, "Run `sasscope sweep` on it to see why.");
        let sweep = workbench.sweep(&entry.path, Some(entry), launch, cancel, progress)?;
        let kernel = sweep.kernels.first().ok_or_else(|| nothing("the sweep lost this kernel"))?;
        let entries: Vec<Arc<Entry>> = kernel.steps.values().flatten().cloned().collect();
        let slots = Vec::from_iter(entries.iter().map(|_| OnceLock::new()));
        workbench.fetch(&entries, cancel, &|at, kernel| _ = slots[at].set(kernel.map(Analysis::of)));
        // With a step missing, another would be pointed out in its place.
        let analyses =
            slots.into_iter().map(|slot| slot.into_inner().unwrap_or_else(|| Err(nothing("it was stopped"))));
        let analyses = analyses.collect::<Result<Vec<Analysis>, Problem>>()?;

        let tradeoff = Tradeoff::of(kernel, |step| {
            let at = entries.iter().position(|own| Arc::ptr_eq(own, step))?;
            Some(Step::of(step, &analyses[at], launch))
        });
        let first = tradeoff.steps.iter().position(|step| Some(step.cap) == tradeoff.time_first);
        let steps = tradeoff.steps.iter().zip(entries.into_iter().zip(analyses));
        let items = Vec::from_iter(steps.map(|(step, (entry, analysis))| {
            let remark = if Some(step.cap) == tradeoff.time_first { "time first" } else { "" };
            (Arc::new(shown.alternative(format!("cap {}", step.cap), entry, Arc::new(analysis))), remark.to_owned())
        }));
        let last = items.len().checked_sub(1).ok_or_else(|| nothing("ptxas refused every cap"))?;
        Ok(Self { launch, list: BuildList::new("Register caps", items, tradeoff.notes(), first.unwrap_or(last)) })
    }
}
