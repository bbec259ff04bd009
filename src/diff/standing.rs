//! A verdict in one word, to sort kernels by.

use super::{Quantity, Shift, Verdict};

/// In the order in which a reviewer should meet them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Worse,
    Mixed,
    Added,
    Removed,
    /// Nothing says whether for better or worse.
    #[default]
    Changed,
    Better,
    /// The code differs, and no figure that matters does.
    Trivial,
    Unchanged,
}

impl Standing {
    /// For a kernel that differs. `is_alike` is whether all that the verdict does not cover is much the same.
    pub fn of(verdict: &Verdict, is_alike: bool) -> Self {
        let shifts = || verdict.shifts.iter().filter(|shift| shift.quantity != Quantity::Peak);
        let is_of_registers = |shift: &&Shift| shift.quantity == Quantity::Registers;
        let is_faster = verdict.time.and_then(|ratio| ratio.is_faster());
        // Occupancy is a means to speed, and the estimate has weighed it.
        let is_weighed =
            |shift: &&Shift| is_faster.is_some() && matches!(shift.quantity, Quantity::Blocks | Quantity::Warps);
        let costs = shifts().filter(|it| !is_of_registers(it) && !is_weighed(it));
        let mut marks = Vec::from_iter(costs.filter_map(|it| it.is_better).chain(is_faster));
        marks.extend(verdict.findings.came.iter().map(|_| false));
        marks.extend(verdict.findings.went.iter().map(|_| true));
        // Registers matter for what they cost, so they count only when nothing else does.
        if marks.is_empty() {
            marks.extend(shifts().filter(is_of_registers).filter_map(|shift| shift.is_better));
        }
        match (marks.contains(&false), marks.contains(&true)) {
            (true, false) => Self::Worse,
            (true, true) => Self::Mixed,
            (false, true) => Self::Better,
            (false, false) if is_alike && shifts().count() == 0 => Self::Trivial,
            (false, false) => Self::Changed,
        }
    }

    pub const fn word(self) -> &'static str {
        match self {
            Self::Worse => "worse",
            Self::Mixed => "mixed",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Better => "better",
            Self::Trivial => "trivial",
            Self::Unchanged => "unchanged",
        }
    }
}
