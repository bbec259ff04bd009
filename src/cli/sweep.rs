//! The `sweep` command.

use super::args::{Format, SweepArgs};
use super::batch::Batch;
use super::output::{self, Progress};
use super::{Outcome, signals};
use crate::report::{Step, Tradeoff, json};
use crate::workbench::Workbench;
use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

pub fn sweep(args: &SweepArgs) -> anyhow::Result<Outcome> {
    let (workbench, cancel) = (Workbench::new(args.selection.request(vec![args.file.clone()])), signals::job());
    let (launch, progress) = (args.selection.launch(), Mutex::new(Progress::new("Compiling")));
    let advance = |done, total| progress.lock().unwrap_or_else(PoisonError::into_inner).set(done, total);
    let sweep = workbench.sweep(&args.file, None, launch, &cancel, &advance);
    signals::yield_to_signal();
    drop(progress);
    let sweep = sweep?;
    sweep.warnings.iter().for_each(output::warning_about);

    let steps = sweep.kernels.iter().flat_map(|kernel| kernel.steps.values().flatten());
    let mut batch = Batch::of(workbench, cancel, steps.cloned().collect());
    let steps = batch.collect(|entry, analysis| (Arc::as_ptr(entry).addr(), Step::of(entry, &analysis, launch)))?;
    // With a step missing, another would be pointed out in its place.
    if batch.outcome() != Outcome::Success {
        return Ok(batch.outcome());
    }
    let mut steps: HashMap<usize, Step> = steps.into_iter().collect();
    let kernels = sweep.kernels.iter();
    let kernels: Vec<Tradeoff> =
        kernels.map(|kernel| Tradeoff::of(kernel, |entry| steps.remove(&Arc::as_ptr(entry).addr()))).collect();

    let mut out = output::stdout();
    if args.format == Format::Json {
        json::write(&mut out, &kernels)?;
    } else {
        for (position, kernel) in kernels.iter().enumerate() {
            write!(out, "{}", if position > 0 { "\n" } else { "" })?;
            kernel.write_text(&mut out, output::page())?;
        }
    }
    out.flush()?;
    Ok(Outcome::Success)
}
