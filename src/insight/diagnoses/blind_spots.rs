//! Where an input says too little for the absence of a finding to mean anything.

use super::Kind;
use crate::analysis::{Analysis, Certainty, Launch, MAX_BLOCK_SIZE, Occupancy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlindSpot {
    /// Its register count, shared memory or block size. With the occupancy, if that is known as a bound.
    Resources(Option<Occupancy>),
    Callees,
    /// Which local accesses are spills.
    SpillTags,
    Profile,
}

impl BlindSpot {
    /// Whether two inputs leave out the same thing.
    pub fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Resources(one), Self::Resources(other)) => one.map(|it| it.unknown) == other.map(|it| it.unknown),
            _ => self == other,
        }
    }

    /// What could hide a finding of this kind.
    pub fn of(kind: Kind, analysis: &Analysis, launch: Launch) -> Option<Self> {
        let info = &analysis.kernel.info;
        let has_doubtful_traffic = || analysis.doubtful_bytes() > 0;
        let lacks_block_size = launch.block_size.or(info.block_size).is_none();
        match kind {
            Kind::MeasuredSpills => analysis.kernel.code.profile.is_none().then_some(Self::Profile),
            Kind::Spills if analysis.spills.certainty() == Certainty::AtLeast => Some(Self::Callees),
            Kind::Spills | Kind::LoopSpills | Kind::LocalArray => has_doubtful_traffic().then_some(Self::SpillTags),
            // A device function is not launched, and its callers answer for its callees.
            _ if info.is_entry == Some(false) => None,
            Kind::Recursion | Kind::CalleeRegisters => info.awaits_link.then_some(Self::Callees),
            Kind::CannotLaunch => {
                let block_size = launch.block_size.or(info.block_size).or(Some(MAX_BLOCK_SIZE));
                let occupancy = Occupancy::of(info, Launch { block_size, ..launch });
                // What fits in the largest block fits in any.
                let is_settled =
                    occupancy.is_some_and(|it| !it.is_upper_bound() && (!lacks_block_size || it.blocks_per_sm > 0));
                (!is_settled).then_some(Self::Resources(occupancy.filter(|_| !lacks_block_size)))
            }
            Kind::BudgetOverflow => {
                let has_roles = analysis.rows.iter().any(|row| row.budget.is_some());
                (has_roles && (lacks_block_size || info.registers.is_none())).then_some(Self::Resources(None))
            }
            Kind::Occupancy => {
                let bound = Occupancy::of(info, launch).filter(|it| it.is_upper_bound());
                (bound.is_some() || info.registers.is_none() || info.awaits_link).then_some(Self::Resources(bound))
            }
            _ => None,
        }
    }
}
