use super::{Finding, Kind, Stake};
use crate::analysis::{Estimate, Unit};
use crate::explain::{Explainer, bound_words};
use crate::insight::diagnoses::{Hindrance, OccupancyStep, Step, next_step};

const NO_COST: &str = "Register pressure shows no cost here";

impl Explainer<'_> {
    /// With nothing to change, it says what sets the pace, and why fewer registers are not offered.
    pub(super) fn calm(&self) -> Finding {
        let analysis = self.analysis;
        let bound = Estimate::of(analysis, self.launch).map(|estimate| estimate.bound);
        let hindrance = OccupancyStep::find(analysis, self.launch).err();
        let may_lack_warps =
            !matches!(hindrance, Some(Hindrance::NoGain(_))) && next_step(analysis, self.launch).is_some();
        let headline = match bound {
            _ if analysis.kernel.info.awaits_link => format!("{NO_COST}, but linking its callees may add some."),
            Some(Unit::Latency) if may_lack_warps => {
                "It is likely latency-bound, so more warps might help, but no cap is sure to fit them.".to_owned()
            }
            Some(bound) if matches!(hindrance, Some(Hindrance::OutOfReach { .. })) => {
                format!("It is likely {}, and no cap would fit more warps without spills.", bound_words(bound))
            }
            Some(bound) => format!("{NO_COST}: it is likely {}.", bound_words(bound)),
            None => format!("{NO_COST}."),
        };
        let mut sentences = self.work();
        sentences.extend([self.no_spills().to_owned(), self.residency()]);
        match hindrance {
            Some(Hindrance::NoGain(Step { registers, warps })) => {
                sentences
                    .push(format!("{registers} registers would fit {warps} warps, but the estimate gains under 5%."));
            }
            Some(Hindrance::OutOfReach { step: Step { registers, warps }, peak }) => {
                let place = analysis.peaks.first().map(|peak| self.peak_words(peak.row)).unwrap_or_default();
                sentences
                    .push(format!("{warps} warps would allow {registers} registers, but {peak} are live at {place}."));
            }
            _ => {}
        }
        let row = self.dominant_loop().map(|id| analysis.loops[id].header);
        Finding { kind: Kind::Calm, stake: Stake::Nothing, headline, evidence: sentences.join(" "), remedy: None, row }
    }

    fn peak_words(&self, row: usize) -> String {
        let owners = self.largest_owners(&self.insight.live_shares(self.analysis, row));
        self.place(row) + &owners.map(|owners| format!(", led by {owners}")).unwrap_or_default()
    }
}
