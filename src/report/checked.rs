//! The `check` command's text, Markdown and JSON.

use super::table::{Kind, Table, cell};
use super::{Page, Resources, Summary};
use crate::check::{Failure, Turnover};
use crate::listing::Role;
use crate::listing::text::{count, span};
use crate::sass::short_path;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Checked {
    #[serde(skip)]
    pub resources: Resources,
    /// Only JSON has it.
    #[serde(flatten)]
    pub summary: Option<Summary>,
    pub passed: bool,
    pub failures: Vec<Failure>,
    /// Budgets that the input cannot decide.
    pub undecided: Vec<String>,
}

/// Empty if it has no place.
pub(super) fn sources(failure: &Failure) -> String {
    match (&failure.lines[..], failure.address) {
        ([], Some(address)) if failure.lacks_line_info => format!("unknown, at {address:#x}: build with -lineinfo"),
        ([], Some(address)) => format!("unknown, at {address:#x}"),
        ([], None) if failure.lacks_line_info && failure.kind.is_none() => "unknown: build with -lineinfo".to_owned(),
        (lines, _) => Vec::from_iter(lines.iter().map(|line| &*line.words)).join(", "),
    }
}

/// `None` if the baseline has the same kernels.
pub fn turnover_note(Turnover { gone, new }: Turnover) -> Option<String> {
    let are = |kernels| format!("{} {}", count(kernels, "kernel"), if kernels == 1 { "is" } else { "are" });
    match (gone, new) {
        (0, 0) => None,
        (_, 0) => Some(format!("Since the baseline, {} gone from this input.", are(gone))),
        (0, _) => Some(format!("Since the baseline, {} new.", are(new))),
        _ => Some(format!("Since the baseline, {} gone from this input and {} new.", are(gone), are(new))),
    }
}

/// `None` if every kernel that failed was disassembled.
pub fn untraced_note(untraced: usize) -> Option<String> {
    let remedy = "Check one with --kernel NAME, or all with --format json.";
    (untraced > 0)
        .then(|| format!("Lines and owners were not looked for in {} that failed. {remedy}", count(untraced, "kernel")))
}

pub(super) fn owners(failure: &Failure) -> String {
    Vec::from_iter(failure.owners.iter().map(|culprit| &*culprit.words)).join(", ")
}

pub(super) fn owners_title<'a>(failures: impl IntoIterator<Item = &'a Failure>) -> &'static str {
    let are_inferred = failures.into_iter().flat_map(|failure| &failure.owners).any(|culprit| culprit.owner.inferred);
    if are_inferred { "owners (inferred)" } else { "owners" }
}

/// `is_complete` is false when some input could not be read.
fn conclusion(kernels: &[Checked], is_complete: bool) -> (String, Role) {
    let all = count(kernels.len(), "kernel");
    let failed = kernels.iter().filter(|kernel| !kernel.failures.is_empty()).count();
    let doubt = if is_complete { "" } else { " Not everything could be checked: see the errors." };
    match failed {
        0 if is_complete => (format!("Passed: {all} within budget."), Role::Good),
        0 => (doubt.trim_start().to_owned(), Role::Error),
        _ => (format!("Failed: {failed} of {all} broke a budget.{doubt}"), Role::Error),
    }
}

fn next_steps(kernels: &[Checked]) -> Vec<&'static str> {
    let failures = Vec::from_iter(kernels.iter().flat_map(|kernel| &kernel.failures));
    let mut steps = Vec::new();
    if !failures.is_empty() {
        steps.push("Run sasscope explain with --kernel NAME to see why, and what to change.");
    }
    if failures.iter().any(|failure| failure.is_from_baseline) {
        steps.push("To accept the change, save sasscope report --format json over the baseline.");
    }
    steps
}

pub fn write_checks(
    mut out: impl Write,
    kernels: &[Checked],
    is_complete: bool,
    notes: Vec<String>,
    page: Page,
) -> io::Result<()> {
    let mut text = String::new();
    for kernel in kernels.iter().filter(|kernel| !kernel.failures.is_empty()) {
        let path = span(format!("  {}  id {}", short_path(&kernel.resources.path), kernel.resources.id), Role::Source);
        page.line(&mut text, &[span("FAIL ", Role::Error), span(kernel.resources.title(), Role::Strong), path]);
        for failure in &kernel.failures {
            page.line(&mut text, &[span(format!("  {}", failure.message), Role::Plain)]);
            if !failure.owners.is_empty() {
                let words = format!("    {}: {}", owners_title([failure]), owners(failure));
                page.line(&mut text, &[span(words, Role::Label)]);
            }
            let lines = sources(failure);
            if !lines.is_empty() {
                page.line(&mut text, &[span(format!("    source lines: {lines}"), Role::Source)]);
            }
        }
    }
    for note in notes {
        page.line(&mut text, &[span(note, Role::Plain)]);
    }
    let (words, role) = conclusion(kernels, is_complete);
    page.line(&mut text, &[span(words, role)]);
    for step in next_steps(kernels) {
        page.line(&mut text, &[span(step, Role::Faint)]);
    }
    out.write_all(text.as_bytes())
}

pub fn write_checks_markdown(
    out: impl Write,
    kernels: &[Checked],
    is_complete: bool,
    notes: Vec<String>,
) -> io::Result<()> {
    let failures = || kernels.iter().flat_map(|kernel| kernel.failures.iter().map(move |failure| (kernel, failure)));
    let mut table = Table::default();
    table.column("kernel", Kind::Name, failures().map(|(kernel, _)| cell(&kernel.resources.title(), Role::Plain)));
    table.column("id", Kind::Text, failures().map(|(kernel, _)| cell(&kernel.resources.id, Role::Source)));
    table.column("failure", Kind::Text, failures().map(|(_, failure)| cell(&failure.message, Role::Plain)));
    let title = owners_title(failures().map(|(_, failure)| failure));
    table.column(title, Kind::Text, failures().map(|(_, failure)| cell(&owners(failure), Role::Plain)));
    table.column("source lines", Kind::Text, failures().map(|(_, failure)| cell(&sources(failure), Role::Source)));
    for kernel in kernels {
        table.notes.extend(
            kernel.undecided.iter().map(|reason| format!("Undecided for {}: {reason}.", kernel.resources.title())),
        );
    }
    table.notes.extend(notes);
    table.notes.push(conclusion(kernels, is_complete).0);
    table.notes.extend(next_steps(kernels).into_iter().map(str::to_owned));
    table.write_markdown(out)
}
