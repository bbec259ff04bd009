//! The `check` command.

use super::args::{CheckArgs, DocumentFormat};
use super::batch::Batch;
use super::{Outcome, output};
use crate::check::{Baseline, Budgets, Counterpart, counterparts, judge};
use crate::insight::Insight;
use crate::listing::safe;
use crate::listing::text::count;
use crate::load::{KernelKey, Sources};
use crate::report::{self, Checked, Summary, json};
use crate::workbench::Request;
use anyhow::{Context, ensure};
use regex::Regex;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

pub fn check(args: &CheckArgs) -> anyhow::Result<Outcome> {
    ensure!(
        args.budget.sets_a_limit() || args.budgets.is_some() || args.baseline.is_some(),
        "there is nothing to check. Give --max-registers, --max-spill-bytes, --min-occupancy, --budgets or --baseline"
    );
    let budgets = args.budgets.as_deref().map(Budgets::read).transpose()?.unwrap_or_default();
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let selection = &args.input.selection;
    let kernel = selection.kernel.clone().filter(|_| baseline.is_none());
    let mut batch = Batch::index(Request { is_strict: true, kernel, ..args.input.request() });
    let earlier = match baseline.as_ref().zip(args.baseline.as_deref()).filter(|_| !batch.entries.is_empty()) {
        Some((baseline, path)) => Some(pair_with(baseline, path, selection.kernel.as_ref(), &mut batch)?),
        None => None,
    };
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
    batch.entries.retain(|entry| earlier.is_some() || budgets.of(entry, args.budget).sets_a_limit());
    ensure!(
        !batch.entries.is_empty(),
        "no budget applies to any of these kernels. Set a limit, or widen --kernel and --arch"
    );

    let sources = Sources::new(args.input.request().source_roots);
    let inferred = AtomicUsize::new(0);
    let kernels = batch.collect(|entry, analysis| {
        let earlier = earlier.as_ref().map(|earlier| &earlier[&entry.key()]);
        let budget = budgets.of(entry, args.budget);
        let study = || Insight::named(&analysis, &sources.program(entry));
        let judgement = judge(&analysis, &study, budget, selection.launch(), earlier);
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

/// Leaves `batch` with the kernels to check, and returns what each is held to. `wanted` applies after pairing.
fn pair_with<'a>(
    baseline: &'a Baseline,
    path: &Path,
    wanted: Option<&Regex>,
    batch: &mut Batch,
) -> anyhow::Result<HashMap<KernelKey, Counterpart<'a>>> {
    let mut pairs = counterparts(baseline, &batch.inventory()).with_context(|| {
        format!("{}: it has none of these kernels. Make it again with `sasscope report --format json`", path.display())
    })?;
    if let Some(pattern) = wanted {
        pairs.retain(|(entry, _)| entry.matches(pattern));
        if pairs.is_empty() {
            batch.report_no_match(pattern);
        }
    }
    batch.entries = pairs.iter().map(|(entry, _)| entry.clone()).collect();
    Ok(pairs.into_iter().map(|(entry, counterpart)| (entry.key(), counterpart)).collect())
}
