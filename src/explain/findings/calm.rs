use super::{Finding, Kind, Stake};
use crate::analysis::{Estimate, Unit};
use crate::explain::{Explainer, bound_words, series};
use crate::insight::SourceLine;
use crate::insight::diagnoses::{Hindrance, OccupancyStep, next_step};
use crate::listing::text::count;
use std::collections::BTreeMap;

/// A line that runs a smaller share of the instructions does not stand out.
const LARGE_SHARE: f64 = 0.2;
/// Fewer atomics or barriers than this are usual.
const MANY: usize = 16;

impl Explainer<'_> {
    /// With nothing to change, it says what sets the pace, and why fewer registers are not offered.
    pub(super) fn calm(&self) -> Finding {
        let analysis = self.analysis;
        let main = analysis.main_loop().filter(|&id| analysis.clearly_leads(id) && self.is_mostly_in_loops());
        let bound = Estimate::of(analysis, self.launch).map(|estimate| estimate.bound);
        let hindrance = OccupancyStep::find(analysis, self.launch).err();
        let may_lack_warps = matches!(hindrance, Some(Hindrance::NoStep)) && next_step(analysis, self.launch).is_some();
        let mut headline = match bound {
            _ if analysis.kernel.info.awaits_link => {
                "Register pressure shows no cost here, but linking its callees may add some.".to_owned()
            }
            Some(Unit::Latency) if may_lack_warps => {
                "It is likely latency-bound, so more warps might help, but the input cannot show that a cap would fit them.".to_owned()
            }
            Some(bound) => format!("Register pressure shows no cost here: it is likely {}.", bound_words(bound)),
            None => "Register pressure shows no cost here.".to_owned(),
        };
        let mut sentences = Vec::from_iter(main.map(|id| format!("Its main loop is at {}.", self.loop_place(id))));
        sentences.extend(self.busiest_line().into_iter().chain(self.unestimated_costs()));
        sentences.extend([self.no_spills().to_owned(), self.residency()]);
        let mut row = main.map(|id| analysis.loops[id].header);
        match hindrance {
            Some(Hindrance::NoGain(step)) => sentences.push(format!(
                "{} registers would fit {} warps, but the estimate gains under 5%.",
                step.registers, step.warps
            )),
            Some(Hindrance::OutOfReach { step, peak }) => {
                row = analysis.peaks.first().map(|peak| peak.row);
                headline = format!(
                    "More warps might help, but no cap gets them without spills: {} warps allow {} registers, and {peak} are live.",
                    step.warps, step.registers
                );
                sentences.extend(row.map(|row| self.peak_words(row)));
            }
            _ => {}
        }
        Finding { kind: Kind::Calm, stake: Stake::Nothing, headline, evidence: sentences.join(" "), remedy: None, row }
    }

    fn busiest_line(&self) -> Option<String> {
        if self.analysis.main_loop().is_some_and(|id| !self.analysis.clearly_leads(id)) {
            return None;
        }
        let mut runs: BTreeMap<SourceLine, f64> = BTreeMap::new();
        for row in 0..self.analysis.rows.len() {
            if let Some(line) = SourceLine::of(self.analysis, row) {
                *runs.entry(line).or_default() += self.analysis.runs_of(row);
            }
        }
        let (line, most) = runs.iter().max_by(|one, other| one.1.total_cmp(other.1))?;
        let share = most / runs.values().sum::<f64>();
        (share >= LARGE_SHARE).then(|| format!("About {:.0}% of the instructions run come from {line}.", 100.0 * share))
    }

    fn unestimated_costs(&self) -> Option<String> {
        let counted = |starts: &[&str], noun| {
            let is_one = |&row: &usize| starts.contains(&self.analysis.instruction(row).syntax().opcode);
            let number = (0..self.analysis.rows.len()).filter(is_one).count();
            (number >= MANY).then(|| count(number, noun))
        };
        let costs = [counted(&["ATOM", "ATOMG", "ATOMS", "RED", "REDG"], "atomic"), counted(&["BAR"], "barrier")];
        let costs = series(costs.into_iter().flatten());
        (!costs.is_empty()).then(|| format!("It has {costs}, whose contention the estimate cannot see."))
    }

    fn is_mostly_in_loops(&self) -> bool {
        let rows = 0..self.analysis.rows.len();
        let runs = |row| self.analysis.runs_of(row);
        let in_loops = rows.clone().filter(|&row| self.analysis.work_loops_around(row).next().is_some());
        2.0 * in_loops.map(runs).sum::<f64>() > rows.map(runs).sum()
    }

    fn peak_words(&self, row: usize) -> String {
        let owners = self.largest_owners(&self.insight.live_shares(self.analysis, row));
        format!("The peak is at {}{}.", self.place(row), owners.map(|it| format!(", led by {it}")).unwrap_or_default())
    }
}
