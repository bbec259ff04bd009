//! The `check` command.

use super::args::{CheckArgs, CheckFormat, Selection};
use super::batch::Batch;
use super::{Outcome, output};
use crate::analysis::Analysis;
use crate::check::{
    Baseline, Budgets, Counterparts, Judgement, SourceReader, counterparts, judge, judge_by_headers, to_trace,
};
use crate::insight::{Insight, SourceLine};
use crate::listing::safe;
use crate::listing::text::count;
use crate::load::{Entry, Sources};
use crate::report::{self, Checked, Diagnostics, Resources, Summary, json};
use crate::workbench::Request;
use anyhow::{Context, ensure};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::Path;

pub fn check(args: &CheckArgs) -> anyhow::Result<Outcome> {
    ensure!(
        args.budget.sets_a_limit() || !args.deny.is_empty() || args.budgets.is_some() || args.baseline.is_some(),
        "there is nothing to check. Give --max-registers, --max-spill-bytes, --max-stack-bytes, --min-occupancy, --deny, \
         --budgets or --baseline"
    );
    let budgets = args.budgets.as_deref().map(Budgets::read).transpose()?.unwrap_or_default();
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let selection = &args.input.selection;
    let kernel = selection.kernel.clone().filter(|_| baseline.is_none());
    let mut batch = Batch::index(Request { is_strict: true, kernel, ..args.input.request() });
    let paired = match baseline.as_ref().zip(args.baseline.as_deref()).filter(|_| !batch.entries.is_empty()) {
        Some((baseline, path)) => Some(pair_with(baseline, path, selection, &mut batch)?),
        None => None,
    };
    let turnover = paired.as_ref().map(Counterparts::turnover).unwrap_or_default();
    let earlier: Option<HashMap<_, _>> =
        paired.map(|paired| paired.pairs.into_iter().map(|(entry, counterpart)| (entry.key(), counterpart)).collect());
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
    let denied = Vec::from_iter(BTreeSet::from_iter(args.deny.iter().copied()));
    batch
        .entries
        .retain(|entry| earlier.is_some() || !denied.is_empty() || budgets.of(entry, args.budget).sets_a_limit());
    ensure!(
        !batch.entries.is_empty(),
        "no budget applies to any of these kernels. Set a limit, or widen --kernel and --arch"
    );

    let sources = Sources::new(args.input.request().source_roots);
    let counterpart = |entry: &Entry| earlier.as_ref().map(|earlier| &earlier[&entry.key()]);
    let is_json = args.format == CheckFormat::Json;
    let by_headers =
        |entry: &Entry| judge_by_headers(entry, budgets.of(entry, args.budget), selection.launch(), counterpart(entry));
    let by_code = |entry: &Entry, analysis: &Analysis| {
        let budget = budgets.of(entry, args.budget);
        let study = || Insight::named(analysis, &sources.program(entry));
        let line = |line: &SourceLine| {
            let file = sources.get(&line.file, entry).ok().filter(|file| !file.is_newer)?;
            file.line(line.line).map(str::to_owned)
        };
        let reader = SourceReader { study: &study, line: &line };
        let judgement = judge(analysis, reader, budget, &denied, selection.launch(), counterpart(entry));
        (judgement, is_json.then(|| Summary::of(entry, analysis, budget.launch(selection.launch()))))
    };
    // Findings need the code, and so do the fields of a report.
    let needs_code = is_json || !denied.is_empty();
    let Verdicts { kernels, positions, inferred, untraced } =
        Verdicts::of(&mut batch, |entry| if needs_code { None } else { by_headers(entry) }, by_code);
    if inferred > 0 {
        output::warning(&format!(
            "the spills of {} are inferred, and may be too low. Check a cubin from CUDA 12.6 or later for exact figures",
            count(inferred, "kernel")
        ));
    }
    let mut outcome = batch.outcome();
    // A kernel in a file that could not be read is not gone.
    let note = report::turnover_note(turnover).filter(|_| outcome == Outcome::Success);
    if let Some(note) = note.as_ref().filter(|_| is_json) {
        output::warning(note);
    }
    for kernel in &kernels {
        for reason in &kernel.undecided {
            output::error(&safe(&format!("{}: {}: {reason}", kernel.resources.path, kernel.resources.title())));
            outcome = Outcome::Incomplete;
        }
    }

    let is_complete = outcome == Outcome::Success;
    let notes = Vec::from_iter(note.into_iter().chain(report::untraced_note(untraced)));
    let mut out = output::stdout();
    let written = match args.format {
        CheckFormat::Text => report::write_checks(&mut out, &kernels, is_complete, notes, output::page()),
        CheckFormat::Markdown => {
            output::markdown(&mut out, |out| report::write_checks_markdown(out, &kernels, is_complete, notes))
        }
        CheckFormat::Lines => {
            notes.iter().for_each(|note| output::warning(note));
            let look = output::page().look;
            kernels.iter().zip(positions).try_for_each(|(kernel, position)| {
                let diagnostics = Diagnostics { entry: &batch.entries[position], sources: &sources, look };
                out.write_all(diagnostics.failures(kernel).as_bytes())
            })
        }
        CheckFormat::Json => json::write(&mut out, &kernels),
    };
    let outcome = outcome.max(if kernels.iter().all(|kernel| kernel.failures.is_empty()) {
        Outcome::Success
    } else {
        Outcome::Failed
    });
    output::despite_closed_pipe(written.and_then(|()| out.flush()), outcome)
}

#[derive(Default)]
struct Verdicts {
    /// Without those that needed their code and could not be read.
    kernels: Vec<Checked>,
    /// Of each among the batch's entries.
    positions: Vec<usize>,
    /// How many pass on inferred spills.
    inferred: usize,
    /// How many fail, and were not disassembled.
    untraced: usize,
}

impl Verdicts {
    /// Disassembles the kernels that headers cannot judge, and some of those that fail.
    fn of(
        batch: &mut Batch,
        by_headers: impl Fn(&Entry) -> Option<Judgement> + Sync,
        by_code: impl Fn(&Entry, &Analysis) -> (Judgement, Option<Summary>) + Sync,
    ) -> Self {
        Entry::demangle_all(&batch.entries);
        let quick: Vec<Option<Judgement>> = batch.entries.par_iter().map(|entry| by_headers(entry)).collect();
        let open = Vec::from_iter((0..quick.len()).filter(|&position| quick[position].is_none()));
        let analysed = batch.analyse_some(&open, &to_trace(&quick), |entry, analysis| by_code(entry, &analysis));
        let mut analysed = analysed.into_iter().peekable();
        let mut verdicts = Self::default();
        for (position, (entry, quick)) in batch.entries.iter().zip(quick).enumerate() {
            if let Some((_, (judgement, summary))) = analysed.next_if(|&(at, _)| at == position) {
                verdicts.push(position, entry, judgement, summary);
            } else if let Some(judgement) = quick {
                verdicts.untraced += usize::from(!judgement.failures.is_empty());
                verdicts.push(position, entry, judgement, None);
            }
        }
        verdicts
    }

    fn push(&mut self, position: usize, entry: &Entry, judgement: Judgement, summary: Option<Summary>) {
        self.positions.push(position);
        self.inferred += usize::from(judgement.rests_on_inference);
        let passed = judgement.is_pass();
        let Judgement { failures, undecided, .. } = judgement;
        self.kernels.push(Checked { resources: Resources::of(entry), summary, passed, failures, undecided });
    }
}

/// Leaves `batch` with the kernels to check, and returns what each is held to. `--kernel` applies after pairing.
fn pair_with<'a>(
    baseline: &'a Baseline,
    path: &Path,
    selection: &Selection,
    batch: &mut Batch,
) -> anyhow::Result<Counterparts<'a>> {
    let mut paired = counterparts(baseline, &batch.inventory()).with_context(|| {
        format!("{}: it has none of these kernels. Make it again with `sasscope report --format json`", path.display())
    })?;
    paired.select(selection.kernel.as_ref(), selection.arch);
    if let Some(pattern) = selection.kernel.as_ref().filter(|_| paired.pairs.is_empty()) {
        batch.report_no_match(pattern);
    }
    batch.entries = paired.pairs.iter().map(|(entry, _)| entry.clone()).collect();
    Ok(paired)
}
