//! Source lines: the one to blame for a row, and the pressure on each.

use crate::analysis::{Analysis, Row};
use crate::sass::{Instruction, Location, LocationId};
use std::collections::BTreeMap;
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
        let location = own_location(analysis, row);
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
fn own_location(analysis: &Analysis, row: usize) -> Option<LocationId> {
    let at = |row: usize| analysis.instruction(row);
    let is_mma = |row: usize| at(row).text.contains("GMMA.");
    let inherits = |row: usize| row > 0 && at(row).location == at(row - 1).location;
    if !is_mma(row) {
        return at(row).location;
    }
    let opens = |&row: &usize| at(row).text.contains("WARPGROUP.ARRIVE") || (is_mma(row) && !inherits(row));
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinePressure {
    /// In order.
    pub rows: Vec<usize>,
    /// The most general registers on any of its rows.
    pub peak: u8,
    /// Stores and loads together.
    pub spill_bytes: u32,
}

impl LinePressure {
    fn of(analysis: &Analysis, mut rows: Vec<usize>) -> Self {
        rows.sort_unstable();
        rows.dedup();
        let own = rows.iter().map(|&row| &analysis.rows[row]);
        Self {
            peak: own.clone().map(|row| row.live).max().unwrap_or(0),
            spill_bytes: own.map(Row::spill_bytes).sum(),
            rows,
        }
    }
}

/// The rows that can run, by what `key` says of their instruction.
fn rows_by<K: Ord>(analysis: &Analysis, key: impl Fn(&Instruction) -> Option<K>) -> BTreeMap<K, Vec<usize>> {
    let mut rows: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    for row in (0..analysis.rows.len()).filter(|&row| analysis.rows[row].reachable) {
        if let Some(key) = key(analysis.instruction(row)) {
            rows.entry(key).or_default().push(row);
        }
    }
    rows
}

/// A line that calls an inlined function has that function's rows too.
pub fn line_pressure(analysis: &Analysis) -> BTreeMap<SourceLine, LinePressure> {
    let mut lines: BTreeMap<SourceLine, Vec<usize>> = BTreeMap::new();
    for (id, rows) in rows_by(analysis, |instruction| instruction.location) {
        for location in analysis.kernel.code.lines.chain(id) {
            lines.entry(location.into()).or_default().extend(&rows);
        }
    }
    lines.into_iter().map(|(line, rows)| (line, LinePressure::of(analysis, rows))).collect()
}

/// By line of the embedded PTX.
pub fn ptx_pressure(analysis: &Analysis) -> BTreeMap<u32, LinePressure> {
    let lines = rows_by(analysis, |instruction| instruction.ptx_line);
    lines.into_iter().map(|(line, rows)| (line.get(), LinePressure::of(analysis, rows))).collect()
}
