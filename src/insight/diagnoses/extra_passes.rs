//! What bank conflicts and uncoalesced accesses have in common: passes that addresses in a row would not need.

use crate::analysis::{Analysis, Pattern, Visit};
use crate::insight::work::fallbacks;
use crate::sass::Class;

/// With a smaller share of all the passes through that memory, they are no finding.
const LEAST_SHARE: f64 = 0.25;

pub struct ExtraPasses {
    /// In order.
    pub rows: Vec<usize>,
    /// Those on the usual path, unless it has none.
    pub usual_rows: Vec<usize>,
    /// The one of those that adds the most.
    pub worst_row: usize,
    pub worst: Visit,
    /// Of all the passes through that memory.
    pub share: f64,
}

impl ExtraPasses {
    pub fn find(analysis: &Analysis, classes: &[Class], is_faulty: fn(&Pattern) -> bool) -> Option<Self> {
        let is_access = |&row: &usize| {
            let effects = &analysis.rows[row].effects;
            classes.contains(&effects.class) && effects.operation.accesses_memory() && analysis.does_work(row)
        };
        let mut all = 0.0;
        let mut faulty = Vec::new();
        for row in (0..analysis.rows.len()).filter(is_access) {
            let visit = analysis.threads().visits[row].filter(Visit::is_certain);
            all += analysis.runs_of(row) * f64::from(visit.map_or(1, |it| it.pattern.passes));
            faulty.extend(visit.filter(|it| is_faulty(&it.pattern)).map(|visit| (row, visit)));
        }
        let fallbacks = if faulty.is_empty() { Vec::new() } else { fallbacks(analysis) };
        faulty.retain(|&(row, _)| !analysis.loops_around(row).any(|id| fallbacks.contains(&id)));
        let extra = |&(row, Visit { pattern, .. }): &(usize, Visit)| {
            analysis.runs_of(row) * f64::from(pattern.passes.saturating_sub(pattern.least_passes))
        };
        let share = Some(faulty.iter().map(extra).sum::<f64>() / all).filter(|&share| share >= LEAST_SHARE)?;
        // The last tile often has a copy of the same accesses.
        let path = analysis.longest_path(None);
        let is_usual = |(row, _): &(usize, Visit)| path.binary_search(row).is_ok();
        let mut told = Vec::from_iter(faulty.iter().copied().filter(is_usual));
        if told.is_empty() {
            told.clone_from(&faulty);
        }
        let &(worst_row, worst) = told.iter().rev().max_by(|one, other| extra(one).total_cmp(&extra(other)))?;
        let usual_rows = told.into_iter().map(|(row, _)| row).collect();
        let rows = faulty.into_iter().map(|(row, _)| row).collect();
        Some(Self { rows, usual_rows, worst_row, worst, share })
    }
}
