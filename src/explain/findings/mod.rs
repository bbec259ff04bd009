//! The few things most worth knowing about a kernel, ranked by likely cost.
//!
//! A diagnosis has two files of one name: a fact without words in `insight::diagnoses`, and its wording here.

mod accumulators;
mod budget;
mod costly_call;
mod idle_values;
mod local_array;
mod loop_spills;
mod measured_spills;
mod occupancy;
mod spills;

use super::{Explainer, Notes, series};
use crate::analysis::AccessKind;
use crate::insight::Owner;
use crate::insight::diagnoses::{
    Accumulators, CostlyCall, IdleValues, LocalArray, LoopSpills, MeasuredSpills, OccupancyStep, RoleBudgets,
    StraightSpills,
};
use crate::listing::Role;
use crate::listing::text::{self, span};

/// The most findings of one kind.
const PER_KIND: usize = 2;
/// The cells that a finding's number takes.
const INDENT: usize = 3;

/// The costliest first: work on every iteration, then registers that could be freed, then context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    MeasuredSpills,
    LoopSpills,
    IdleValues,
    CostlyCall,
    Spills,
    LocalArray,
    Budget,
    Occupancy,
    Accumulators,
    Calm,
}

impl Kind {
    const fn names_owners(self) -> bool {
        matches!(self, Self::LoopSpills | Self::IdleValues | Self::Spills | Self::Budget | Self::Accumulators)
    }

    /// Its name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::MeasuredSpills => "measured_spills",
            Self::LoopSpills => "loop_spills",
            Self::IdleValues => "idle_values",
            Self::CostlyCall => "costly_call",
            Self::Spills => "spills",
            Self::LocalArray => "local_array",
            Self::Budget => "budget",
            Self::Occupancy => "occupancy",
            Self::Accumulators => "accumulators",
            Self::Calm => "calm",
        }
    }
}

#[derive(Debug)]
pub struct Finding {
    pub kind: Kind,
    pub headline: String,
    pub evidence: String,
    pub remedy: Option<String>,
    pub row: Option<usize>,
}

impl Explainer<'_> {
    /// `row` is where live values are looked at; the rest concerns the whole kernel.
    pub fn findings(&self, row: usize) -> Vec<Finding> {
        let Self { analysis, insight, launch, .. } = *self;
        let mut found = Vec::new();
        found.extend(MeasuredSpills::find(analysis, insight).and_then(|fact| self.word_measured_spills(&fact)));
        for (rank, fact) in LoopSpills::find(analysis, insight).iter().take(PER_KIND).enumerate() {
            found.push(self.word_loop_spills(fact, rank == 0));
        }
        for fact in IdleValues::find(analysis, insight, row, PER_KIND) {
            found.push(self.word_idle_values(&fact));
        }
        for fact in CostlyCall::find(analysis, insight).iter().take(PER_KIND) {
            found.push(costly_call::word(fact));
        }
        found.extend(StraightSpills::find(analysis, insight).map(|fact| self.word_straight_spills(&fact)));
        found.extend(LocalArray::find(analysis, insight).map(|fact| self.word_local_array(&fact)));
        found.extend(RoleBudgets::find(analysis, insight).map(|fact| self.word_role_budgets(&fact)));
        found.extend(OccupancyStep::find(analysis, insight, launch).map(|fact| self.word_occupancy_step(&fact)));
        found.extend(self.spills_elsewhere());
        if found.is_empty() {
            found.push(self.calm());
        }
        // Accumulators are context, and no cost.
        found.extend(Accumulators::find(analysis, insight, row).map(|fact| self.word_accumulators(&fact)));
        found
    }

    /// Spills that no row of the kernel shows for certain.
    fn spills_elsewhere(&self) -> Option<Finding> {
        let callees = self
            .analysis
            .spilling_callees()
            .map(|(callee, spills)| format!("{} ({} B)", callee.short_name(), spills.total()));
        let callees = Vec::from_iter(callees);
        let doubtful_row = self
            .analysis
            .rows
            .iter()
            .position(|row| row.memory.is_some_and(|access| access.kind == AccessKind::Unsure));
        let (headline, evidence) = if !callees.is_empty() {
            (
                format!("Its callees spill: {}.", series(callees)),
                "Each is listed as a function of its own, with its spills.".to_owned(),
            )
        } else if doubtful_row.is_some() && self.analysis.spill_rows().next().is_none() {
            ("Some local memory traffic may be spills.".to_owned(), super::spill_doubt(self.analysis)?)
        } else {
            return None;
        };
        Some(Finding { kind: Kind::Spills, headline, evidence, remedy: None, row: doubtful_row })
    }

    fn calm(&self) -> Finding {
        let caveat = if self.analysis.kernel.info.awaits_link { ", but linking its callees may add some" } else { "" };
        Finding {
            kind: Kind::Calm,
            headline: format!("Register pressure shows no cost here{caveat}."),
            evidence: format!("{} {}", self.no_spills(), self.residency()),
            remedy: None,
            row: None,
        }
    }

    pub(super) fn tell_findings(&self, notes: &mut Notes, row: usize) {
        let findings = self.findings(row);
        let may_quote_names = findings.iter().any(|finding| finding.kind.names_owners());
        for (number, finding) in (1..).zip(findings) {
            let role = if finding.kind <= Kind::Spills { Role::Warning } else { Role::Strong };
            for (at, line) in text::wrap(&finding.headline, role, notes.width - INDENT).into_iter().enumerate() {
                let is_first = at == 0;
                let label = if is_first { format!("{number}.") } else { String::new() };
                let mut spans = vec![span(format!("{label:INDENT$}"), Role::Faint)];
                spans.extend(line);
                notes.entry(spans, finding.row.filter(|_| is_first), Vec::new());
            }
            notes.say(INDENT, &finding.evidence, Role::Plain);
            if let Some(remedy) = finding.remedy {
                notes.say(INDENT, &format!("Try: {remedy}."), Role::Good);
            }
        }
        let is_inferred_name = |owner: &Owner| owner.is_inferred() && !owner.names().is_empty();
        if may_quote_names && self.insight.owners.all.iter().any(is_inferred_name) {
            notes.say(0, "Names are inferred from the source.", Role::Faint);
        }
    }
}
