use super::{Finding, Kind, Stake};
use crate::explain::{Explainer, counted};
use crate::insight::diagnoses::{OccupancyStep, Step};

impl Explainer<'_> {
    pub(super) fn word_occupancy_step(&self, fact: &OccupancyStep) -> Finding {
        let OccupancyStep { registers_now, step: Step { registers, warps }, target, peak, .. } = *fact;
        let above = match fact.row_above {
            Some(row) => {
                let owners = self.largest_owners(&self.insight.live_shares(self.analysis, row));
                let owners = owners.map(|owners| format!(", led by {owners}")).unwrap_or_default();
                format!("Pressure must fall to {target} live; it reaches {peak} at {}{owners}.", self.place(row))
            }
            None => format!("No row needs more than the {target} live that this allows."),
        };
        let fewer = counted(registers_now - registers, "register");
        let more_warps = self.more_warps_for_occupancy().map(|more| more + "; or ").unwrap_or_default();
        Finding {
            kind: Kind::Occupancy,
            stake: Stake::Time(fact.saving),
            headline: format!("{fewer} fewer ({registers_now} to {registers}) would fit {warps} warps per SM."),
            evidence: format!("{} {above}", self.residency()),
            remedy: Some(format!(
                "{more_warps}{}; then check for spills, and time it",
                self.spell_cap(registers, None)
            )),
            row: fact.row_above,
        }
    }
}
