//! A kernel's headline figures, each with how well it is known. Every view takes them from here.

use super::{AccessKind, Analysis, Estimate, Launch, Occupancy};
use crate::sass::{Flow, KernelInfo, Spills};
use std::collections::HashSet;
use std::fmt;

/// A figure that is not known at all is a `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    #[default]
    Exact,
    /// Worked out from what the code looks like, so it may be off either way.
    Inferred,
    AtMost,
    AtLeast,
}

impl Certainty {
    /// What stands before the figure.
    pub const fn mark(self) -> &'static str {
        match self {
            Self::Exact => "",
            Self::Inferred => "~",
            Self::AtMost => "<=",
            Self::AtLeast => ">=",
        }
    }
}

/// It prints with its mark, as in `~78`. Only [`Self::unmarked`] leaves that behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figure<T> {
    value: T,
    certainty: Certainty,
}

impl<T: Copy> Figure<T> {
    pub const fn new(value: T, certainty: Certainty) -> Self {
        Self { value, certainty }
    }

    /// For arithmetic, sorting, and formats that give the certainty in a field of its own.
    pub const fn unmarked(self) -> T {
        self.value
    }

    pub const fn certainty(self) -> Certainty {
        self.certainty
    }

    pub fn is_exact(self) -> bool {
        self.certainty == Certainty::Exact
    }

    /// A part of it, or something that rises and falls with it.
    pub fn map<U>(self, derive: impl FnOnce(T) -> U) -> Figure<U> {
        Figure { value: derive(self.value), certainty: self.certainty }
    }
}

impl<T: fmt::Display> fmt::Display for Figure<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", self.certainty.mark(), self.value))
    }
}

/// Small enough to keep for every kernel and build seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    pub registers: Option<Figure<u32>>,
    /// The most general registers that are live at once. `None` for a kernel with no code.
    pub peak: Option<Figure<u32>>,
    pub spills: Figure<Spills>,
    /// Local traffic that is not in `spills`, and could be spills.
    pub doubtful_bytes: u32,
    /// Bytes of local memory per thread. A device function answers for its own frame alone.
    pub stack: Option<Figure<u32>>,
    /// The part of `stack` that its own spills are seen to use.
    pub spill_slot_bytes: u32,
    pub occupancy: Option<Figure<Occupancy>>,
    pub instructions: u32,
    pub estimate: Option<Estimate>,
}

impl Figures {
    /// The one figure that needs no code.
    pub fn registers_of(info: &KernelInfo) -> Option<Figure<u32>> {
        let certainty = if info.awaits_link { Certainty::AtLeast } else { Certainty::Exact };
        info.registers.map(|registers| Figure::new(registers, certainty))
    }

    pub fn of(analysis: &Analysis, launch: Launch) -> Self {
        Self { estimate: Estimate::of(analysis, launch), ..Self::untimed(analysis, launch) }
    }

    /// Without the estimate, which takes longer than all the rest.
    pub fn untimed(analysis: &Analysis, launch: Launch) -> Self {
        let info = &analysis.kernel.info;
        let of_liveness = if analysis.approximate.is_empty() { Certainty::Exact } else { Certainty::Inferred };
        Self {
            registers: Self::registers_of(info),
            peak: analysis.peaks.first().map(|peak| Figure::new(peak.live.into(), of_liveness)),
            spills: analysis.spills,
            doubtful_bytes: analysis.doubtful_bytes(),
            stack: stack(analysis),
            spill_slot_bytes: spill_slot_bytes(analysis),
            occupancy: Occupancy::of(info, launch).map(Occupancy::figure),
            instructions: analysis.rows.len() as u32,
            estimate: None,
        }
    }
}

/// Before linking, or with recursion, only its own frame is known.
fn stack(analysis: &Analysis) -> Option<Figure<u32>> {
    let info = &analysis.kernel.info;
    let has_calls = || analysis.rows.iter().any(|row| matches!(row.flow, Flow::Call | Flow::OpaqueCall));
    let is_open = info.is_entry != Some(false) && (info.awaits_link || (info.stack_bytes.is_none() && has_calls()));
    let certainty = if is_open { Certainty::AtLeast } else { Certainty::Exact };
    Some(Figure::new(info.stack_bytes.or(info.frame_bytes)?, certainty))
}

fn spill_slot_bytes(analysis: &Analysis) -> u32 {
    let spills = analysis.rows.iter().filter_map(|row| row.memory).filter(|access| access.kind == AccessKind::Spill);
    let words: HashSet<i32> = spills.flat_map(|access| access.words()).collect();
    4 * words.len() as u32
}
