//! The source line to blame for a row.

use crate::analysis::Analysis;
use crate::sass::{Location, LocationId, Operation};
use std::fmt;
use std::sync::Arc;

/// Parts of the paths of code that users call and do not edit.
const TOOLKIT_PATHS: [&str; 7] = [
    "/cuda/",
    "/cuda-1",
    "/nvidia/cu",
    "/targets/x86_64-linux/",
    "/targets/sbsa-linux/",
    "NVIDIA GPU Computing Toolkit",
    "/triton/language/",
];

/// How many rows back to look for the start of a batch of warpgroup MMAs.
const MAX_BATCH: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
}

impl SourceLine {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line, inlined_at: None }
    }

    /// The innermost line behind `row` that is outside CUDA's and Triton's own headers.
    pub fn of(analysis: &Analysis, row: usize) -> Option<Self> {
        let location = location_of(analysis, row);
        let chain = || location.into_iter().flat_map(|id| analysis.kernel.code.lines.chain(id));
        let is_toolkits = |location: &Location| {
            let is_header = location.file.contains("include") || location.file.ends_with(".py");
            is_header && TOOLKIT_PATHS.iter().any(|part| location.file.contains(part))
        };
        chain().find(|location| !is_toolkits(location)).or_else(|| chain().last()).map(Self::from)
    }
}

/// ptxas often records no line for a warpgroup MMA, which then has that of whatever was scheduled before
/// it. The `WARPGROUP.ARRIVE` that opens its batch is nearer the truth.
pub fn location_of(analysis: &Analysis, row: usize) -> Option<LocationId> {
    let at = |row: usize| analysis.instruction(row);
    let is_mma = |row: usize| analysis.rows[row].effects.operation == Operation::WarpgroupMma;
    let inherits = |row: usize| row > 0 && at(row).location == at(row - 1).location;
    if !is_mma(row) {
        return at(row).location;
    }
    let opens = |&row: &usize| {
        analysis.rows[row].effects.operation == Operation::WarpgroupFence || (is_mma(row) && !inherits(row))
    };
    at((row.saturating_sub(MAX_BATCH)..=row).rev().find(opens).unwrap_or(row)).location
}

impl From<&Location> for SourceLine {
    fn from(location: &Location) -> Self {
        Self { file: location.file.clone(), line: location.line }
    }
}

/// Writes `sgemm.cu:12`.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location().fmt(f)
    }
}
