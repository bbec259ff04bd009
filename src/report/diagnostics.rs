//! `path:line: warning: text`, as compilers print it, for editors and CI.

use super::checked::{owners, owners_title, sources as source_lines};
use super::{Checked, Page, Resources};
use crate::explain::Explainer;
use crate::insight::SourceLine;
use crate::insight::diagnoses::Stake;
use crate::listing::text::span;
use crate::listing::{Look, Role, safe};
use crate::load::{Entry, Sources};

/// Writes the lines of one kernel.
pub struct Diagnostics<'a> {
    pub entry: &'a Entry,
    pub sources: &'a Sources,
    pub look: Look,
}

impl Diagnostics<'_> {
    /// A warning for each finding that asks for a change. One with no place of its own is put at `row`.
    pub fn findings(&self, explainer: &Explainer<'_>, row: usize) -> String {
        let analysis = explainer.analysis;
        let mut out = String::new();
        for finding in explainer.findings(row).iter().filter(|it| !it.kind.is_summary() && it.stake != Stake::Nothing) {
            let row = finding.row.unwrap_or(row);
            let line = SourceLine::of(analysis, row);
            let mut text = finding.headline.trim_end_matches('.').to_owned() + ".";
            text.extend(finding.remedy.iter().map(|remedy| format!(" Try: {}.", remedy.trim_end_matches('.'))));
            if line.is_none() {
                let remedy = if analysis.kernel.code.lines.is_empty() { ": build with -lineinfo" } else { "" };
                text += &format!(" Source line unknown, at {:#x}{remedy}.", analysis.instruction(row).address);
            }
            self.write(&mut out, line.as_ref().map(|line| (&*line.file, line.line)), "warning", &text);
        }
        out
    }

    /// An error for each failure, at the line that is most to blame.
    pub fn failures(&self, kernel: &Checked) -> String {
        let mut out = String::new();
        for failure in &kernel.failures {
            let mut text = failure.message.trim_end_matches('.').to_owned();
            if !failure.owners.is_empty() {
                text += &format!("; {}: {}", owners_title([failure]), owners(failure));
            }
            let lines = source_lines(failure);
            if failure.lines.len() != 1 && !lines.is_empty() {
                text += &format!("; source lines: {lines}");
            }
            self.write(&mut out, failure.lines.first().map(|blame| (&*blame.file, blame.line)), "error", &text);
        }
        out
    }

    /// With no source line it names the input's first, as editors pass over a message that has no number.
    fn write(&self, out: &mut String, place: Option<(&str, u32)>, severity: &str, text: &str) {
        let (path, line) = match place {
            Some((file, line)) => {
                (self.sources.get(file, self.entry).map_or_else(|_| file.into(), |found| found.path.clone()), line)
            }
            None => (self.entry.path.to_path_buf(), 1),
        };
        // CI attaches a message to a file by its path in the checkout.
        let here = std::env::current_dir().unwrap_or_default();
        let path = path.strip_prefix(here).unwrap_or(&path);
        *out += &format!("{}:{}: {severity}: ", safe(&path.to_string_lossy()), line.max(1));
        let words = format!("{}: {text}", Resources::of(self.entry).title());
        Page { look: Look { colour: false, ..self.look }, width: None }.line(out, &[span(words, Role::Plain)]);
    }
}
