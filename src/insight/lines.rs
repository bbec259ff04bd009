//! The source line to blame for a row.

use crate::analysis::Analysis;
use crate::sass::{LineTable, Location, LocationId, Operation};
use std::fmt;
use std::sync::Arc;

/// How many rows back to look for the start of a batch of warpgroup MMAs.
const MAX_BATCH: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
}

impl SourceLine {
    pub fn location(&self) -> Location {
        Location::new(self.file.clone(), self.line, None)
    }

    pub fn of(analysis: &Analysis, row: usize) -> Option<Self> {
        Some(Self::preferred(&analysis.kernel.code.lines, location_of(analysis, row)?))
    }

    /// The user's innermost line in an inline chain, or with none, a library's that is more than a wrapper.
    pub fn preferred(lines: &LineTable, location: LocationId) -> Self {
        lines.chain(location).min_by_key(|frame| frame.author).unwrap_or(lines.get(location)).into()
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
