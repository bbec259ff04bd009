//! What a profile says: whether the pressure and the spills cost time.

use super::{Explainer, Notes, counted};
use crate::insight::SourceLine;
use crate::insight::diagnoses::MeasuredSpills;
use crate::listing::Role;
use crate::listing::measured::percent;
use crate::listing::text::span;
use crate::sass::{Measure, Profile, stall_meaning};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A stall reason with a lower percentage of the samples is left out.
const NEGLIGIBLE: f64 = 1.0;
const STALLS_SHOWN: usize = 4;

/// `1,400,204`
pub(super) fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// The commonest reasons, each with its percentage of the samples in `part`.
fn main_stalls<'a>(profile: &'a Profile, part: &Measure) -> impl Iterator<Item = (&'a str, f64)> {
    let stalls = profile.stalls(part);
    let all: f64 = stalls.iter().map(|&(_, samples)| samples as f64).sum();
    stalls.into_iter().take(STALLS_SHOWN).map(move |(reason, samples)| (reason, 100.0 * samples as f64 / all))
}

/// `short_sb 60%, long_sb 19%`
pub(super) fn stall_mix(profile: &Profile, part: &Measure) -> Option<String> {
    let notable = main_stalls(profile, part).filter(|&(_, share)| share >= NEGLIGIBLE);
    let parts = Vec::from_iter(notable.map(|(reason, share)| format!("{reason} {share:.0}%")));
    (!parts.is_empty()).then(|| parts.join(", "))
}

impl Explainer<'_> {
    fn profile(&self) -> Option<&Profile> {
        self.analysis.kernel.code.profile.as_deref()
    }

    /// `16.8% of executed instructions and 20.1% of stall samples`
    pub(super) fn shares(&self, part: &Measure) -> Option<String> {
        let [samples, executed] = self.profile()?.shares(part);
        let parts = [(executed, "executed instructions"), (samples, "stall samples")];
        let parts = parts.into_iter().filter_map(|(share, what)| Some(format!("{} of {what}", percent(share?))));
        Some(Vec::from_iter(parts).join(" and ")).filter(|words| !words.is_empty())
    }

    /// Six cells wide.
    pub(super) fn sample_share(&self, rows: impl IntoIterator<Item = usize>) -> Option<String> {
        let profile = self.profile()?;
        Some(format!("{:>5} ", percent(profile.shares(&profile.sum(rows))[0]?)))
    }

    pub(super) fn tell_profile(&self, notes: &mut Notes) {
        let Some(profile) = self.profile() else {
            if self.analysis.kernel.code.has_stale_profile {
                return notes.say(
                    0,
                    "The profile is stale: this kernel has changed since. Record it again.",
                    Role::Warning,
                );
            }
            let advice = "No profile of this kernel. Record one with `ncu --section SourceCounters -o NAME PROGRAM`, and pass --profile NAME.ncu-rep.";
            return notes.say(0, advice, Role::Faint);
        };
        let totals = [(profile.total.samples, "samples"), (profile.total.executed, "instructions executed")];
        let totals = totals.into_iter().filter_map(|(total, what)| Some(format!("{} {what}", grouped(total?))));
        notes.say(
            0,
            &format!("{}, in {}.", Vec::from_iter(totals).join(" and "), counted(profile.launches, "launch")),
            Role::Plain,
        );
        let spills = MeasuredSpills::find(self.analysis, self.insight);
        if let Some(finding) = spills.and_then(|fact| self.word_measured_spills(&fact)) {
            notes.say(0, &finding.headline, Role::Spill);
        }
        for (reason, share) in main_stalls(profile, &profile.total) {
            let spans = vec![
                span(format!("{:>6}  ", percent(share)), Role::Strong),
                span(format!("{reason:13} "), Role::Plain),
                span(stall_meaning(reason).unwrap_or_default(), Role::Faint),
            ];
            notes.entry(spans, None, Vec::new());
        }

        let mut lines: BTreeMap<Result<SourceLine, usize>, Vec<usize>> = BTreeMap::new();
        for row in 0..self.analysis.rows.len() {
            let line_or_row = SourceLine::of(self.analysis, row).ok_or(row);
            lines.entry(line_or_row).or_default().push(row);
        }
        self.tell_ranked(
            notes,
            profile,
            "Costliest code",
            lines.into_values().map(|rows| (rows, String::new())).collect(),
        );
        let peaks = self
            .analysis
            .peaks
            .iter()
            .map(|peak| (Vec::from_iter(peak.row..=peak.last_row), format!("peak {}  ", peak.live)));
        self.tell_ranked(notes, profile, "Peaks by measured cost", peaks.collect());
    }

    /// Each set of rows with its remark, the most sampled first. An entry leads to its hottest row.
    fn tell_ranked(&self, notes: &mut Notes, profile: &Profile, title: &str, sets: Vec<(Vec<usize>, String)>) {
        let cost = |measure: &Measure| measure.samples.or(measure.executed).unwrap_or(0);
        let mut sets: Vec<_> =
            sets.into_iter().map(|(rows, remark)| (profile.sum(rows.iter().copied()), rows, remark)).collect();
        sets.retain(|(measure, ..)| cost(measure) > 0);
        sets.sort_by_key(|(measure, ..)| Reverse(cost(measure)));
        notes.gap();
        notes.say(0, &format!("{title} (samples, executed, and their stalls):"), Role::Plain);
        notes.list(sets.into_iter(), |notes, (measure, rows, remark)| {
            let Some(hottest) = rows.into_iter().min_by_key(|&row| Reverse(profile.at(row).map(cost))) else { return };
            let [samples, executed] = profile.shares(&measure).map(|share| share.map_or("?".to_owned(), percent));
            let spans = vec![
                span(format!("{samples:>6} "), Role::Strong),
                span(format!("{executed:>6}  "), Role::Faint),
                span(remark, Role::Plain),
                span(format!("{}  ", self.place(hottest)), Role::Source),
                span(self.code(hottest), Role::Plain),
            ];
            notes.entry(spans, Some(hottest), Vec::new());
            if let Some(mix) = stall_mix(profile, &measure) {
                notes.say(15, &mix, Role::Faint);
            }
        });
    }
}
