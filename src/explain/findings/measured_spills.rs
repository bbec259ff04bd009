use super::{Finding, Kind, Stake};
use crate::explain::Explainer;
use crate::explain::measured::grouped;
use crate::insight::diagnoses::MeasuredSpills;

impl Explainer<'_> {
    /// `None` if the profile has neither samples nor counts.
    pub(in crate::explain) fn word_measured_spills(&self, fact: &MeasuredSpills) -> Option<Finding> {
        let shares = self.shares(&fact.measure)?;
        let counts = match fact.measure.executed.zip(fact.kernel_executed) {
            Some((spills, all)) => format!("{} of {} executed. ", grouped(spills), grouped(all)),
            None => String::new(),
        };
        let reading = if fact.is_cheap {
            "So they are unlikely to matter, whatever follows."
        } else {
            "Waiting for a reload is charged to the instruction that uses it, so they cost more than their own samples."
        };
        let inferred = if fact.is_inferred {
            " Which accesses are spills is inferred; open the cubin with --profile to be sure."
        } else {
            ""
        };
        Some(Finding {
            kind: Kind::MeasuredSpills,
            stake: Stake::Overriding,
            headline: format!("Spills are {shares}."),
            evidence: format!("{counts}{reading}{inferred}"),
            remedy: None,
            row: fact.first_row,
        })
    }
}
