use super::{Finding, Kind, Stake};
use crate::analysis::{Estimate, LoopKind};
use crate::explain::{Explainer, bound_words};
use crate::insight::diagnoses::{Hindrance, OccupancyStep};

impl Explainer<'_> {
    /// With nothing to change, it says what sets the pace, and why fewer registers are not offered.
    pub(super) fn calm(&self) -> Finding {
        let analysis = self.analysis;
        let caveat = if analysis.kernel.info.awaits_link { ", but linking its callees may add some" } else { "" };
        let main =
            analysis.ranked_loops().into_iter().next().filter(|&id| analysis.runs.loops[id].kind == LoopKind::Work);
        let pace = Estimate::of(analysis, self.launch).map(|estimate| {
            let place = main.map(|id| format!(", and its main loop is at {}", self.loop_place(id))).unwrap_or_default();
            format!("It is likely {}{place}.", bound_words(estimate.bound))
        });
        let step = match OccupancyStep::find(analysis, self.launch) {
            Err(Hindrance::NoGain(step)) => Some(format!(
                "{} registers would fit {} warps, but the estimate gains under 5%.",
                step.registers, step.warps
            )),
            Err(Hindrance::OutOfReach { step, peak }) => Some(format!(
                "{} warps would take {} registers, but {peak} are live at the peak.",
                step.warps, step.registers
            )),
            _ => None,
        };
        let sentences = [pace, Some(self.no_spills().to_owned()), Some(self.residency()), step];
        Finding {
            kind: Kind::Calm,
            stake: Stake::Nothing,
            headline: format!("Register pressure shows no cost here{caveat}."),
            evidence: Vec::from_iter(sentences.into_iter().flatten()).join(" "),
            remedy: None,
            row: main.map(|id| analysis.loops[id].header),
        }
    }
}
