use super::{Finding, Kind, Stake};
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::RoleBudgets;

impl Explainer<'_> {
    pub(super) fn word_role_budgets(&self, fact: &RoleBudgets) -> Finding {
        let budgets = fact.roles.iter().map(|role| role.registers);
        let peaks = fact.roles.iter().map(|role| {
            let owners = self.largest_owners(&self.insight.live_shares(self.analysis, role.peak_row));
            let owners = owners.map_or_else(String::new, |owners| format!(", led by {owners}"));
            format!(
                "The role from {} peaks at {} of {}{owners}.",
                self.place(role.first_row),
                role.peak,
                role.registers
            )
        });
        Finding {
            kind: Kind::Budget,
            stake: Stake::Nothing,
            headline: format!("setmaxnreg sets budgets of {} registers.", series(budgets)),
            evidence: Vec::from_iter(peaks).join(" "),
            remedy: None,
            row: fact.roles.first().map(|role| role.first_row),
        }
    }
}
