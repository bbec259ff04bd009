//! The source lines and owners that a failure names.

use crate::analysis::Analysis;
use crate::explain::OwnerName;
use crate::insight::{Insight, Owner, SourceLine};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most source lines that a failure names, and the most owners.
const MOST: usize = 3;

#[derive(Debug, Serialize)]
pub struct Blame {
    pub file: String,
    pub line: u32,
    /// `sgemm.cu:12 (64 registers)`
    #[serde(skip)]
    pub words: String,
}

impl Blame {
    pub fn at(line: SourceLine) -> Self {
        Self { file: line.file.to_string(), line: line.line, words: line.to_string() }
    }
}

#[derive(Debug, Serialize)]
pub struct Culprit {
    #[serde(flatten)]
    pub owner: OwnerName,
    /// Registers at the peak, or bytes of spills.
    pub amount: u32,
    /// `acc (604 B)`
    #[serde(skip)]
    pub words: String,
}

pub fn largest_owners(analysis: &Analysis, insight: &Insight) -> Vec<Culprit> {
    let shares = analysis.peaks.first().map(|peak| insight.live_shares(analysis, peak.row)).unwrap_or_default();
    culprits(shares.iter().map(|share| (share.owner, share.items.len() as u32)), "live")
}

pub fn spilled(analysis: &Analysis, insight: &Insight) -> Vec<Culprit> {
    let shares = insight.story_shares(analysis, insight.stories.iter().filter(|story| story.is_spill()));
    culprits(shares.iter().map(|share| (share.owner, share.bytes())), "B")
}

/// Those of the largest that have a name. A small one does not move up in place of one that has none.
fn culprits<'a>(shares: impl Iterator<Item = (Option<&'a Owner>, u32)>, unit: &str) -> Vec<Culprit> {
    let mut ranked = Vec::from_iter(shares);
    ranked.sort_by_key(|&(_, amount)| Reverse(amount));
    let name = |(owner, amount): (Option<&Owner>, u32)| {
        let owner = OwnerName::of(owner?);
        Some(Culprit { words: format!("{} ({amount} {unit})", owner.description.as_ref()?), owner, amount })
    };
    ranked.into_iter().take(MOST).filter_map(name).collect()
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

/// The lines that store and load the most on the stack.
pub fn stack_users(analysis: &Analysis, insight: &Insight) -> Vec<Blame> {
    let others = analysis.rows.iter().enumerate().filter_map(|(at, row)| {
        let access = row.memory.filter(|access| !access.is_spill())?;
        Some((SourceLine::of(analysis, at)?, access.bytes.into()))
    });
    largest(others.chain(insight.spills_by_origin(analysis)), "B moved")
}

fn largest(shares: impl Iterator<Item = (SourceLine, u32)>, unit: &str) -> Vec<Blame> {
    let mut totals: BTreeMap<SourceLine, u32> = BTreeMap::new();
    for (line, share) in shares {
        *totals.entry(line).or_default() += share;
    }
    let mut ranked = Vec::from_iter(totals);
    ranked.sort_by_key(|&(_, total)| Reverse(total));
    let name =
        |(line, total): (SourceLine, u32)| Blame { words: format!("{line} ({total} {unit})"), ..Blame::at(line) };
    ranked.into_iter().take(MOST).map(name).collect()
}
