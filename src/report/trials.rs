//! What the trials of one kernel came to.

use super::Page;
use super::dump::heading;
use super::notes::ESTIMATE;
use super::summary::Summary;
use crate::analysis::Launch;
use crate::diff::{FindingChanges, Quantity, Verdict};
use crate::listing::text::{span, wrap};
use crate::listing::{Role, Span, changes};
use crate::trial::{Caveat, Concern};
use crate::workbench::{Reason, Trial, TriedKernel};
use serde::Serialize;

const WIDTH: usize = 110;
const INDENT: usize = 3;

#[derive(Serialize)]
pub struct Tried {
    name: String,
    demangled: String,
    arch: Option<String>,
    path: String,
    base: Summary,
    /// The best first.
    pub trials: Vec<Helped>,
    rejected: Vec<Rejected>,
}

#[derive(Serialize)]
pub struct Helped {
    pub title: String,
    pub patch: Option<String>,
    pub arguments: Vec<String>,
    changes_results: bool,
    pub caveats: Vec<String>,
    result: Summary,
    time_ratio: Option<f64>,
    #[serde(skip)]
    pub verdict: Vec<Span<'static>>,
}

#[derive(Serialize)]
struct Rejected {
    title: String,
    reason: Reason,
}

impl Helped {
    fn of(kernel: &TriedKernel, trial: &Trial, launch: Launch) -> Self {
        let (old, new) = (&kernel.base.measured, &trial.build.measured);
        let mut verdict = Verdict { time: trial.outcome.time, ..Verdict::of(old.figures, new.figures) };
        verdict.shifts.retain(|shift| shift.quantity != Quantity::Peak);
        let verdict = verdict.with_findings(FindingChanges::between(
            [&kernel.base.analysis, &trial.build.analysis],
            [&old.kinds, &new.kinds],
            launch,
        ));
        let mut caveats = Vec::from_iter(trial.proposal.caveats.iter().map(caveat));
        caveats.dedup();
        let is_shared =
            kernel.base.entry.demangled().contains('<') || trial.proposal.concerns.contains(&Concern::Inlining);
        if kernel.has_neighbours && (is_shared || !trial.arguments.is_empty()) {
            caveats.push("It may also change the file's other kernels.".to_owned());
        }
        Self {
            title: trial.proposal.title.clone(),
            patch: trial.patch.clone(),
            arguments: trial.arguments.clone(),
            changes_results: trial.proposal.changes_results(),
            caveats,
            result: Summary::of(&trial.build.entry, &trial.build.analysis, launch),
            time_ratio: trial.outcome.time.map(|time| (time.value * 1000.0).round() / 1000.0),
            verdict: changes::verdict(&verdict),
        }
    }

    /// Its patch, a line each.
    pub fn patch_lines(&self) -> impl Iterator<Item = Span<'static>> {
        self.patch.iter().flat_map(|patch| patch.lines()).map(|line| {
            let role = match line.bytes().next() {
                Some(b'+') => Role::Good,
                Some(b'-') => Role::Warning,
                _ => Role::Faint,
            };
            span(line.replace('\t', "    "), role)
        })
    }
}

fn caveat(caveat: &Caveat) -> String {
    match caveat {
        Caveat::Rounding => "It can change results: the arithmetic is less exact.".to_owned(),
        Caveat::NoAliasing(names) => {
            format!("It asserts that no other pointer overlaps {}. Results change if one does.", names.join(" or "))
        }
        Caveat::BlockSize(threads) => format!("It asserts that no block has more than {threads} threads."),
    }
}

impl Tried {
    pub fn of(kernel: &TriedKernel, launch: Launch) -> Self {
        let entry = &kernel.base.entry;
        let rejected = kernel.rejects.iter().map(|it| Rejected { title: it.title.clone(), reason: it.reason });
        Self {
            name: entry.info.name.clone(),
            demangled: entry.demangled().to_owned(),
            arch: entry.info.arch.map(|arch| arch.to_string()),
            path: entry.path.display().to_string(),
            base: Summary::of(entry, &kernel.base.analysis, launch),
            trials: kernel.trials.iter().map(|trial| Helped::of(kernel, trial, launch)).collect(),
            rejected: rejected.collect(),
        }
    }

    /// What else was tried, and what the times are.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.trials.is_empty() && self.rejected.is_empty() {
            notes.push("Nothing to try: no finding points to a change that can be made here.".to_owned());
        }
        for (reason, lead) in [
            (Reason::NoGain, "Did not help"),
            (Reason::NoBetterTogether, "No better than its best part"),
            (Reason::DidNotCompile, "Did not compile"),
            (Reason::OutOfTime, "Not tried within the time limit"),
        ] {
            let titles = Vec::from_iter(self.rejected.iter().filter(|it| it.reason == reason).map(|it| &*it.title));
            notes.extend((!titles.is_empty()).then(|| format!("{lead}: {}.", titles.join("; "))));
        }
        notes.extend(self.trials.iter().any(|trial| trial.time_ratio.is_some()).then(|| ESTIMATE.to_owned()));
        notes
    }

    /// Only the best trial shows its patch, unless `with_all_patches`.
    pub fn text(&self, with_all_patches: bool, page: Page) -> String {
        let mut out = String::new();
        let width = page.width.map_or(WIDTH, |width| width.clamp(20, WIDTH));
        let say = |out: &mut String, indent: usize, words: &str, role| {
            for line in wrap(words, role, width - indent) {
                page.line(out, &[vec![Span::blank(indent)], line].concat());
            }
        };
        heading(&mut out, &self.base, page);
        for (number, trial) in (1..).zip(&self.trials) {
            let title = vec![span(format!("{number}. {}   ", trial.title), Role::Strong)];
            page.line(&mut out, &[title, trial.verdict.clone()].concat());
            for caveat in &trial.caveats {
                say(&mut out, INDENT, caveat, Role::Warning);
            }
            if !trial.arguments.is_empty() && trial.arguments.join(" ") != trial.title {
                say(&mut out, INDENT, &format!("Arguments: {}", trial.arguments.join(" ")), Role::Plain);
            }
            for line in trial.patch_lines().filter(|_| number == 1 || with_all_patches) {
                page.line(&mut out, &[Span::blank(INDENT), line]);
            }
        }
        for note in self.notes() {
            say(&mut out, 0, &note, Role::Faint);
        }
        if self.trials.iter().any(|trial| trial.patch.is_some()) {
            say(&mut out, 0, "To apply one, run this again with --patch N, and pipe it to git apply.", Role::Faint);
        }
        out
    }
}
