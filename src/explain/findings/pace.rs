//! Where a kernel's time goes, for a first finding that is not about that.

use crate::analysis::{Estimate, LoopId};
use crate::explain::{Explainer, bound_words, series};
use crate::insight::SourceLine;
use crate::listing::text::count;
use std::collections::BTreeMap;

/// A line that runs a smaller share of the instructions does not stand out.
const LARGE_SHARE: f64 = 0.2;
/// Fewer atomics, fences or barriers than this are usual.
const MANY: usize = 16;

impl Explainer<'_> {
    /// `None` unless it is clear, and most of the kernel's work.
    pub(super) fn dominant_loop(&self) -> Option<LoopId> {
        self.analysis.main_loop().filter(|_| self.are_weights_clear() && self.is_mostly_in_loops())
    }

    fn are_weights_clear(&self) -> bool {
        self.analysis.main_loop().is_none_or(|id| self.analysis.clearly_leads(id))
    }

    pub(super) fn bound_and_work(&self) -> Vec<String> {
        let bound = Estimate::of(self.analysis, self.launch)
            .map(|it| format!("The kernel is likely {}.", bound_words(it.bound)));
        bound.into_iter().chain(self.work()).collect()
    }

    /// A sentence each for its main loop and for what it runs most.
    pub(super) fn work(&self) -> Vec<String> {
        let main = self.dominant_loop().map(|id| format!("Its main loop is at {}.", self.loop_place(id)));
        let busiest =
            self.are_weights_clear().then(|| self.busiest_line().or_else(|| self.commonest_opcodes())).flatten();
        main.into_iter().chain(busiest).collect()
    }

    /// The share of the instructions run that each key has, the largest first.
    fn shares_by<K: Ord>(&self, key: impl Fn(usize) -> Option<K>) -> Vec<(K, f64)> {
        let mut runs: BTreeMap<K, f64> = BTreeMap::new();
        let working = (0..self.analysis.rows.len()).filter(|&row| !self.analysis.rows[row].never_runs());
        for (row, key) in working.filter_map(|row| Some((row, key(row)?))) {
            *runs.entry(key).or_default() += self.analysis.runs_of(row);
        }
        let all = runs.values().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut shares = Vec::from_iter(runs.into_iter().map(|(key, runs)| (key, runs / all)));
        shares.sort_by(|one, other| other.1.total_cmp(&one.1));
        shares
    }

    fn busiest_line(&self) -> Option<String> {
        let (line, share) = self.shares_by(|row| SourceLine::of(self.analysis, row)).into_iter().next()?;
        (share >= LARGE_SHARE).then(|| format!("About {:.0}% of the instructions run come from {line}.", 100.0 * share))
    }

    fn commonest_opcodes(&self) -> Option<String> {
        let shares = self.shares_by(|row| Some(self.analysis.instruction(row).syntax().mnemonic));
        let most = shares.get(..3)?.iter().map(|(mnemonic, share)| format!("{mnemonic} ({:.0}%)", 100.0 * share));
        Some(format!("Its commonest instructions are likely {}.", series(most)))
    }

    pub(super) fn unestimated_costs(&self) -> Option<String> {
        let counted = |starts: &[&str], noun| {
            let is_one = |&row: &usize| starts.contains(&self.analysis.instruction(row).syntax().opcode);
            let number = (0..self.analysis.rows.len()).filter(is_one).count();
            (number >= MANY).then(|| count(number, noun))
        };
        let costs = [
            counted(&["ATOM", "ATOMG", "ATOMS", "RED", "REDG"], "atomic"),
            counted(&["MEMBAR"], "fence"),
            counted(&["BAR"], "barrier"),
        ];
        let costs = series(costs.into_iter().flatten());
        (!costs.is_empty()).then(|| format!("It has {costs}, whose contention the estimate cannot see."))
    }

    fn is_mostly_in_loops(&self) -> bool {
        let rows = 0..self.analysis.rows.len();
        let runs = |row| self.analysis.runs_of(row);
        let in_loops = rows.clone().filter(|&row| self.analysis.work_loops_around(row).next().is_some());
        2.0 * in_loops.map(runs).sum::<f64>() > rows.map(runs).sum()
    }
}
