//! What a reviewer reads: the summary, and Markdown that fits a comment. Regressions come first.

use super::{Comparison, notes, repeated_titles, unchanged_note};
use crate::diff::Standing;
use crate::listing::text::{count, span};
use crate::listing::{Look, Role, changes};
use crate::report::table::{Kind, Table, cell};
use crate::report::{Page, markdown};
use crate::sass::shorten;
use std::collections::HashSet;
use std::io::{self, Write};

/// GitHub's limit on a comment. It counts characters, and no text has more of those than bytes.
const COMMENT_BYTES: usize = 65_536;
/// The table's part of them, which leaves room for the details of the worst kernels.
const TABLE_BYTES: usize = 48_000;
/// Kept for the note on what was left out, and a line or two that a CI job adds.
const SPARE_BYTES: usize = 1_000;

#[derive(Clone, Copy)]
pub struct Extent {
    pub is_summary: bool,
    /// Nothing is left out, however long it gets.
    pub is_whole: bool,
}

pub struct Review<'a> {
    all: &'a [Comparison],
    /// The worst first.
    listed: Vec<&'a Comparison>,
    repeated: HashSet<String>,
    extent: Extent,
}

impl<'a> Review<'a> {
    pub fn of(all: &'a [Comparison], extent: Extent) -> Self {
        let first_unlisted =
            if extent.is_summary && !extent.is_whole { Standing::Trivial } else { Standing::Unchanged };
        let mut listed = Vec::from_iter(all.iter().filter(|it| it.words.standing < first_unlisted));
        let moved = |it: &Comparison| it.time_ratio.map_or(0.0, |ratio| ratio.ln().abs());
        listed.sort_by(|a, b| {
            let by_size = b.changed_instructions.cmp(&a.changed_instructions);
            a.words.standing.cmp(&b.words.standing).then(moved(b).total_cmp(&moved(a))).then(by_size)
        });
        Self { all, listed, repeated: repeated_titles(all), extent }
    }

    /// The notes below the first `rows` kernels.
    fn notes(&self, rows: usize) -> Vec<String> {
        let mut notes = notes(&self.listed[..rows]);
        if rows < self.listed.len() {
            let groups = self.listed[rows..].chunk_by(|a, b| a.words.standing == b.words.standing);
            let counts =
                Vec::from_iter(groups.map(|group| format!("{} {}", group.len(), group[0].words.standing.word())));
            let kernels = count(self.listed.len() - rows, "kernel");
            notes.push(format!("Left out to fit a comment: {kernels} ({}). --all shows them.", counts.join(", ")));
        }
        let trivial = self.all.iter().filter(|it| it.words.standing != Standing::Unchanged).count() - self.listed.len();
        if trivial > 0 {
            let kernels = count(trivial, "kernel");
            notes
                .push(format!("{kernels} changed trivially: other code, but much the same figures. --all lists them."));
        }
        notes.extend(unchanged_note(self.all));
        notes
    }

    pub fn write_summary(&self, mut out: impl Write, page: Page) -> io::Result<()> {
        let mut text = String::new();
        for comparison in &self.listed {
            let words = &comparison.words;
            let role = match words.standing {
                Standing::Worse | Standing::Mixed => Role::Warning,
                Standing::Better => Role::Good,
                _ => Role::Plain,
            };
            let mut row = vec![span(format!("{:8}", words.standing.word()), role)];
            row.extend(comparison.heading(&self.repeated));
            row.push(span("  ", Role::Plain));
            row.extend(words.verdict.iter().cloned());
            row.extend(comparison.constants_changed.then(|| span("  constants changed", Role::Plain)));
            page.line(&mut text, &row);
            let owners_title = changes::owners_title(comparison.has_inferred_owners());
            for (title, part) in [("main loop", &words.main_loop), (owners_title, &words.owners)] {
                if !part.is_empty() {
                    page.line(&mut text, &[span(format!("{:8}{title}: {part}", ""), Role::Plain)]);
                }
            }
        }
        for note in self.notes(self.listed.len()) {
            page.line(&mut text, &[span(note, Role::Faint)]);
        }
        out.write_all(text.as_bytes())
    }

    fn table(&self, rows: usize) -> io::Result<String> {
        let shown = || self.listed[..rows].iter();
        let plain = |text: fn(&Comparison) -> &str| shown().map(move |it| cell(text(it), Role::Plain));
        let verdict = |it: &Comparison| String::from_iter(it.words.verdict.iter().map(|part| &*part.text));
        let mut table = Table::default();
        table.column("change", Kind::Text, plain(|it| it.words.standing.word()));
        table.column("kernel", Kind::Name, shown().map(|it| cell(&it.title(), Role::Plain)));
        table.column("from", Kind::Text, shown().map(|it| cell(it.file(&self.repeated), Role::Source)));
        table.column("paired", Kind::Text, plain(|it| if it.is_guess { "by a guess" } else { "" }));
        table.column("verdict", Kind::Text, shown().map(|it| cell(&verdict(it), Role::Plain)));
        table.column("main loop", Kind::Text, plain(|it| &it.words.main_loop));
        let owners_title = changes::owners_title(shown().any(|it| it.has_inferred_owners()));
        table.column(owners_title, Kind::Text, plain(|it| &it.words.owners));
        if self.extent.is_summary {
            table.column("constants", Kind::Text, plain(|it| if it.constants_changed { "changed" } else { "" }));
        } else {
            table.column("code", Kind::Text, plain(|it| &it.words.tally));
        }
        table.notes = self.notes(rows);
        let mut text = Vec::new();
        table.write_markdown(&mut text)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// The comparisons must have been made for a page without colour. `look` gives the glyphs, which differ in length.
    pub fn write_markdown(&self, mut out: impl Write, look: Look) -> io::Result<()> {
        let room = |bytes: usize| if self.extent.is_whole { usize::MAX } else { bytes - SPARE_BYTES };
        let table_room = room(if self.extent.is_summary { COMMENT_BYTES } else { TABLE_BYTES });
        let mut rows = self.listed.len();
        let mut text = look.text(&self.table(rows)?).into_owned();
        while text.len() > table_room && rows > 0 {
            rows = rows * table_room / text.len();
            text = look.text(&self.table(rows)?).into_owned();
        }
        let mut left_out = 0;
        for comparison in self.listed[..rows].iter().filter(|_| !self.extent.is_summary) {
            let details = format!("{}{}", comparison.words.hunks, comparison.words.causes);
            if details.is_empty() {
                continue;
            }
            let folded = markdown::folded(&shorten(&comparison.title(), 100), &details);
            let folded = look.text(&folded);
            if left_out == 0 && text.len() + folded.len() < room(COMMENT_BYTES) {
                text += &format!("\n{folded}");
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            let kernels = count(left_out, "kernel");
            text += &format!("\nLeft out to fit a comment: the details of {kernels}. --all shows them.\n");
        }
        out.write_all(text.as_bytes())
    }
}
