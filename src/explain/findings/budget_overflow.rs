use super::{Finding, Kind, Stake};
use crate::explain::measured::grouped;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::BudgetOverflow;

impl Explainer<'_> {
    pub(super) fn word_budget_overflow(&self, fact: &BudgetOverflow) -> Finding {
        let roles = &fact.roles;
        let at_least = if roles.are_settled() { "" } else { "at least " };
        let shares = fact
            .budgets
            .iter()
            .map(|&budget| format!("{} threads take {at_least}{budget}", roles.threads_with(budget)));
        let remedy = match fact.affordable.zip(fact.budgets.last()) {
            Some((new, &old)) => {
                format!("{}, which may spill; or fewer warpgroups in that role", self.spell_budget(fact.row, old, new))
            }
            None => format!("counts that average at most {} over the block's threads", roles.at_launch),
        };
        Finding {
            kind: Kind::BudgetOverflow,
            stake: Stake::Fatal,
            headline: format!(
                "The setmaxnreg roles ask for {at_least}{} of {} registers, so expect a hang.",
                grouped(u64::from(roles.claimed())),
                grouped(u64::from(roles.pool()))
            ),
            evidence: format!(
                "A block of {} threads starts with {} each, and then {}. A raise waits until the block has enough free.",
                roles.threads(),
                roles.at_launch,
                series(shares)
            ),
            remedy: Some(remedy),
            row: Some(fact.row),
        }
    }
}
