//! Whether `setmaxnreg` splits a block's registers well between its roles.

use crate::analysis::{Analysis, Launch, REGISTER_GRANULE};
use crate::insight::allocation::regions;
use crate::insight::{Allocation, Region, Roles};
use crate::sass::Operation;
use std::collections::BTreeSet;

/// What `setmaxnreg` accepts.
const MIN_BUDGET: u32 = 24;
const MAX_BUDGET: u32 = 256;
/// A role that gives registers away keeps these above its peak, as alignment leaves holes.
const MARGIN: u32 = 4;

pub struct RoleBudgets {
    /// The smallest budget first, and never empty.
    pub roles: Vec<RoleBudget>,
    pub split: Split,
}

pub struct RoleBudget {
    /// Its `setmaxnreg`.
    pub first_row: usize,
    pub registers: u32,
    pub peak: u32,
    pub peak_row: usize,
    /// In order.
    pub spill_rows: Vec<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Split {
    /// No role spills.
    Fits,
    /// The role at `starved` can have more. `budgets` has a count for each role.
    Better { starved: usize, budgets: Vec<u32>, unclaimed: u32 },
    /// A role spills, and cannot have more.
    Exhausted,
    /// A role spills, and the pool or the threads of each role are not known.
    Undecided,
}

impl RoleBudgets {
    /// Roles that overflow their pool get no verdict.
    pub fn find(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let roles = Vec::from_iter(regions(analysis).iter().map(|region| RoleBudget::of(analysis, region)));
        if roles.is_empty() {
            return None;
        }
        let split = match Roles::of(analysis, launch) {
            Some(block) if block.claimed() > block.pool() => return None,
            _ if roles.iter().all(|role| role.spill_rows.is_empty()) => Split::Fits,
            Some(block) if block.are_settled() && roles.iter().all(|role| block.threads_with(role.registers) > 0) => {
                better_split(analysis, &block, &roles).unwrap_or(Split::Exhausted)
            }
            _ => Split::Undecided,
        };
        Some(Self { roles, split })
    }
}

impl RoleBudget {
    fn of(analysis: &Analysis, region: &Region) -> Self {
        let sets_it = |&row: &usize| {
            analysis.rows[row].effects.operation == Operation::SetBudget
                && analysis.rows[row].budget == Some(region.budget)
        };
        Self {
            first_row: (0..analysis.rows.len()).find(sets_it).unwrap_or(region.first_row),
            registers: region.budget.into(),
            peak: analysis.rows[region.peak_row].live.into(),
            peak_row: region.peak_row,
            spill_rows: analysis.spill_rows().filter(|&row| analysis.rows[row].budget == Some(region.budget)).collect(),
        }
    }

    /// The least that it can do with. A raise must stay a raise.
    fn floor(&self, analysis: &Analysis, block: &Roles) -> u32 {
        if !self.spill_rows.is_empty() {
            return self.registers;
        }
        let needed = (self.peak + Allocation::reserved(analysis) + MARGIN).next_multiple_of(REGISTER_GRANULE);
        let allowed = if self.registers > block.at_launch { block.at_launch } else { MIN_BUDGET };
        needed.max(allowed).min(self.registers)
    }

    /// With a register for each of its spill slots. A cut must stay a cut.
    fn wish(&self, analysis: &Analysis, block: &Roles) -> u32 {
        let accesses = self.spill_rows.iter().filter_map(|&row| analysis.rows[row].memory);
        let slots = BTreeSet::from_iter(accesses.flat_map(|access| access.words())).len() as u32;
        let allowed = if self.registers < block.at_launch { block.at_launch } else { MAX_BUDGET };
        (self.registers + slots).next_multiple_of(REGISTER_GRANULE).min(allowed)
    }

    fn traffic(&self, analysis: &Analysis) -> f64 {
        self.spill_rows.iter().map(|&row| f64::from(analysis.rows[row].spill_bytes()) * analysis.runs_of(row)).sum()
    }
}

/// For the role that spills most, of those that can have more. Unclaimed registers go first.
fn better_split(analysis: &Analysis, block: &Roles, roles: &[RoleBudget]) -> Option<Split> {
    let threads = |role: &RoleBudget| block.threads_with(role.registers);
    let slack = |role: &RoleBudget| role.registers - role.floor(analysis, block);
    let unclaimed = block.pool() - block.claimed();
    let spare = unclaimed + roles.iter().map(|role| slack(role) * threads(role)).sum::<u32>();
    let gain = |role: &RoleBudget| {
        let affordable = spare / threads(role) / REGISTER_GRANULE * REGISTER_GRANULE;
        affordable.min(role.wish(analysis, block).saturating_sub(role.registers))
    };
    let candidates = roles.iter().enumerate().filter(|(_, role)| !role.spill_rows.is_empty() && gain(role) > 0);
    let (starved, taker) =
        candidates.max_by(|(_, one), (_, other)| one.traffic(analysis).total_cmp(&other.traffic(analysis)))?;
    let mut owed = (gain(taker) * threads(taker)).saturating_sub(unclaimed);
    let mut budgets = Vec::new();
    for role in roles {
        let given = owed.div_ceil(threads(role)).next_multiple_of(REGISTER_GRANULE).min(slack(role));
        owed = owed.saturating_sub(given * threads(role));
        budgets.push(role.registers - given);
    }
    budgets[starved] += gain(taker);
    Some(Split::Better { starved, budgets, unclaimed })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::assemble;

    const SPILLS: &str = "STL.128 [R1], R4!; LDL.128 R4, [R1]!";

    /// Of a producer and two consumers, which start with 168 registers.
    fn split(producer: (u32, &str), consumer: (u32, &str), block_size: Option<u32>) -> Option<Split> {
        let mut kernel = assemble(&format!(
            "S2R R0, SR_TID.X; ISETP.LT.U32.AND P0, PT, R0, 0x80, PT; @P0 BRA `(producer); \
             USETMAXREG.TRY_ALLOC.CTAPOOL UP0, {:#x}; {}; EXIT; producer: USETMAXREG.DEALLOC.CTAPOOL {:#x}; {}; EXIT",
            consumer.0, consumer.1, producer.0, producer.1
        ));
        kernel.info.registers = Some(168);
        RoleBudgets::find(&Analysis::of(kernel), Launch { block_size, ..Launch::default() }).map(|found| found.split)
    }

    #[test]
    fn a_role_that_spills_takes_unclaimed_registers_and_then_slack() {
        let better =
            |starved, budgets: [u32; 2], unclaimed| Some(Split::Better { starved, budgets: budgets.into(), unclaimed });
        assert_eq!(split((40, "NOP"), (200, SPILLS), Some(384)), better(1, [40, 208], 8192));
        assert_eq!(split((40, "NOP"), (232, SPILLS), Some(384)), better(1, [24, 240], 0));
        assert_eq!(split((24, SPILLS), (240, "NOP"), Some(384)), better(0, [32, 232], 0));
    }

    #[test]
    fn no_counts_are_offered_where_none_are_known_to_help() {
        assert_eq!(split((40, "NOP"), (232, "NOP"), Some(384)), Some(Split::Fits));
        assert_eq!(split((24, "NOP"), (240, SPILLS), Some(384)), Some(Split::Exhausted));
        assert_eq!(split((40, SPILLS), (232, SPILLS), Some(384)), Some(Split::Exhausted));
        assert_eq!(split((40, "NOP"), (232, SPILLS), None), Some(Split::Undecided));
        assert_eq!(split((40, "NOP"), (240, "NOP"), Some(384)), None);
    }
}
