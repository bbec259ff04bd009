use super::{Finding, Kind};
use crate::explain::{Explainer, counted};
use crate::insight::diagnoses::{OccupancyStep, Step};

impl Explainer<'_> {
    pub(super) fn word_occupancy_step(&self, fact: &OccupancyStep) -> Finding {
        let OccupancyStep { registers_now, step: Step { registers, warps }, target, peak, .. } = *fact;
        let above = match fact.row_above {
            Some(row) => format!("Pressure must fall to {target} live; it reaches {peak} at {}.", self.place(row)),
            None => format!("No row needs more than the {target} live that this allows."),
        };
        let remedy = if fact.cap_may_suffice {
            format!("a cap of {registers} (launch bounds or -maxrregcount); then check for spills, and time it")
        } else {
            "keep fewer values live there. A register cap alone would probably spill".to_owned()
        };
        let fewer = counted(registers_now - registers, "register");
        Finding {
            kind: Kind::Occupancy,
            headline: format!("{fewer} fewer ({registers_now} to {registers}) would fit {warps} warps per SM."),
            evidence: format!("{} {above}", self.residency()),
            remedy: Some(remedy),
            row: fact.row_above,
        }
    }
}
