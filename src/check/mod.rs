//! Budgets for CI: what a kernel may use, and whether it has got worse than a saved report.

mod baseline;
mod blame;
mod budgets;

pub use baseline::{Baseline, Earlier};
pub use budgets::{Budget, Budgets};

use crate::analysis::{Analysis, Figure, Figures, Launch, Multiprocessor, Occupancy, Traffic};
use crate::insight::Insight;
use blame::Blame;
use serde::Serialize;
use std::cell::OnceCell;

/// What a kernel can fail. The names are those in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    MaxRegisters,
    MaxSpillBytes,
    MinOccupancy,
    BaselineSpills,
    BaselineOccupancy,
}

impl Gate {
    pub const fn is_from_baseline(self) -> bool {
        matches!(self, Self::BaselineSpills | Self::BaselineOccupancy)
    }
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub budget: Gate,
    pub limit: f64,
    pub actual: f64,
    pub message: String,
    /// Those that hold the most registers, or made the most spills.
    pub lines: Vec<Blame>,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub failures: Vec<Failure>,
    /// Budgets that the input cannot decide, each with what to do. These never count as a pass.
    pub undecided: Vec<String>,
    /// It is within a limit on spills only if its other local accesses are what they seem.
    pub rests_on_inference: bool,
}

/// Where a limit on spill bytes comes from.
#[derive(Clone, Copy)]
enum SpillLimit {
    Budget(u32),
    Baseline(u32),
    /// A kernel that the baseline lacks may not spill.
    NewKernel,
}

struct Judge<'a> {
    analysis: &'a Analysis,
    launch: Launch,
    figures: Figures,
    insight: OnceCell<Insight>,
    judgement: Judgement,
}

/// `earlier` is `Some(None)` for a kernel that the baseline does not have.
pub fn judge(analysis: &Analysis, budget: Budget, launch: Launch, earlier: Option<Option<&Earlier>>) -> Judgement {
    let launch = budget.launch(launch);
    let figures = Figures::of(analysis, launch);
    let mut judge = Judge { analysis, launch, figures, insight: OnceCell::new(), judgement: Judgement::default() };
    judge.completeness();
    judge.against_budget(budget);
    match earlier {
        Some(Some(earlier)) => judge.against_baseline(earlier),
        Some(None) => judge.spills(figures.spills.unmarked().total(), SpillLimit::NewKernel),
        None => {}
    }
    judge.judgement
}

impl Judge<'_> {
    fn completeness(&mut self) {
        let code = &self.analysis.kernel.code;
        if code.is_partial() {
            let caveats = Vec::from_iter(code.caveats.iter().map(ToString::to_string)).join("; ");
            let reason = format!("it cannot be checked in full: {caveats}. Check the cubin, or its whole listing");
            self.judgement.undecided.push(reason);
        }
    }

    fn against_budget(&mut self, budget: Budget) {
        if let Some(limit) = budget.max_registers {
            self.registers(limit);
        }
        if let Some(limit) = budget.max_spill_bytes {
            self.spills(self.figures.spills.unmarked().local, SpillLimit::Budget(limit));
        }
        if let Some(limit) = budget.min_occupancy.filter(|_| self.has_occupancy()) {
            self.occupancy(limit);
        }
    }

    fn against_baseline(&mut self, earlier: &Earlier) {
        let then = earlier.spills();
        let now = self.figures.spills.unmarked();
        // Moving spills from local to shared memory is progress, and the reverse is not.
        self.spills(now.local, SpillLimit::Baseline(then.local.bytes()));
        if now.local.bytes() <= then.local.bytes() {
            self.spills(now.total(), SpillLimit::Baseline(then.total().bytes()));
        }
        if self.has_occupancy() {
            self.lost_occupancy(earlier);
        }
    }

    /// A device function has none.
    fn has_occupancy(&self) -> bool {
        self.analysis.kernel.info.is_entry != Some(false)
    }

    fn fail(&mut self, budget: Gate, limit: f64, actual: f64, message: String) {
        let insight = self.insight.get_or_init(|| Insight::of(self.analysis));
        let lines = match budget {
            Gate::MaxSpillBytes | Gate::BaselineSpills => blame::spillers(self.analysis, insight),
            Gate::MaxRegisters | Gate::MinOccupancy | Gate::BaselineOccupancy => blame::holders(self.analysis, insight),
        };
        self.judgement.failures.push(Failure { budget, limit, actual, message, lines });
    }

    fn cannot_tell(&mut self, what: &str) {
        let info = &self.analysis.kernel.info;
        let why = if info.awaits_link {
            "it is not linked yet, and its callees count. Check the linked library or executable"
        } else if info.registers.is_none() {
            "this listing does not give the register count. Check the cubin or object instead"
        } else if info.arch.and_then(Multiprocessor::of).is_none() {
            "the limits of its architecture are not known. Use other budgets"
        } else if info.shared_bytes.is_none() {
            "this listing does not give the shared memory size. Check the cubin or object instead"
        } else {
            "its block size is unknown. Give --block-size, or block_size in the budgets file"
        };
        self.judgement.undecided.push(format!("{what} cannot be checked: {why}"));
    }

    fn registers(&mut self, limit: u32) {
        let Some(figure) = self.figures.registers else { return self.cannot_tell("registers") };
        let actual = figure.unmarked();
        if actual > limit {
            let message = format!("{actual} registers, over the budget of {limit}");
            self.fail(Gate::MaxRegisters, limit.into(), actual.into(), message);
        } else if !figure.is_exact() {
            self.cannot_tell("registers");
        }
    }

    fn spills(&mut self, traffic: Traffic, limit: SpillLimit) {
        let (gate, limit, relation) = match limit {
            SpillLimit::Budget(bytes) => (Gate::MaxSpillBytes, bytes, "over the budget of"),
            SpillLimit::Baseline(bytes) => (Gate::BaselineSpills, bytes, "up from the baseline's"),
            SpillLimit::NewKernel => (Gate::BaselineSpills, 0, "in a kernel that the baseline lacks, and so allows"),
        };
        let is_exact = self.figures.spills.is_exact();
        let actual = traffic.bytes();
        if actual > limit {
            let Traffic { store_bytes, load_bytes } = traffic;
            let inferred = if is_exact { "" } else { ", inferred" };
            let message = format!(
                "{actual} spill bytes ({store_bytes} stored, {load_bytes} loaded{inferred}), {relation} {limit}"
            );
            self.fail(gate, limit.into(), actual.into(), message);
        } else if !is_exact && self.has_other_local_accesses() {
            self.judgement.rests_on_inference = true;
        }
    }

    fn has_other_local_accesses(&self) -> bool {
        self.analysis.rows.iter().filter_map(|row| row.memory).any(|access| !access.is_spill())
    }

    fn occupancy(&mut self, limit: f64) {
        let Some(figure) = self.figures.occupancy else { return self.cannot_tell("occupancy") };
        let now = figure.unmarked();
        if now.percent() < limit {
            let message = format!("{:.1}% occupancy ({}), under the budget of {limit}%", now.percent(), causes(now));
            self.fail(Gate::MinOccupancy, limit, now.percent(), message);
        } else if !figure.is_exact() {
            self.cannot_tell("occupancy");
        }
    }

    fn lost_occupancy(&mut self, earlier: &Earlier) {
        let Some(then) = earlier.occupancy else { return self.lost_warps_to_registers(earlier) };
        let block_size = self.launch.block_size.or(self.analysis.kernel.info.block_size).unwrap_or(then.block_size);
        let launch = Launch { block_size: Some(block_size), ..self.launch };
        let Some(figure) = Figures::of(self.analysis, launch).occupancy else {
            return self.lost_warps_to_registers(earlier);
        };
        let now = figure.unmarked();
        let was_upper_bound = then.exact == Some(false);
        if now.warps_per_sm < then.warps() {
            self.fail_on_warps(then.warps(), now.warps_per_sm, &causes(now));
        } else if !figure.is_exact() && !was_upper_bound {
            self.cannot_tell("occupancy");
        }
    }

    /// Without a block size on both sides, this compares the warps that registers alone allow.
    fn lost_warps_to_registers(&mut self, earlier: &Earlier) {
        let Some(then) = earlier.registers else { return };
        let now = self.figures.registers.map(Figure::unmarked);
        let multiprocessor = self.analysis.kernel.info.arch.and_then(Multiprocessor::of);
        let (Some(now), Some(multiprocessor)) = (now, multiprocessor) else { return self.cannot_tell("occupancy") };
        let warps = |registers: u32| multiprocessor.warps_by_registers(registers).min(multiprocessor.warps);
        if warps(now) < warps(then) {
            let cause = format!("as far as registers go, which rose from {then} to {now}");
            self.fail_on_warps(warps(then), warps(now), &cause);
        }
    }

    fn fail_on_warps(&mut self, then: u32, now: u32, cause: &str) {
        let message = format!("{now} warps per SM ({cause}), down from the baseline's {then}");
        self.fail(Gate::BaselineOccupancy, then.into(), now.into(), message);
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
