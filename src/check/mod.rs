//! Budgets for CI: what a kernel may use, and whether it has got worse than a saved report.

mod baseline;
mod budgets;

pub use baseline::{Baseline, Earlier};
pub use budgets::{Budget, Budgets};

use crate::analysis::{Analysis, Launch, Multiprocessor, Occupancy};
use crate::insight::{Insight, SourceLine};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most source lines that a failure names.
const LINES: usize = 3;

#[derive(Debug, Serialize)]
pub struct Failure {
    /// `max_registers`, `max_spill_bytes`, `min_occupancy`, `baseline_spills` or `baseline_occupancy`.
    pub budget: &'static str,
    pub limit: f64,
    pub actual: f64,
    pub message: String,
    /// Those that hold the most registers, or made the most spills.
    pub lines: Vec<Blame>,
}

#[derive(Debug, Serialize)]
pub struct Blame {
    pub file: String,
    pub line: u32,
    /// `sgemm.cu:12 (64 registers)`
    #[serde(skip)]
    pub words: String,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub failures: Vec<Failure>,
    /// Budgets that the input cannot decide, each with what to do. These never count as a pass.
    pub undecided: Vec<String>,
    /// It is within a limit on spills only if its other local accesses are what they seem.
    pub rests_on_inference: bool,
}

struct Judge<'a> {
    analysis: &'a Analysis,
    insight: std::cell::OnceCell<Insight>,
    judgement: Judgement,
}

/// `earlier` is `Some(None)` for a kernel that the baseline does not have.
pub fn judge(analysis: &Analysis, budget: Budget, launch: Launch, earlier: Option<Option<&Earlier>>) -> Judgement {
    let launch = budget.launch(launch);
    let mut judge = Judge { analysis, insight: std::cell::OnceCell::new(), judgement: Judgement::default() };
    let code = &analysis.kernel.code;
    if code.is_partial() {
        let reason = format!(
            "it cannot be checked in full: {}. Check the cubin, or its whole listing",
            Vec::from_iter(code.caveats.iter().map(ToString::to_string)).join("; ")
        );
        judge.judgement.undecided.push(reason);
    }
    budget.max_registers.into_iter().for_each(|limit| judge.registers(limit));
    if let Some(limit) = budget.max_spill_bytes {
        judge.spills("max_spill_bytes", false, limit, "over the budget of");
    }
    let is_entry = analysis.kernel.info.is_entry != Some(false);
    budget.min_occupancy.filter(|_| is_entry).into_iter().for_each(|limit| judge.occupancy(limit, launch));
    match earlier {
        Some(Some(earlier)) => {
            let (local, shared) = earlier.spill_bytes();
            // Moving spills from local to shared memory is progress, and the reverse is not.
            _ = judge.spills("baseline_spills", false, local, "up from the baseline's")
                && judge.spills("baseline_spills", true, local.saturating_add(shared), "up from the baseline's");
            if is_entry {
                judge.lost_occupancy(earlier, launch);
            }
        }
        Some(None) => {
            _ = judge.spills("baseline_spills", true, 0, "in a kernel that the baseline lacks, and so allows")
        }
        None => {}
    }
    judge.judgement
}

impl Judge<'_> {
    fn fail(&mut self, budget: &'static str, (limit, actual): (f64, f64), message: String, lines: Vec<Blame>) {
        self.judgement.failures.push(Failure { budget, limit, actual, message, lines });
    }

    fn cannot_tell(&mut self, what: &str) {
        let info = &self.analysis.kernel.info;
        let why = match () {
            () if info.awaits_link => {
                "it is not linked yet, and its callees count. Check the linked library or executable"
            }
            () if info.registers.is_none() => {
                "this listing does not give the register count. Check the cubin or object instead"
            }
            () if info.arch.and_then(Multiprocessor::of).is_none() => {
                "the limits of its architecture are not known. Use other budgets"
            }
            () if info.shared_bytes.is_none() => {
                "this listing does not give the shared memory size. Check the cubin or object instead"
            }
            () => "its block size is unknown. Give --block-size, or block_size in the budgets file",
        };
        self.judgement.undecided.push(format!("{what} cannot be checked: {why}"));
    }

    fn registers(&mut self, limit: u32) {
        match self.analysis.kernel.info.registers {
            Some(actual) if actual > limit => {
                let message = format!("{actual} registers, over the budget of {limit}");
                self.fail("max_registers", (limit.into(), actual.into()), message, self.holders());
            }
            Some(_) if !self.analysis.kernel.info.awaits_link => {}
            _ => self.cannot_tell("registers"),
        }
    }

    /// Returns whether the kernel is within the limit.
    fn spills(&mut self, budget: &'static str, with_shared: bool, limit: u32, relation: &str) -> bool {
        let spills = self.analysis.spills;
        let shared = |bytes: u32| if with_shared { bytes } else { 0 };
        let (stores, loads) = (
            spills.unmarked().local.store_bytes + shared(spills.unmarked().shared.store_bytes),
            spills.unmarked().local.load_bytes + shared(spills.unmarked().shared.load_bytes),
        );
        let actual = stores + loads;
        if actual > limit {
            let inferred = if spills.is_exact() { "" } else { ", inferred" };
            let message =
                format!("{actual} spill bytes ({stores} stored, {loads} loaded{inferred}), {relation} {limit}");
            self.fail(budget, (limit.into(), actual.into()), message, self.spillers());
        }
        let has_other_local =
            || self.analysis.rows.iter().filter_map(|row| row.memory).any(|access| !access.is_spill());
        self.judgement.rests_on_inference |= actual <= limit && !spills.is_exact() && has_other_local();
        actual <= limit
    }

    fn occupancy(&mut self, limit: f64, launch: Launch) {
        match Occupancy::of(&self.analysis.kernel.info, launch) {
            Some(now) if now.percent() < limit => {
                let message =
                    format!("{:.1}% occupancy ({}), under the budget of {limit}%", now.percent(), causes(now));
                self.fail("min_occupancy", (limit, now.percent()), message, self.holders());
            }
            Some(now) if !now.is_upper_bound => {}
            _ => self.cannot_tell("occupancy"),
        }
    }

    /// Without a block size on both sides, this compares the warps that registers alone allow.
    fn lost_occupancy(&mut self, earlier: &Earlier, launch: Launch) {
        let info = &self.analysis.kernel.info;
        let block_size = launch.block_size.or(info.block_size).or(earlier.occupancy.map(|then| then.block_size));
        let by_launch = earlier.occupancy.zip(Occupancy::of(info, Launch { block_size, ..launch }));
        let (then, now, cause) = if let Some((then, now)) = by_launch {
            if now.is_upper_bound && then.exact != Some(false) && now.warps_per_sm >= then.warps() {
                return self.cannot_tell("occupancy");
            }
            (then.warps(), now.warps_per_sm, causes(now))
        } else if let (Some(then), Some(now), Some(multiprocessor)) =
            (earlier.registers, info.registers, info.arch.and_then(Multiprocessor::of))
        {
            let warps = |registers: u32| multiprocessor.warps_by_registers(registers).min(multiprocessor.warps);
            (warps(then), warps(now), format!("as far as registers go, which rose from {then} to {now}"))
        } else {
            return earlier.registers.into_iter().for_each(|_| self.cannot_tell("occupancy"));
        };
        if now < then {
            let message = format!("{now} warps per SM ({cause}), down from the baseline's {then}");
            self.fail("baseline_occupancy", (then.into(), now.into()), message, self.holders());
        }
    }

    fn insight(&self) -> &Insight {
        self.insight.get_or_init(|| Insight::of(self.analysis))
    }

    fn holders(&self) -> Vec<Blame> {
        let groups =
            self.analysis.peaks.first().map(|peak| self.insight().groups(self.analysis, peak.row)).unwrap_or_default();
        let values = groups.into_iter().filter(|group| !group.is_stack_pointer());
        blame(values.filter_map(|group| Some((group.line?, group.registers.len()))), "live at the peak")
    }

    fn spillers(&self) -> Vec<Blame> {
        blame(self.insight().spills_by_origin(self.analysis), "B")
    }
}

fn causes(occupancy: Occupancy) -> String {
    let limits: Vec<String> = occupancy.limited_by().iter().map(ToString::to_string).collect();
    format!(
        "{} x {} threads with {} registers, limited by {}",
        occupancy.blocks_per_sm,
        occupancy.block_size,
        occupancy.registers,
        limits.join(" and ")
    )
}

fn blame(shares: impl Iterator<Item = (SourceLine, u32)>, unit: &str) -> Vec<Blame> {
    let mut totals: BTreeMap<SourceLine, u32> = BTreeMap::new();
    shares.for_each(|(line, share)| *totals.entry(line).or_default() += share);
    let mut ranked = Vec::from_iter(totals);
    ranked.sort_by_key(|&(_, total)| Reverse(total));
    let name = |(line, total): (SourceLine, u32)| Blame {
        file: line.file.to_string(),
        line: line.line,
        words: format!("{line} ({total} {unit})"),
    };
    ranked.into_iter().take(LINES).map(name).collect()
}
