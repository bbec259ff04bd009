//! The source lines that a failure names.

use crate::analysis::Analysis;
use crate::insight::{Insight, SourceLine};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most source lines that a failure names.
const LINES: usize = 3;

#[derive(Debug, Serialize)]
pub struct Blame {
    pub file: String,
    pub line: u32,
    /// `sgemm.cu:12 (64 registers)`
    #[serde(skip)]
    pub words: String,
}

/// The lines that hold the most registers at the peak.
pub fn holders(analysis: &Analysis, insight: &Insight) -> Vec<Blame> {
    let Some(peak) = analysis.peaks.first() else { return Vec::new() };
    let values = insight.groups(analysis, peak.row).into_iter().filter(|group| !group.is_stack_pointer());
    largest(values.filter_map(|group| Some((group.line?, group.registers.len()))), "live at the peak")
}

/// The lines that made the most spills.
pub fn spillers(analysis: &Analysis, insight: &Insight) -> Vec<Blame> {
    largest(insight.spills_by_origin(analysis), "B")
}

fn largest(shares: impl Iterator<Item = (SourceLine, u32)>, unit: &str) -> Vec<Blame> {
    let mut totals: BTreeMap<SourceLine, u32> = BTreeMap::new();
    for (line, share) in shares {
        *totals.entry(line).or_default() += share;
    }
    let mut ranked = Vec::from_iter(totals);
    ranked.sort_by_key(|&(_, total)| Reverse(total));
    let name = |(line, total): (SourceLine, u32)| Blame {
        file: line.file.to_string(),
        line: line.line,
        words: format!("{line} ({total} {unit})"),
    };
    ranked.into_iter().take(LINES).map(name).collect()
}
