//! All that a worker finds out about the kernel in view, so that a key press only has to look it up.

use crate::insight::{Insight, LinePressure, SourceLine};
use crate::listing::{Language, Listing, Span, Unclosed, safe};
use crate::load::{Entry, SourceFile, Sources};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use crate::workbench::builds::Named;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// No screen is this wide, and generated code can have lines of megabytes.
pub const MAX_LINE: usize = 1000;

pub struct Study {
    pub insight: Arc<Insight>,
    pub lines: BTreeMap<SourceLine, LinePressure>,
    pub ptx: Option<Text>,
    pub ptx_lines: BTreeMap<u32, LinePressure>,
    pub has_inlining: bool,
}

impl Study {
    pub fn with_listing(Named { analysis, insight }: Named) -> (Listing, Self) {
        let code = &analysis.kernel.code;
        let printable = |line: &str| safe(&line.replace('\t', "  ")).into();
        let study = Self {
            lines: insight.line_pressure(&analysis),
            ptx: code
                .ptx
                .as_ref()
                .map(|ptx| Text::new(Language::Ptx, ptx.iter().map(|line| printable(line)).collect())),
            ptx_lines: insight.ptx_pressure(&analysis),
            has_inlining: (0..analysis.rows.len())
                .any(|row| code.location(row).is_some_and(|at| at.inlined_at.is_some())),
            insight,
        };
        let listing = Listing::of(analysis).with_spill_slots(&study.insight.spill_slots).with_owners(&study.insight);
        (listing, study)
    }

    /// Each file that the line info names.
    pub fn files(&self) -> Vec<Arc<str>> {
        let mut files: Vec<_> = self.lines.keys().map(|line| line.file.clone()).collect();
        files.dedup();
        files
    }
}

/// Lines of code, any of which can be highlighted by itself.
pub struct Text {
    language: Language,
    lines: Arc<[Box<str>]>,
    openings: Vec<Unclosed>,
}

impl Text {
    fn new(language: Language, lines: Arc<[Box<str>]>) -> Self {
        Self { language, openings: language.openings(&lines), lines }
    }

    pub const fn line_count(&self) -> usize {
        self.openings.len()
    }

    /// Counts lines from zero, and leaves out the first `skip` characters.
    pub fn spans(&self, index: usize, mut skip: usize) -> Vec<Span<'static>> {
        let line = &self.lines[index];
        let spans = self.language.highlight(&line[..line.floor_char_boundary(MAX_LINE)], self.openings[index]).0;
        let shown = spans.into_iter().map(|span| {
            let text: String = span.text.chars().skip(skip).collect();
            skip = skip.saturating_sub(span.text.chars().count());
            Span::new(text, span.role)
        });
        shown.collect()
    }
}

/// By the names in the line info.
pub type Files = HashMap<Arc<str>, Result<(Arc<SourceFile>, Text), Problem>>;

pub fn read_files(names: Vec<Arc<str>>, entry: &Entry, sources: &Sources, cancel: &Cancel) -> Files {
    let read = |name: Arc<str>| {
        let file = sources.get(&name, entry);
        let with_text = file.map(|file| (file.clone(), Text::new(Language::of(&name), file.lines.clone())));
        (name, with_text)
    };
    names.into_iter().take_while(|_| !cancel.is_cancelled()).map(read).collect()
}
