//! Budgets for CI: what a kernel may use, and whether it has got worse than a saved report.

mod baseline;
mod blame;
mod budgets;
mod counterparts;
mod denial;
mod regression;
mod shortcut;

pub use baseline::Baseline;
pub use budgets::{Budget, Budgets};
pub use counterparts::{Counterpart, Counterparts, Turnover, counterparts};
pub use denial::deniable;
pub use shortcut::{judge_by_headers, to_trace};

use crate::analysis::{Analysis, Certainty, Figure, Figures, Launch, Multiprocessor, Occupancy, Traffic, Unknown};
use crate::insight::diagnoses::Kind;
use crate::insight::{Insight, SourceLine};
use blame::{Blame, Culprit};
use serde::Serialize;
use std::cell::OnceCell;

/// What a kernel can fail. The names are those in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    MaxRegisters,
    MaxSpillBytes,
    MaxStackBytes,
    MinOccupancy,
    BaselineSpills,
    BaselineOccupancy,
    Deny,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub budget: Gate,
    pub limit: f64,
    pub actual: f64,
    pub message: String,
    /// Of a denied finding.
    pub kind: Option<Kind>,
    pub address: Option<u32>,
    /// Those that hold the most registers or made the most spills, or a finding's.
    pub lines: Vec<Blame>,
    /// The same by owner. Empty with no names.
    pub owners: Vec<Culprit>,
    #[serde(skip)]
    pub is_from_baseline: bool,
    #[serde(skip)]
    pub lacks_line_info: bool,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub failures: Vec<Failure>,
    /// Budgets that the input cannot decide, each with what to do. These never count as a pass.
    pub undecided: Vec<String>,
    /// It is within a limit on spills only if its other local accesses are what they seem.
    pub rests_on_inference: bool,
}

impl Judgement {
    pub fn is_pass(&self) -> bool {
        self.failures.is_empty() && self.undecided.is_empty()
    }
}

/// Where a limit on spill bytes comes from.
#[derive(Clone, Copy)]
enum SpillLimit {
    Budget(u32),
    Baseline {
        bytes: u32,
        certainty: Certainty,
        doubtful_bytes: u32,
        /// So a figure that leaves them out too can be held against it.
        leaves_out_callees: bool,
    },
    /// A kernel that the baseline lacks may not spill.
    NewKernel,
}

/// What reads a kernel's sources. It is slow, so it is called only to say who is behind a failure, or to find idle values.
#[derive(Clone, Copy)]
pub struct SourceReader<'a> {
    pub study: &'a dyn Fn() -> Insight,
    pub line: &'a dyn Fn(&SourceLine) -> Option<String>,
}

/// How much of a kernel the judge has.
#[derive(Clone, Copy)]
enum View<'a> {
    /// The analysis is that of a [`crate::load::Sketch`].
    Headers {
        has_line_info: bool,
    },
    Code(SourceReader<'a>),
}

struct Judge<'a> {
    analysis: &'a Analysis,
    launch: Launch,
    figures: Figures,
    view: View<'a>,
    insight: OnceCell<Insight>,
    judgement: Judgement,
}

pub fn judge(
    analysis: &Analysis,
    sources: SourceReader<'_>,
    budget: Budget,
    denied: &[Kind],
    launch: Launch,
    earlier: Option<&Counterpart<'_>>,
) -> Judgement {
    let mut judge = Judge::new(analysis, View::Code(sources), budget.launch(launch));
    judge.completeness();
    judge.against_budget(budget);
    if let Some(counterpart) = earlier {
        judge.against_baseline(counterpart);
    }
    judge.deny(denied, earlier);
    judge.conclude()
}

impl<'a> Judge<'a> {
    fn new(analysis: &'a Analysis, view: View<'a>, launch: Launch) -> Self {
        let figures = Figures::untimed(analysis, launch);
        Self { analysis, launch, figures, view, insight: OnceCell::new(), judgement: Judgement::default() }
    }

    fn conclude(mut self) -> Judgement {
        self.judgement.undecided.dedup();
        self.judgement
    }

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
        if let Some(limit) = budget.max_stack_bytes {
            self.stack(limit);
        }
        if let Some(limit) = budget.min_occupancy.filter(|_| self.has_occupancy()) {
            self.occupancy(limit);
        }
    }

    /// A device function has none.
    fn has_occupancy(&self) -> bool {
        self.analysis.kernel.info.is_entry != Some(false)
    }

    fn insight(&self, sources: SourceReader<'_>) -> &Insight {
        self.insight.get_or_init(sources.study)
    }

    fn fail(&mut self, budget: Gate, limit: f64, actual: f64, message: String) {
        let failure = self.failure(budget, limit, actual, message);
        self.judgement.failures.push(failure);
    }

    fn culprits(&self, budget: Gate, insight: &Insight) -> (Vec<Blame>, Vec<Culprit>) {
        let analysis = self.analysis;
        match budget {
            Gate::MaxSpillBytes | Gate::BaselineSpills => {
                (blame::spillers(analysis, insight), blame::spilled(analysis, insight))
            }
            Gate::MaxRegisters | Gate::MinOccupancy | Gate::BaselineOccupancy => {
                (blame::holders(analysis, insight), blame::largest_owners(analysis, insight))
            }
            Gate::MaxStackBytes => (blame::stack_users(analysis, insight), Vec::new()),
            Gate::Deny => (Vec::new(), Vec::new()),
        }
    }

    fn failure(&self, budget: Gate, limit: f64, actual: f64, message: String) -> Failure {
        let ((lines, owners), has_line_info) = match self.view {
            View::Headers { has_line_info } => (Default::default(), has_line_info),
            View::Code(sources) => {
                (self.culprits(budget, self.insight(sources)), !self.analysis.kernel.code.lines.is_empty())
            }
        };
        Failure {
            budget,
            limit,
            actual,
            message,
            kind: None,
            address: None,
            lines,
            owners,
            is_from_baseline: matches!(budget, Gate::BaselineSpills | Gate::BaselineOccupancy),
            lacks_line_info: !has_line_info,
        }
    }

    fn undecided(&mut self, what: &str, why: &str) {
        self.judgement.undecided.push(format!("{what} cannot be checked: {why}"));
    }

    /// `bound` is the occupancy, if it is known to be no higher.
    fn cannot_tell(&mut self, what: &str, bound: Option<Occupancy>) {
        if let Some(bound) = bound.filter(|bound| bound.unknown == Some(Unknown::DynamicShared)) {
            let holds =
                bound.holds_up_to().map(|bytes| format!(", and {:.1}% holds only up to {bytes} B", bound.percent()));
            let remedy = "Give --dynamic-shared, or dynamic_shared in the budgets file";
            return self
                .undecided(what, &format!("it uses dynamic shared memory{}. {remedy}", holds.unwrap_or_default()));
        }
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
        self.undecided(what, why);
    }

    fn registers(&mut self, limit: u32) {
        let Some(figure) = self.figures.registers else { return self.cannot_tell("registers", None) };
        let actual = figure.unmarked();
        if actual > limit {
            let message = format!("{figure} registers, over the budget of {limit}");
            self.fail(Gate::MaxRegisters, limit.into(), actual.into(), message);
        } else if !figure.is_exact() {
            self.cannot_tell("registers", None);
        }
    }

    fn spills(&mut self, traffic: Traffic, source: SpillLimit) {
        let exact = |bytes| Figure::new(bytes, Certainty::Exact);
        let (gate, limit, relation) = match source {
            SpillLimit::Budget(bytes) => (Gate::MaxSpillBytes, exact(bytes), "over the budget of"),
            SpillLimit::Baseline { bytes, certainty, .. } => {
                (Gate::BaselineSpills, Figure::new(bytes, certainty), "up from the baseline's")
            }
            SpillLimit::NewKernel => {
                (Gate::BaselineSpills, exact(0), "in a kernel that the baseline lacks, and so allows")
            }
        };
        let (allowed_doubt, may_leave_out_callees) = match source {
            SpillLimit::Baseline { doubtful_bytes, leaves_out_callees, .. } => (doubtful_bytes, leaves_out_callees),
            SpillLimit::Budget(_) | SpillLimit::NewKernel => (0, false),
        };
        let actual = self.figures.spills.map(|_| traffic.bytes());
        let doubtful = self.figures.doubtful_bytes;
        if actual.unmarked() > limit.unmarked() {
            let Traffic { store_bytes, load_bytes } = traffic;
            let inferred = if self.analysis.has_exact_accesses { "" } else { ", inferred" };
            let message = format!(
                "{actual} spill bytes ({store_bytes} stored, {load_bytes} loaded{inferred}), {relation} {limit}"
            );
            self.fail(gate, limit.unmarked().into(), actual.unmarked().into(), message);
        } else if actual.certainty() == Certainty::AtLeast && !may_leave_out_callees {
            self.undecided("spills", &format!("its callees may spill too, and {}", self.unseen_callees()));
        } else if actual.unmarked().saturating_add(doubtful) > limit.unmarked().saturating_add(allowed_doubt) {
            let remedy = "Check a cubin from CUDA 12.6 or later, whose tags tell";
            self.undecided(
                "spills",
                &format!("besides its {actual} B, {doubtful} B of local traffic could be spills. {remedy}"),
            );
        } else if !self.analysis.has_exact_accesses && self.has_other_local_accesses() {
            self.judgement.rests_on_inference = true;
        }
    }

    fn unseen_callees(&self) -> &'static str {
        match self.analysis.kernel.info.awaits_link {
            true => "they are not linked yet. Check the linked library or executable",
            false => "this input does not say how much. Check a linked cubin from CUDA 12.6 or later",
        }
    }

    fn stack(&mut self, limit: u32) {
        let Some(figure) = self.figures.stack else {
            return self.undecided("stack", "this listing does not give its size. Check the cubin or object instead");
        };
        let actual = figure.unmarked();
        if actual > limit {
            let message = format!("{figure} bytes of stack, over the budget of {limit}");
            self.fail(Gate::MaxStackBytes, limit.into(), actual.into(), message);
        } else if !figure.is_exact() {
            let why = "its callees' frames are not known, as with recursion or before linking. \
                Check the linked file, or remove the recursion";
            self.undecided("stack", why);
        }
    }

    fn has_other_local_accesses(&self) -> bool {
        self.analysis.rows.iter().filter_map(|row| row.memory).any(|access| !access.is_spill())
    }

    fn occupancy(&mut self, limit: f64) {
        let Some(figure) = self.figures.occupancy else { return self.cannot_tell("occupancy", None) };
        let now = figure.unmarked();
        if now.percent() < limit {
            let mark = figure.certainty().mark();
            let message =
                format!("{mark}{:.1}% occupancy ({}), under the budget of {limit}%", now.percent(), causes(now));
            self.fail(Gate::MinOccupancy, limit, now.percent(), message);
        } else if !figure.is_exact() && limit > 0.0 {
            self.cannot_tell("occupancy", Some(now));
        }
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
