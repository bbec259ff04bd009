use super::{Finding, Kind};
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::RoleBudgets;

impl Explainer<'_> {
    pub(super) fn word_role_budgets(&self, fact: &RoleBudgets) -> Finding {
        let budgets = fact.roles.iter().map(|role| role.registers);
        let peaks = fact
            .roles
            .iter()
            .map(|role| format!("{} of {} from {}", role.peak, role.registers, self.place(role.first_row)));
        Finding {
            kind: Kind::Budget,
            headline: format!("setmaxnreg sets budgets of {} registers.", series(budgets)),
            evidence: format!("Each role is measured against its own. They peak at {}.", series(peaks)),
            remedy: None,
            row: fact.roles.first().map(|role| role.first_row),
        }
    }
}
