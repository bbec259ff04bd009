//! What is worth changing in a kernel, as typed facts without words. One diagnosis to a file.
//!
//! [`diagnose`] needs only an [`Analysis`] and leaves early where nothing applies, so a report can run it on every kernel.

mod bank_conflicts;
mod blind_spots;
mod budget;
mod budget_overflow;
mod callee_registers;
mod cannot_launch;
mod costly_call;
mod extra_passes;
mod fp64;
mod generic_access;
mod idle_values;
mod kind;
mod local_array;
mod loop_spills;
mod measured_spills;
mod occupancy;
mod pace;
mod parameter_copy;
mod recursion;
mod serialized_wgmma;
mod spills;
mod uncoalesced_access;

pub use bank_conflicts::BankConflicts;
pub use blind_spots::BlindSpot;
pub use budget::{RoleBudget, RoleBudgets, Split};
pub use budget_overflow::BudgetOverflow;
pub use callee_registers::{CalleeRegisters, Route};
pub use cannot_launch::{CannotLaunch, Obstacle};
pub use costly_call::CostlyCall;
pub use fp64::Fp64;
pub use generic_access::{GenericAccess, Pointer};
pub use idle_values::IdleValues;
pub use kind::Kind;
pub use local_array::LocalArray;
pub use loop_spills::LoopSpills;
pub use measured_spills::MeasuredSpills;
pub use occupancy::{Hindrance, OccupancyStep, Step, next_step, steps, target, warps};
pub use pace::{InnerLoop, Limiter, Pace, Phase, Surroundings};
pub use parameter_copy::ParameterCopy;
pub use recursion::{Recursion, RecursiveFunction};
pub use serialized_wgmma::{SerialCause, SerializedWgmma};
pub use spills::{Demand, Headroom, StraightSpills, traffic_of};
pub use uncoalesced_access::UncoalescedAccess;

use crate::analysis::{Analysis, Launch};
use crate::insight::Stack;
use std::collections::BTreeSet;

pub enum Diagnosis {
    CannotLaunch(CannotLaunch),
    BudgetOverflow(BudgetOverflow),
    SerializedWgmma(SerializedWgmma),
    LoopSpills(LoopSpills),
    Spills(StraightSpills),
    ParameterCopy(ParameterCopy),
    LocalArray(LocalArray),
    Recursion(Recursion),
    GenericAccess(GenericAccess),
    UncoalescedAccess(UncoalescedAccess),
    BankConflicts(BankConflicts),
    Fp64(Fp64),
    CostlyCall(CostlyCall),
    CalleeRegisters(CalleeRegisters),
    Occupancy(OccupancyStep),
    Budget(RoleBudgets),
}

/// What a finding is ranked by, least first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stake {
    /// A verdict that asks for no change.
    Nothing,
    /// The share of the estimated time that a fix would save.
    Time(f64),
    /// It outranks any estimate: a measurement, or a fault that defeats the kernel's design.
    Overriding,
    /// The kernel does not run.
    Fatal,
}

pub fn diagnose(analysis: &Analysis, launch: Launch) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    found.extend(CannotLaunch::find(analysis, launch).map(Diagnosis::CannotLaunch));
    found.extend(BudgetOverflow::find(analysis, launch).map(Diagnosis::BudgetOverflow));
    found.extend(SerializedWgmma::find(analysis).map(Diagnosis::SerializedWgmma));
    found.extend(LoopSpills::find(analysis).into_iter().map(Diagnosis::LoopSpills));
    found.extend(StraightSpills::find(analysis).map(Diagnosis::Spills));
    let stack = Stack::of(analysis);
    found.extend(ParameterCopy::find(&stack).into_iter().map(Diagnosis::ParameterCopy));
    found.extend(LocalArray::find(&stack).into_iter().map(Diagnosis::LocalArray));
    found.extend(Recursion::find(analysis).map(Diagnosis::Recursion));
    found.extend(GenericAccess::find(analysis, &stack).map(Diagnosis::GenericAccess));
    found.extend(UncoalescedAccess::find(analysis).map(Diagnosis::UncoalescedAccess));
    found.extend(BankConflicts::find(analysis).map(Diagnosis::BankConflicts));
    found.extend(Fp64::find(analysis).map(Diagnosis::Fp64));
    found.extend(CostlyCall::find(analysis, launch).into_iter().map(Diagnosis::CostlyCall));
    found.extend(CalleeRegisters::find(analysis, launch).map(Diagnosis::CalleeRegisters));
    found.extend(OccupancyStep::find(analysis, launch).ok().map(Diagnosis::Occupancy));
    found.extend(RoleBudgets::find(analysis, launch).map(Diagnosis::Budget));
    found
}

/// Those of [`diagnose`]. Idle values need owners, and measured spills a profile, so they are not among them.
pub fn kinds(analysis: &Analysis, launch: Launch) -> BTreeSet<Kind> {
    diagnose(analysis, launch).iter().map(Diagnosis::kind).collect()
}

impl Diagnosis {
    pub const fn kind(&self) -> Kind {
        match self {
            Self::CannotLaunch(_) => Kind::CannotLaunch,
            Self::BudgetOverflow(_) => Kind::BudgetOverflow,
            Self::SerializedWgmma(_) => Kind::SerializedWgmma,
            Self::LoopSpills(_) => Kind::LoopSpills,
            Self::Spills(_) => Kind::Spills,
            Self::ParameterCopy(_) => Kind::ParameterCopy,
            Self::LocalArray(_) => Kind::LocalArray,
            Self::Recursion(_) => Kind::Recursion,
            Self::GenericAccess(_) => Kind::GenericAccess,
            Self::UncoalescedAccess(_) => Kind::UncoalescedAccess,
            Self::BankConflicts(_) => Kind::BankConflicts,
            Self::Fp64(_) => Kind::Fp64,
            Self::CostlyCall(_) => Kind::CostlyCall,
            Self::CalleeRegisters(_) => Kind::CalleeRegisters,
            Self::Occupancy(_) => Kind::Occupancy,
            Self::Budget(_) => Kind::Budget,
        }
    }
}
