use super::{Finding, Kind};
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::LocalArray;

impl Explainer<'_> {
    pub(super) fn word_local_array(&self, fact: &LocalArray) -> Finding {
        Finding {
            kind: Kind::LocalArray,
            stake: self.stake_of(&fact.rows),
            headline: "A variable lives in local memory, and is not a spill.".to_owned(),
            evidence: format!("It is accessed at {}. More registers would not help.", series(self.places(&fact.rows))),
            remedy: None,
            row: fact.rows.first().copied(),
        }
    }
}
