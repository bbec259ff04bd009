//! Whether a compiled proposal helped.

use super::{Concern, Proposal};
use crate::analysis::{Analysis, Figures, Launch, Ratio};
use crate::insight::diagnoses::{Kind, kinds, warps};
use std::collections::BTreeSet;

/// What the estimate must come down to where it is least to be trusted: for a guess, or for more local traffic.
const CLEAR_GAIN: f64 = 0.85;
/// A mended finding is worth having at no gain. This allows for the estimate's noise.
const NO_LOSS: f64 = 1.005;
const GRAVE: [Kind; 3] = [Kind::CannotLaunch, Kind::BudgetOverflow, Kind::SerializedWgmma];

pub struct Measured {
    pub figures: Figures,
    pub kinds: BTreeSet<Kind>,
    warps: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub helps: bool,
    /// It mends what kept the kernel from running as it was meant to.
    pub is_rescue: bool,
    pub time: Option<Ratio>,
}

impl Measured {
    pub fn of(analysis: &Analysis, launch: Launch) -> Self {
        Self { figures: Figures::of(analysis, launch), kinds: kinds(analysis, launch), warps: warps(analysis, launch) }
    }

    fn local_bytes(&self) -> [u32; 2] {
        [self.figures.spills.unmarked().local.bytes(), self.figures.stack.map_or(0, |stack| stack.unmarked())]
    }
}

impl Outcome {
    pub fn of(proposal: &Proposal, old: &Measured, new: &Measured) -> Self {
        let estimates = old.figures.estimate.zip(new.figures.estimate);
        // Only unrolling changes how much of the work the estimate takes in.
        let plain = estimates.filter(|_| !proposal.concerns.contains(&Concern::Unrolling));
        let plain = plain.map(|(old, new)| Ratio { value: new.cycles / old.cycles, is_per_unit: false });
        let time = estimates.and_then(|(old, new)| Ratio::of(&old, &new)).or(plain);

        let is_rescue = GRAVE.iter().any(|kind| old.kinds.contains(kind) && !new.kinds.contains(kind));
        let is_broken =
            new.kinds.contains(&Kind::CannotLaunch) || new.kinds.difference(&old.kinds).any(|it| GRAVE.contains(it));
        let adds_local = old.local_bytes().into_iter().zip(new.local_bytes()).any(|(old, new)| new > old);
        let sheds_local = new.local_bytes().iter().sum::<u32>() * 2 < old.local_bytes().iter().sum();
        let loses_finding = old.kinds.difference(&new.kinds).any(|&kind| kind != Kind::Occupancy);
        let mends = new.warps >= old.warps && (loses_finding || sheds_local || new.warps > old.warps);
        let needed = match () {
            () if adds_local || proposal.is_speculative => CLEAR_GAIN,
            () if mends => NO_LOSS,
            () => Ratio::MARGIN.recip(),
        };
        let gains = time.map_or(old.figures.estimate.is_none() && needed >= 1.0, |time| time.value <= needed);
        Self { helps: !is_broken && (is_rescue || gains), is_rescue, time }
    }

    /// What trials are ranked by. With no ratio, as when the kernel could not launch, it is the new build's own figure.
    pub fn cost(&self, new: &Measured) -> f64 {
        match self.time {
            Some(time) => time.value,
            None => new.figures.estimate.map_or(f64::from(new.local_bytes()[0]), |estimate| estimate.cycles),
        }
    }
}
