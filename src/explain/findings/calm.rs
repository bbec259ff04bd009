use super::{Finding, Kind, Stake};
use crate::analysis::Estimate;
use crate::explain::{Explainer, bound_words};
use crate::insight::diagnoses::{Hindrance, OccupancyStep};

impl Explainer<'_> {
    /// With nothing to change, it says what sets the pace, and why fewer registers are not offered.
    pub(super) fn calm(&self) -> Finding {
        let analysis = self.analysis;
        let main = analysis.main_loop().filter(|_| self.is_mostly_in_loops());
        let pace = Estimate::of(analysis, self.launch).map(|it| format!("it is likely {}", bound_words(it.bound)));
        let mut headline = match pace {
            _ if analysis.kernel.info.awaits_link => {
                "Register pressure shows no cost here, but linking its callees may add some.".to_owned()
            }
            Some(pace) => format!("Register pressure shows no cost here: {pace}."),
            None => "Register pressure shows no cost here.".to_owned(),
        };
        let mut sentences = Vec::from_iter(main.map(|id| format!("Its main loop is at {}.", self.loop_place(id))));
        sentences.extend([self.no_spills().to_owned(), self.residency()]);
        let mut row = main.map(|id| analysis.loops[id].header);
        match OccupancyStep::find(analysis, self.launch) {
            Err(Hindrance::NoGain(step)) => sentences.push(format!(
                "{} registers would fit {} warps, but the estimate gains under 5%.",
                step.registers, step.warps
            )),
            Err(Hindrance::OutOfReach { step, peak }) => {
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
