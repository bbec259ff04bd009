//! The source line to blame for a row.

use crate::analysis::{Analysis, LoopId};
use crate::sass::{Author, LineTable, Location, LocationId, Operation};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// How many rows back to look for the start of a batch of warpgroup MMAs.
const MAX_BATCH: usize = 256;
/// How many of a loop's rows are asked which function they are from.
const MAX_SAMPLES: usize = 256;
/// A loop is the user's if their lines make one part in this many of it.
const USERS_PART: usize = 8;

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

    /// A loop's branch back mostly carries the line of its `for` or `while`. Where it has that of a helper, which
    /// makes only a part of the loop, this is a line of the function that makes most of it.
    pub fn of_loop(analysis: &Analysis, id: LoopId) -> Option<Self> {
        let (shape, lines) = (&analysis.loops[id], &analysis.kernel.code.lines);
        let latch = location_of(analysis, shape.latch)?;
        let rows = shape.header.min(shape.latch)..=shape.header.max(shape.latch);
        let step = 1 + shape.header.abs_diff(shape.latch) / MAX_SAMPLES;
        let located = Vec::from_iter(rows.step_by(step).filter_map(|row| analysis.instruction(row).location));
        // ptxas loses the callers of some helpers, so an outermost function is known only by its file.
        let function = |frame: &Location| frame.inlined_at.ok_or_else(|| frame.file.clone());
        let mut sizes = HashMap::new();
        for frame in located.iter().flat_map(|&id| lines.chain(id)) {
            *sizes.entry(function(frame)).or_insert(0) += 1;
        }
        let holds_loop = |&id: &LocationId| sizes.get(&function(lines.get(id))) > Some(&(located.len() / 2));
        let mut frames = std::iter::once(latch).chain(located.iter().copied()).flat_map(|id| lines.frames(id));
        let kernel_file = |id: LocationId| lines.chain(id).last().map(|frame| &frame.file);
        let has_lost_callers =
            |&id: &LocationId| lines.get(latch).inlined_at.is_some() && kernel_file(id) != kernel_file(latch);
        let found = frames.find(|id| holds_loop(id) && !has_lost_callers(id)).unwrap_or(latch);
        let users = |&id: &LocationId| lines.chain(id).last().filter(|frame| frame.author == Author::User);
        // A helper that has lost its callers may make most of a loop that is the user's, whose first line is then its own.
        let first_of_users = located.iter().filter_map(users).min_by_key(|frame| frame.line);
        let is_users = located.iter().filter_map(users).count() * USERS_PART >= located.len()
            && lines.chain(found).all(|frame| frame.author != Author::User);
        Some(first_of_users.filter(|_| is_users).map_or_else(|| Self::preferred(lines, found), Self::from))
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
