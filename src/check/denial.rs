//! `--deny`: findings that a kernel may not have, or may not gain.

use super::baseline::Earlier;
use super::blame::Blame;
use super::{Counterpart, Failure, Gate, Judge, View};
use crate::explain::{EVERYTHING, Explainer};
use crate::insight::SourceLine;
use crate::insight::diagnoses::{BlindSpot, Kind, kinds};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A report has no names and keeps no measurement by instruction, so it records neither.
const UNRECORDED: [Kind; 2] = [Kind::IdleValues, Kind::MeasuredSpills];

/// Reads a value of `--deny`.
pub fn deniable() -> impl TypedValueParser<Value = Kind> {
    let kinds = Kind::value_variants().iter().filter(|kind| !kind.is_summary());
    PossibleValuesParser::new(kinds.filter_map(Kind::to_possible_value)).try_map(|name| Kind::from_str(&name, false))
}

/// What a baseline says of one kind of finding in one kernel, the strictest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Allowance {
    NewKernel,
    NewFinding,
    /// The code changed, and the baseline does not say what it had.
    Unknown,
    /// The same code, which the baseline did not see it in. So it can have gained nothing unseen.
    Unseen,
    Stands,
}

impl Judge<'_> {
    pub(super) fn deny(&mut self, denied: &[Kind], counterpart: Option<&Counterpart<'_>>) {
        if denied.is_empty() {
            return;
        }
        let found = kinds(self.analysis, self.launch);
        for &kind in denied {
            let allowance = counterpart.map(|counterpart| self.allowance(kind, counterpart));
            if allowance == Some(Allowance::Stands) {
                continue;
            }
            let may_have_it = found.contains(&kind) || UNRECORDED.contains(&kind);
            let failures = if may_have_it { self.failures_of(kind, allowance) } else { Vec::new() };
            match allowance {
                Some(Allowance::Unseen) if failures.is_empty() => {}
                _ if failures.is_empty() => self.doubt_absence(kind),
                Some(Allowance::Unknown) => self.doubt_age(kind),
                _ => self.judgement.failures.extend(failures),
            }
        }
    }

    /// A guess can only make the check stricter.
    fn allowance(&self, kind: Kind, counterpart: &Counterpart<'_>) -> Allowance {
        match counterpart {
            Counterpart::Known(earlier) => self.allowance_of(kind, earlier),
            Counterpart::OneOf(earlier, _) if self.is_unchanged_from(earlier) => self.allowance_of(kind, earlier),
            Counterpart::OneOf(earlier, rivals) => {
                let allowances = rivals.iter().map(|rival| self.allowance_of(kind, rival));
                allowances.fold(self.allowance_of(kind, earlier), Allowance::min)
            }
            Counterpart::New { resembles, namesakes } => {
                let original = self.original_among(*resembles, namesakes);
                original.map_or(Allowance::NewKernel, |original| self.allowance_of(kind, original))
            }
        }
    }

    fn allowance_of(&self, kind: Kind, earlier: &Earlier) -> Allowance {
        let had_it = earlier.had(kind).filter(|_| !UNRECORDED.contains(&kind));
        match (had_it, self.has_the_code_of(earlier)) {
            (Some(true), _) | (None, true) => Allowance::Stands,
            (Some(false), true) => Allowance::Unseen,
            (Some(false), false) => Allowance::NewFinding,
            (None, false) => Allowance::Unknown,
        }
    }

    /// One for each finding, in the words of `explain`.
    fn failures_of(&self, kind: Kind, allowance: Option<Allowance>) -> Vec<Failure> {
        let analysis = self.analysis;
        let (Some(peak), View::Code(sources)) = (analysis.peaks.first(), self.view) else { return Vec::new() };
        let explainer = Explainer {
            analysis,
            insight: self.insight(sources),
            launch: self.launch,
            source: sources.line,
            width: 0,
            limit: EVERYTHING,
        };
        let age = match allowance {
            None => "",
            Some(Allowance::NewKernel) => ", in a kernel that the baseline lacks",
            Some(_) => ", new since the baseline",
        };
        let findings = explainer.findings(peak.row).into_iter().filter(|finding| finding.kind == kind);
        let failures = findings.map(|finding| Failure {
            kind: Some(kind),
            address: finding.row.map(|row| analysis.instruction(row).address),
            lines: Vec::from_iter(finding.row.and_then(|row| SourceLine::of(analysis, row)).map(Blame::at)),
            is_from_baseline: allowance.is_some(),
            ..self.failure(Gate::Deny, 0.0, 1.0, format!("{kind}{age}: {}", finding.headline))
        });
        failures.collect()
    }

    fn doubt_absence(&mut self, kind: Kind) {
        let what = kind.to_string();
        match BlindSpot::of(kind, self.analysis, self.launch) {
            None => {}
            Some(BlindSpot::Resources(bound)) => self.cannot_tell(&what, bound),
            Some(BlindSpot::Callees) => self.undecided(&what, &format!("its callees count, and {}", self.unseen_callees())),
            Some(BlindSpot::SpillTags) => self.undecided(
                &what,
                "some of its local traffic could be spills or variables. Check a cubin from CUDA 12.6 or later, whose tags tell",
            ),
            Some(BlindSpot::Profile) => self.undecided(&what, "it has no profile. Give one, or deny spills and loop_spills"),
        }
    }

    fn doubt_age(&mut self, kind: Kind) {
        let why = match UNRECORDED.contains(&kind) {
            true => {
                "no report records this kind. Read it with `sasscope explain`, and save the baseline again to accept it"
            }
            false => "the baseline has no finding_kinds. Save it again from the earlier build, with this sasscope",
        };
        self.undecided(&kind.to_string(), &format!("it has this finding and its code changed, but {why}"));
    }
}
