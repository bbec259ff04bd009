//! What one kernel gains and pays at each register cap.

use super::Page;
use super::notes::ESTIMATE;
use super::summary::{Summary, notes};
use super::table::{Kind, Table, cell, known};
use crate::analysis::{Analysis, Certainty, Figure, Launch, Multiprocessor, Ratio};
use crate::explain::unit_name;
use crate::listing::changes::times;
use crate::listing::{Role, Span};
use crate::load::Entry;
use crate::sass::lone_name;
use crate::workbench::SweptKernel;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Tradeoff {
    pub name: String,
    pub demangled: String,
    pub id: String,
    pub arch: Option<String>,
    pub path: String,
    /// Lowest cap first.
    pub steps: Vec<Step>,
    pub refused: Vec<Refusal>,
    /// As the source and the flags have it now.
    pub present: Option<Summary>,
    /// The cap with the lowest estimate.
    pub time_first: Option<u32>,
}

#[derive(Clone, Serialize)]
pub struct Step {
    pub cap: u32,
    /// The most warps that the register file holds on one multiprocessor, whatever the block size.
    pub warps_by_registers: Option<u32>,
    /// It uses `setmaxnreg`, which waits for registers that a lower cap may never free.
    #[serde(skip)]
    sets_own_budget: bool,
    #[serde(flatten)]
    pub summary: Summary,
}

/// A cap that ptxas could not meet.
#[derive(Serialize)]
pub struct Refusal {
    pub cap: u32,
    pub reason: String,
}

impl Step {
    /// Its cap is filled in by [`Tradeoff::of`].
    pub fn of(entry: &Entry, analysis: &Analysis, launch: Launch) -> Self {
        let known = entry.info.arch.and_then(Multiprocessor::of).zip(entry.info.registers);
        Self {
            cap: 0,
            warps_by_registers: known.map(|(sm, registers)| sm.resident_warps(registers)),
            sets_own_budget: analysis.rows.iter().any(|row| row.budget.is_some()),
            summary: Summary::of(entry, analysis, launch),
        }
    }

    fn cycles(&self) -> Option<f64> {
        cycles(&self.summary)
    }

    fn warps(&self) -> Option<u32> {
        self.summary.occupancy.as_ref().map(|occupancy| occupancy.warps_per_sm).or(self.warps_by_registers)
    }
}

fn cycles(summary: &Summary) -> Option<f64> {
    Some(summary.figures.estimate?.cycles.round())
}

impl Tradeoff {
    /// A cap's estimate over the present build's, or else over the best cap's.
    fn relative(&self, step: &Step) -> Option<f64> {
        let unit = self.present.as_ref().and_then(cycles).or_else(|| self.pick()?.cycles())?;
        Some(step.cycles()? / unit).filter(|_| self.time_first.is_some())
    }

    fn pick(&self) -> Option<&Step> {
        self.steps.iter().find(|step| Some(step.cap) == self.time_first)
    }

    fn beats_present(&self) -> bool {
        let ratio = self.pick().and_then(|pick| self.relative(pick));
        ratio.is_some_and(|ratio| self.present.is_none() || ratio * Ratio::MARGIN <= 1.0)
    }

    /// `time ~0.8x, time first`
    pub fn remark(&self, cap: u32) -> String {
        let step = self.steps.iter().find(|step| step.cap == cap);
        let time = step.and_then(|step| self.relative(step)).map(|ratio| format!("time {}", times(ratio)));
        let first = (Some(cap) == self.time_first && self.beats_present()).then(|| "time first".to_owned());
        Vec::from_iter(time.into_iter().chain(first)).join(", ")
    }

    /// `step_of` gives the figures of one of its builds.
    pub fn of<T>(kernel: &SweptKernel<T>, step_of: impl Fn(&T) -> Step) -> Self {
        let info = &kernel.uncapped.info;
        let steps: Vec<Step> = kernel.steps.iter().map(|(&cap, build)| Step { cap, ..step_of(build) }).collect();
        let refused =
            kernel.refused.iter().map(|(&cap, problem)| Refusal { cap, reason: problem.cause.clone() }).collect();
        let sets_own_budget = steps.iter().any(|step| step.sets_own_budget);
        let estimated =
            steps.iter().rev().filter(|_| !sets_own_budget).filter_map(|step| Some((step.cycles()?, step.cap)));
        let fastest = estimated.min_by(|one, other| one.0.total_cmp(&other.0));
        Self {
            name: info.name.clone(),
            demangled: kernel.uncapped.demangled().to_owned(),
            id: kernel.uncapped.id(),
            arch: info.arch.map(|arch| arch.to_string()),
            path: kernel.uncapped.path.display().to_string(),
            present: kernel.present.as_ref().map(|build| step_of(build).summary),
            time_first: fastest.map(|(_, cap)| cap),
            steps,
            refused,
        }
    }

    pub fn write_text(&self, mut out: impl Write, page: Page) -> io::Result<()> {
        let block = self.steps.iter().find_map(|step| step.summary.occupancy.as_ref());
        let block = block.map_or(String::new(), |occupancy| format!("  {} threads per block", occupancy.block_size));
        let details = format!("  {}{block}  id {}", self.arch.as_deref().unwrap_or("?"), self.id);
        let name = lone_name(&self.demangled, page.width.unwrap_or(120).saturating_sub(details.len()).max(24));
        let mut title = String::new();
        page.line(&mut title, &[cell(&name, Role::Strong), cell(&details, Role::Plain)]);
        out.write_all(title.as_bytes())?;
        self.table().write_text(out, page)
    }

    fn table(&self) -> Table {
        let mut table = Table::default();
        let mut column = |title, value: fn(&Step) -> Span<'static>| {
            table.column(title, Kind::Number, self.steps.iter().map(value));
        };
        column("cap", |step| known(Some(step.cap)));
        column("regs", |step| known(step.summary.figures.registers));
        column("peak", |step| step.summary.peak_cell());
        column("spills B", |step| step.summary.spill_cell());
        column("to shared", |step| step.summary.shared_spill_cell());
        column("in loops B", |step| {
            let spills = &step.summary.spills;
            let bytes = spills.bytes_in_loops.unwrap_or(0);
            let text = spills.figure.map(|_| bytes).to_string();
            cell(&text, if bytes > 0 { Role::Spill } else { Role::Plain })
        });
        column("blocks/SM", |step| step.summary.blocks_cell());
        column("warps/SM", |step| {
            let certainty = step.summary.figures.occupancy.map_or(Certainty::AtMost, Figure::certainty);
            known(step.warps().map(|warps| Figure::new(warps, certainty)))
        });
        column("occ", |step| step.summary.occupancy_cell());
        let time = |step: &Step| cell(&self.relative(step).map(times).unwrap_or_default(), Role::Strong);
        table.column("time", Kind::Number, self.steps.iter().map(time));
        let bound = |step: &Step| cell(step.summary.figures.estimate.map_or("", |it| unit_name(it.bound)), Role::Plain);
        table.column("bound", Kind::Text, self.steps.iter().map(bound));
        let pointed_out = self.time_first.filter(|_| self.beats_present());
        let mark = |step: &Step| cell(if Some(step.cap) == pointed_out { "<- time first" } else { "" }, Role::Good);
        table.column("", Kind::Text, self.steps.iter().map(mark));

        table.notes = self.notes();
        table
    }

    /// What to time first, the caps that were refused, and any caveats.
    pub fn notes(&self) -> Vec<String> {
        let mut all = self.advice();
        all.extend(self.refused.iter().map(|Refusal { cap, reason }| format!("No build at cap {cap}: {reason}.")));
        all.extend(notes(&Vec::from_iter(self.steps.iter().map(|step| step.summary.clone()))));
        all.dedup();
        all
    }

    fn advice(&self) -> Vec<String> {
        if self.steps.iter().any(|step| step.sets_own_budget) {
            let why = "No cap is pointed out: setmaxnreg sets this kernel's budgets, and the cap only their total.";
            return vec![
                why.to_owned(),
                "Change the setmaxnreg counts along with it, or the kernel can hang.".to_owned(),
            ];
        }
        let Some(pick) = self.pick() else {
            return vec!["No cap is pointed out: there is no estimate of time for this architecture.".to_owned()];
        };
        let cap = pick.cap;
        let mut advice = Vec::new();
        if self.beats_present() {
            advice.push(format!("Time cap {cap} first. Apply it with {}.", self.spelling(pick)));
            advice.extend(self.close_calls(pick));
        } else if self.steps.len() == 1 && self.refused.is_empty() {
            advice.push(format!("Cap {cap} is the only one that matters: a lower one would not raise occupancy."));
        } else {
            advice.push("No cap beats the present build by more than the estimate can tell.".to_owned());
        }
        let registers = self.present.as_ref().and_then(|present| present.figures.registers);
        advice.extend(
            registers
                .map(|registers| format!("Times are relative to the present build, which has {registers} registers.")),
        );
        advice.push(ESTIMATE.to_owned());
        advice
    }

    fn close_calls(&self, pick: &Step) -> Option<String> {
        let limit = pick.cycles()? * Ratio::MARGIN;
        let is_close = |step: &&Step| step.cap != pick.cap && step.cycles().is_some_and(|cycles| cycles < limit);
        let caps = Vec::from_iter(self.steps.iter().filter(is_close).map(|step| step.cap.to_string()));
        (!caps.is_empty()).then(|| format!("Too close to call, so time these too: {}.", caps.join(", ")))
    }

    fn spelling(&self, Step { cap, summary, .. }: &Step) -> String {
        match &summary.occupancy {
            _ if self.path.ends_with(".ptx") => format!(".maxnreg {cap} in place of any .minnctapersm"),
            Some(occupancy) => format!(
                "__launch_bounds__({}, {}), or __maxnreg__({cap}) in place of launch bounds",
                occupancy.block_size, occupancy.blocks_per_sm
            ),
            None => format!("__maxnreg__({cap}), or nvcc -maxrregcount={cap} for the whole file"),
        }
    }
}
