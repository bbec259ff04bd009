//! The budgets that `setmaxnreg` gives a kernel's roles.

use crate::analysis::Analysis;
use crate::insight::allocation::regions;

pub struct RoleBudgets {
    /// In order of address, and never empty.
    pub roles: Vec<RoleBudget>,
}

pub struct RoleBudget {
    pub first_row: usize,
    pub registers: u32,
    pub peak: u32,
    pub peak_row: usize,
}

impl RoleBudgets {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        let roles = Vec::from_iter(regions(analysis).iter().map(|region| RoleBudget {
            first_row: region.first_row,
            registers: region.budget.into(),
            peak: analysis.rows[region.peak_row].live.into(),
            peak_row: region.peak_row,
        }));
        (!roles.is_empty()).then_some(Self { roles })
    }
}
