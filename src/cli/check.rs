//! The `check` command.

use super::args::{CheckArgs, DocumentFormat};
use super::batch::Batch;
use super::{Outcome, output};
use crate::check::{Baseline, Budgets, Earlier, judge};
use crate::diff::pair_kernels;
use crate::listing::safe;
use crate::listing::text::count;
use crate::load::{Entry, KernelKey};
use crate::report::{self, Checked, Summary, json};
use crate::workbench::Request;
use anyhow::ensure;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn check(args: &CheckArgs) -> anyhow::Result<Outcome> {
    ensure!(
        args.budget.sets_a_limit() || args.budgets.is_some() || args.baseline.is_some(),
        "there is nothing to check. Give --max-registers, --max-spill-bytes, --min-occupancy, --budgets or --baseline"
    );
    let budgets = args.budgets.as_deref().map(Budgets::read).transpose()?.unwrap_or_default();
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let selection = &args.input.selection;
    let mut batch = Batch::index(Request { is_strict: true, ..args.input.request() });
    if batch.entries.is_empty() {
        return Ok(Outcome::Incomplete);
    }
    if let Some((path, pattern)) = args.budgets.as_ref().zip(budgets.unmatched(&batch.entries, selection.arch).next()) {
        let message = format!("{}: \"{pattern}\" matches no kernel", path.display());
        // --kernel leaves some patterns idle on purpose.
        ensure!(selection.kernel.is_some(), "{message}. Correct it, or remove it; `sasscope list` gives the names");
        output::warning(&safe(&format!("{message} of those that --kernel selects")));
    }
    batch.warn_of_impossible(selection.launch());
    let earlier = baseline
        .as_ref()
        .zip(args.baseline.as_deref())
        .map(|(baseline, path)| counterparts(baseline, path, &batch.entries))
        .transpose()?;
    batch.entries.retain(|entry| earlier.is_some() || budgets.of(entry, args.budget).sets_a_limit());
    ensure!(
        !batch.entries.is_empty(),
        "no budget applies to any of these kernels. Set a limit, or widen --kernel and --arch"
    );

    let inferred = AtomicUsize::new(0);
    let kernels = batch.collect(|entry, analysis| {
        let earlier = earlier.as_ref().map(|earlier| earlier.get(&entry.key()).copied());
        let budget = budgets.of(entry, args.budget);
        let judgement = judge(&analysis, budget, selection.launch(), earlier);
        inferred.fetch_add(judgement.rests_on_inference.into(), Ordering::Relaxed);
        Checked {
            summary: Summary::of(entry, &analysis, budget.launch(selection.launch())),
            passed: judgement.failures.is_empty() && judgement.undecided.is_empty(),
            failures: judgement.failures,
            undecided: judgement.undecided,
        }
    })?;
    if let inferred @ 1.. = inferred.into_inner() {
        output::warning(&format!(
            "the spills of {} are inferred, and may be too low. Check a cubin from CUDA 12.6 or later for exact figures",
            count(inferred, "kernel")
        ));
    }
    let mut outcome = batch.outcome();
    for kernel in &kernels {
        for reason in &kernel.undecided {
            output::error(&safe(&format!("{}: {}: {reason}", kernel.summary.resources.path, kernel.summary.title())));
            outcome = Outcome::Incomplete;
        }
    }

    let is_complete = outcome == Outcome::Success;
    let mut out = output::stdout();
    let written = match args.format {
        DocumentFormat::Text => report::write_checks(&mut out, &kernels, is_complete, output::page()),
        DocumentFormat::Markdown => {
            output::markdown(&mut out, |out| report::write_checks_markdown(out, &kernels, is_complete))
        }
        DocumentFormat::Json => json::write(&mut out, &kernels),
    };
    let outcome = outcome.max(if kernels.iter().all(|kernel| kernel.failures.is_empty()) {
        Outcome::Success
    } else {
        Outcome::OverBudget
    });
    match written.and_then(|()| out.flush()) {
        // A reader that stops early must not turn a failure into a pass.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(outcome),
    }
}

fn counterparts<'a>(
    baseline: &'a Baseline,
    path: &Path,
    entries: &[Arc<Entry>],
) -> anyhow::Result<HashMap<KernelKey, &'a Earlier>> {
    let old: Vec<_> = baseline.kernels.iter().map(Earlier::identity).collect();
    let new: Vec<_> = entries.iter().map(|entry| entry.identity()).collect();
    let pairs = pair_kernels(&old, &new)
        .into_iter()
        .filter_map(|(old, new)| Some((entries[new?].key(), &baseline.kernels[old?])));
    let counterparts: HashMap<_, _> = pairs.collect();
    ensure!(
        !counterparts.is_empty(),
        "{}: it has none of these kernels. Make it again with `sasscope report --format json`",
        path.display()
    );
    Ok(counterparts)
}
