//! Which rows are shown.

use super::Listing;
use crate::analysis::{AccessKind, Analysis, Row};
use crate::sass::Flow;
use regex::Regex;

/// Keeps the rows that pass every test that is set. The default keeps all.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Filter {
    /// Show only instructions of one kind
    #[arg(long, value_name = "KIND")]
    pub only: Option<Only>,
    /// Show only instructions whose text matches
    #[arg(long, value_name = "REGEX")]
    pub grep: Option<Regex>,
    /// Also show this many rows before and after each one that passes
    #[arg(long, short = 'C', value_name = "ROWS", default_value_t = 0)]
    pub context: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Only {
    /// Spill stores and their reloads
    Spills,
    /// Spill stores
    SpillStores,
    /// Reloads of spilled values
    SpillLoads,
    /// All local memory: spills, saves, arguments and arrays
    Local,
    /// Branches, calls, returns and exits
    Flow,
}

impl Only {
    pub fn keeps(self, row: &Row) -> bool {
        let is_store = row.memory.is_some_and(|access| access.is_store);
        match self {
            Self::Spills => is_spill(row),
            Self::SpillStores => is_spill(row) && is_store,
            Self::SpillLoads => is_spill(row) && !is_store,
            Self::Local => row.memory.is_some(),
            Self::Flow => row.reachable && row.flow != Flow::Next,
        }
    }

    pub const fn noun(self) -> &'static str {
        match self {
            Self::Spills => "spills",
            Self::SpillStores => "spill stores",
            Self::SpillLoads => "spill loads",
            Self::Local => "local memory",
            Self::Flow => "control flow",
        }
    }
}

pub fn is_spill(row: &Row) -> bool {
    row.memory.is_some_and(|access| matches!(access.kind, AccessKind::Spill | AccessKind::SharedSpill))
}

impl Filter {
    pub fn is_active(&self) -> bool {
        self.only.is_some() || self.grep.is_some()
    }

    /// Whether `row` passes by itself, rather than as context.
    pub fn keeps(&self, analysis: &Analysis, row: usize) -> bool {
        self.only.is_none_or(|only| only.keeps(&analysis.rows[row]))
            && self.grep.as_ref().is_none_or(|regex| regex.is_match(&analysis.instruction(row).text))
    }

    /// The rows that pass and their context, in order.
    pub fn rows(&self, analysis: &Analysis) -> Vec<usize> {
        self.rows_among(analysis, 0..analysis.rows.len())
    }

    fn rows_among(&self, analysis: &Analysis, candidates: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut shown: Vec<usize> = Vec::new();
        for row in candidates.filter(|&row| self.keeps(analysis, row)) {
            let first = row.saturating_sub(self.context).max(shown.last().map_or(0, |last| last + 1));
            shown.extend(first..=row.saturating_add(self.context).min(analysis.rows.len() - 1));
        }
        shown
    }
}

/// One line of a listing. Each holds a row, and the rows never fall from one line to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Rows are hidden above this one.
    Gap(usize),
    Label(usize),
    Instruction(usize),
}

impl Line {
    pub const fn row(self) -> usize {
        let (Self::Gap(row) | Self::Label(row) | Self::Instruction(row)) = self;
        row
    }
}

impl Listing {
    /// The rows that `filter` shows, with their labels. As in grep, gaps are marked only when there is context.
    pub fn lines(&self, filter: &Filter) -> Vec<Line> {
        let rows = match filter.only {
            None if !filter.is_active() => (0..self.analysis.rows.len()).collect(),
            None | Some(Only::Flow) => filter.rows(&self.analysis),
            Some(_) => filter.rows_among(&self.analysis, self.memory_rows.iter().copied()),
        };
        let mut lines: Vec<Line> = Vec::with_capacity(rows.len() + self.labels().count());
        let mut labelled = self.labels().map(|(row, _)| row).peekable();
        for row in rows {
            if filter.context > 0 && lines.last().is_some_and(|last| last.row() + 1 < row) {
                lines.push(Line::Gap(row));
            }
            while labelled.next_if(|&label| label < row).is_some() {}
            if labelled.peek() == Some(&row) && (!filter.is_active() || filter.context > 0) {
                lines.push(Line::Label(row));
            }
            lines.push(Line::Instruction(row));
        }
        lines
    }
}
