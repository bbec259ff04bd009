//! The kinds of finding, by the names that JSON and `check --deny` use.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Kind {
    CannotLaunch,
    BudgetOverflow,
    SerializedWgmma,
    MeasuredSpills,
    LoopSpills,
    Spills,
    ParameterCopy,
    LocalArray,
    Recursion,
    GenericAccess,
    UncoalescedAccess,
    BankConflicts,
    Fp64,
    IdleValues,
    CostlyCall,
    CalleeRegisters,
    Occupancy,
    Budget,
    /// Where the time goes, ahead of findings that all cost little.
    Pace,
    Calm,
}

impl Kind {
    /// It sums the kernel up, and names no fault.
    pub const fn is_summary(self) -> bool {
        matches!(self, Self::Pace | Self::Calm)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        clap::ValueEnum::to_possible_value(self).map_or(Ok(()), |value| f.pad(value.get_name()))
    }
}
