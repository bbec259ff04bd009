//! Roles that together ask `setmaxnreg` for more registers than their block has.

use crate::analysis::{Analysis, Launch, REGISTER_GRANULE};
use crate::insight::Roles;
use crate::sass::Operation;
use std::collections::BTreeSet;

pub struct BudgetOverflow {
    pub roles: Roles,
    /// The least that each role holds, in rising order.
    pub budgets: BTreeSet<u32>,
    /// Where the largest is asked for.
    pub row: usize,
    /// The most that the largest can be while the others stay, if that is still a raise.
    pub affordable: Option<u32>,
}

impl BudgetOverflow {
    pub fn find(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let roles = Roles::of(analysis, launch)?;
        let excess = roles.claimed().checked_sub(roles.pool()).filter(|&excess| excess > 0)?;
        let budgets = BTreeSet::from_iter(roles.warpgroups.iter().filter_map(|group| group.budgets.first().copied()));
        let largest = *budgets.last()?;
        let row = analysis.rows.iter().position(|row| {
            row.effects.operation == Operation::SetBudget && row.budget.map(u32::from) == Some(largest)
        })?;
        let cut = excess.div_ceil(roles.threads_with(largest)).next_multiple_of(REGISTER_GRANULE);
        let affordable = largest.checked_sub(cut).filter(|&left| left > roles.at_launch && roles.are_settled());
        Some(Self { roles, budgets, row, affordable })
    }
}
