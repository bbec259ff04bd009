//! The few things most worth changing in a kernel, ranked by what is at stake.
//!
//! A diagnosis has two files of one name: a fact without words in `insight::diagnoses`, and its wording here.

mod bank_conflicts;
mod budget;
mod budget_overflow;
mod callee_registers;
mod calm;
mod cannot_launch;
mod contents;
mod costly_call;
mod fp64;
mod generic_access;
mod idle_units;
mod idle_values;
mod local_array;
mod loop_spills;
mod measured_spills;
mod movement;
mod occupancy;
mod pace;
mod parameter_copy;
mod phases;
mod recursion;
mod room;
mod serialized_wgmma;
mod spills;
#[cfg(test)]
mod tests;
mod throughput;
mod uncoalesced_access;

use super::{Explainer, Notes};
use crate::analysis::{Crew, Estimate, Relief, Unit};
use crate::insight::Wait;
use crate::insight::diagnoses::{Diagnosis, IdleValues, Kind, Limiter, MeasuredSpills, Pace, Stake, diagnose};
use crate::listing::Role;
use crate::listing::text::{self, span};
use std::cmp::Ordering;

/// A smaller share of the time is not worth a warning, nor a change to the code.
const WORTHWHILE: f64 = 0.01;
/// Below this, where the time goes comes first.
const MINOR: f64 = 0.05;
/// The same for local memory that every turn or every index goes through.
const MINOR_IF_LOCAL: f64 = 0.025;
/// The same for cheaper instructions and calls, whose gain the estimate is less sure of.
const MINOR_IF_DOUBTFUL: f64 = 0.1;
/// The same for better layouts, which the caches may make needless, and for more warps, which need a large grid.
const MINOR_IF_UNLIKELY: f64 = 0.2;
/// In percent of a block's.
const FEW_WARPS: u8 = 25;
/// The cells that a finding's number takes.
const INDENT: usize = 3;

#[derive(Debug)]
pub struct Finding {
    pub kind: Kind,
    pub stake: Stake,
    pub headline: String,
    pub evidence: String,
    pub remedy: Option<String>,
    pub row: Option<usize>,
}

impl Explainer<'_> {
    /// `row` is where live values are looked at; the rest concerns the whole kernel.
    pub fn findings(&self, row: usize) -> Vec<Finding> {
        let Self { analysis, insight, launch, .. } = *self;
        let mut found = Vec::from_iter(diagnose(analysis, launch).iter().map(|diagnosis| self.word(diagnosis)));
        found.extend(MeasuredSpills::find(analysis, insight).and_then(|fact| self.word_measured_spills(&fact)));
        found.extend(IdleValues::find(analysis, insight, launch, row).iter().map(|fact| self.word_idle_values(fact)));
        found.extend(self.doubtful_spills());
        found.sort_by(|one, other| other.stake.partial_cmp(&one.stake).unwrap_or(Ordering::Equal));
        let has_spills =
            |it: &&mut Finding| matches!((it.kind, it.stake), (Kind::LoopSpills | Kind::Spills, Stake::Time(_)));
        if let Some(costliest) = found.iter_mut().find(has_spills) {
            self.add_cause_of_spills(costliest);
        }
        let pace = Pace::of(analysis, launch);
        let is_slight = |finding: &Finding| {
            !self.spills_much(finding) && matches!(finding.stake, Stake::Time(share) if share < MINOR_IF_DOUBTFUL)
        };
        // One that would save little passes over neither another that would save more, nor waits, which are underrated.
        let waits = matches!(pace.chief.limiter, Limiter::Wait(_));
        let is_a_link = matches!(pace.chief.limiter, Limiter::Wait(Wait::OtherBlocks | Wait::LinkInAChain));
        let is_hidden = |finding: &Finding| is_a_link && finding.kind == Kind::BankConflicts;
        let leads = |at: usize| ((at == 0 && !waits) || !is_slight(&found[at])) && !is_hidden(&found[at]);
        let first = found.iter().position(|finding| !self.is_minor(finding)).filter(|&at| leads(at));
        let leader = match first {
            Some(first) => self.with_the_rest(found.remove(first), &pace),
            None if found.is_empty() => self.calm(&pace),
            // Programs take `calm` to mean that there is nothing else.
            None => self.with_the_next(Finding { kind: Kind::Pace, ..self.calm(&pace) }, &found[0]),
        };
        found.insert(0, leader);
        found
    }

    /// Its counts of turns are a guess, so a fault that comes close may matter more.
    fn with_the_next(&self, mut pace: Finding, next: &Finding) -> Finding {
        if self.time_at_stake(next).is_some_and(|share| share >= MINOR_IF_UNLIKELY) {
            pace.evidence += &format!(" The next finding may matter as much. {}", next.headline);
        }
        pace
    }

    /// A fault that leaves most of the time unexplained says where that goes.
    fn with_the_rest(&self, mut finding: Finding, pace: &Pace<'_>) -> Finding {
        let is_modest = self.time_at_stake(&finding).is_some_and(|share| share < MINOR_IF_UNLIKELY);
        if is_modest && !self.spills_much(&finding) {
            finding.evidence += &format!(" Most of the time is elsewhere. {}", self.calm(pace).headline);
        }
        finding
    }

    /// It matters too little to pass for the kernel's story. A plain fault in the source needs the least.
    fn is_minor(&self, finding: &Finding) -> bool {
        let is_for_few = |row: usize| {
            let is_seldom = self.analysis.threads().pattern(row).is_some_and(|it| it.presence <= FEW_WARPS);
            (is_seldom || self.analysis.crew(row) != Crew::Many) && self.analysis.rows[row].innermost_loop.is_none()
        };
        // The estimate's bound is that of a loop, and its weights are then no guess.
        let loops = self.analysis.leading_loops();
        let is_beside_counted_loops = !loops.is_empty()
            && loops.iter().all(|&id| self.analysis.is_counted(id))
            && finding.row.is_some_and(|row| self.analysis.rows[row].innermost_loop.is_none());
        let least = match finding.kind {
            _ if self.spills_much(finding) => return false,
            Kind::Fp64 | Kind::UncoalescedAccess if finding.row.is_some_and(is_for_few) => return true,
            Kind::Fp64 => WORTHWHILE,
            Kind::LocalArray if finding.remedy.is_none() => MINOR,
            Kind::LoopSpills | Kind::LocalArray | Kind::ParameterCopy => MINOR_IF_LOCAL,
            Kind::UncoalescedAccess if finding.remedy.is_none() => return true,
            Kind::UncoalescedAccess if !self.is_bound_by(Unit::Memory) && !is_beside_counted_loops => return true,
            Kind::BankConflicts if !self.is_bound_by(Unit::Shared) => return true,
            Kind::Occupancy | Kind::UncoalescedAccess | Kind::BankConflicts if self.small_grid().is_some() => {
                return true;
            }
            // They may be fetched early so as to arrive during the wait.
            Kind::IdleValues if self.analysis.wait_for_other_blocks(0..self.analysis.rows.len()).is_some() => {
                return true;
            }
            Kind::UncoalescedAccess | Kind::Occupancy | Kind::BankConflicts => MINOR_IF_UNLIKELY,
            Kind::GenericAccess => MINOR_IF_DOUBTFUL,
            Kind::CostlyCall if self.analysis.spill_rows().next().is_none() => MINOR_IF_UNLIKELY,
            _ => MINOR,
        };
        match self.time_at_stake(finding) {
            Some(share) => share < least,
            None => finding.kind == Kind::Budget && finding.stake == Stake::Nothing && self.has_estimate(),
        }
    }

    fn word(&self, diagnosis: &Diagnosis) -> Finding {
        match diagnosis {
            Diagnosis::CannotLaunch(fact) => self.word_cannot_launch(fact),
            Diagnosis::BudgetOverflow(fact) => self.word_budget_overflow(fact),
            Diagnosis::SerializedWgmma(fact) => self.word_serialized_wgmma(fact),
            Diagnosis::LoopSpills(fact) => self.word_loop_spills(fact),
            Diagnosis::Spills(fact) => self.word_straight_spills(fact),
            Diagnosis::ParameterCopy(fact) => self.word_parameter_copy(fact),
            Diagnosis::LocalArray(fact) => self.word_local_array(fact),
            Diagnosis::Recursion(fact) => self.word_recursion(fact),
            Diagnosis::GenericAccess(fact) => self.word_generic_access(fact),
            Diagnosis::UncoalescedAccess(fact) => self.word_uncoalesced_access(fact),
            Diagnosis::BankConflicts(fact) => self.word_bank_conflicts(fact),
            Diagnosis::Fp64(fact) => self.word_fp64(fact),
            Diagnosis::CostlyCall(fact) => self.word_costly_call(fact),
            Diagnosis::CalleeRegisters(fact) => self.word_callee_registers(fact),
            Diagnosis::Occupancy(fact) => self.word_occupancy_step(fact),
            Diagnosis::Budget(fact) => self.word_role_budgets(fact),
        }
    }

    /// What it would save to be rid of these rows, which are in order.
    fn stake_of(&self, rows: &[usize]) -> Stake {
        Stake::Time(self.analysis.saving(self.launch, Relief { rows, ..Relief::default() }))
    }

    /// The same if these accesses had their lanes' addresses in a row.
    fn stake_of_straightening(&self, rows: &[usize], uses_all: bool) -> Stake {
        Stake::Time(self.analysis.saving(self.launch, Relief { straightened: rows, uses_all, ..Relief::default() }))
    }

    fn spills_much(&self, finding: &Finding) -> bool {
        matches!(finding.kind, Kind::LoopSpills | Kind::Spills) && self.spilling_part().is_some()
    }

    /// Or may be, for want of an estimate.
    fn is_bound_by(&self, unit: Unit) -> bool {
        Estimate::of(self.analysis, self.launch).is_none_or(|it| it.bound == unit || it.bound == Unit::Latency)
    }

    fn has_estimate(&self) -> bool {
        Estimate::of(self.analysis, self.launch).is_some()
    }

    /// The share of the estimated time that a fix would save, where there is an estimate.
    pub fn time_at_stake(&self, finding: &Finding) -> Option<f64> {
        match finding.stake {
            Stake::Time(share) if self.has_estimate() => Some(share.max(0.0)),
            _ => None,
        }
    }

    pub(super) fn tell_findings(&self, notes: &mut Notes, row: usize) {
        let findings = self.findings(row);
        let may_quote_names = findings.iter().any(|finding| finding.kind != Kind::Calm);
        for (number, finding) in (1..).zip(findings) {
            let role = if finding.stake >= Stake::Time(WORTHWHILE) { Role::Warning } else { Role::Strong };
            for (at, line) in text::wrap(&finding.headline, role, notes.width - INDENT).into_iter().enumerate() {
                let is_first = at == 0;
                let label = if is_first { format!("{number}.") } else { String::new() };
                let mut spans = vec![span(format!("{label:INDENT$}"), Role::Faint)];
                spans.extend(line);
                notes.entry(spans, finding.row.filter(|_| is_first), Vec::new());
            }
            let stake = match self.time_at_stake(&finding) {
                Some(share) if share < WORTHWHILE => "Under 1% of the estimated time is at stake. ".to_owned(),
                Some(share) => format!("About {:.0}% of the estimated time is at stake. ", 100.0 * share),
                None => String::new(),
            };
            notes.say(INDENT, &format!("{stake}{}", finding.evidence), Role::Plain);
            if let Some(remedy) = finding.remedy {
                notes.say(INDENT, &format!("Try: {remedy}."), Role::Good);
            }
        }
        if may_quote_names && self.insight.has_inferred_names() {
            notes.say(0, "Names are inferred from the source.", Role::Faint);
        }
    }
}
