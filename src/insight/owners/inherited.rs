//! Finds the caller of an instruction that has no row of its own in the line table.
//!
//! ptxas often writes no row when only the caller changes. So when two calls of one wrapper are scheduled together,
//! the second's instructions get the first's caller. In the PTX, each still lies among its own.

use crate::analysis::{Analysis, BlockId};
use crate::sass::{Code, LineTable, LocationId};

/// How many rows of the table are searched on each side.
const MAX_NEIGHBOURS: usize = 64;

/// An instruction with a row of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Anchor {
    ptx_line: u32,
    location: LocationId,
    /// Only the calls in one block are scheduled together, though one PTX statement may reach into the next.
    block: BlockId,
}

/// The nearest anchor on one side with the same innermost line.
struct Twin<'a> {
    anchor: &'a Anchor,
    /// Those passed on the way.
    between: Vec<&'a Anchor>,
}

pub fn correct(analysis: &Analysis, locations: &mut [Option<LocationId>]) {
    let code = &analysis.kernel.code;
    let has_row = |row: usize| {
        let address = analysis.instruction(row).address;
        code.statements.binary_search_by_key(&address, |&(address, _)| address).is_ok()
    };
    let anchor = |row: usize| {
        let instruction = analysis.instruction(row);
        let block = analysis.graph.block_of(row);
        Some(Anchor { ptx_line: instruction.ptx_line?.into(), location: instruction.location?, block })
    };
    let mut anchors = Vec::from_iter((0..locations.len()).filter(|&row| has_row(row)).filter_map(anchor));
    anchors.sort();
    for row in (0..locations.len()).filter(|&row| !has_row(row)) {
        let stated = anchor(row).filter(|stated| locations[row] == Some(stated.location));
        if let Some(stated) = stated.filter(|stated| code.lines.get(stated.location).inlined_at.is_some()) {
            locations[row] = Some(likeliest(code, &anchors, stated));
        }
    }
}

fn likeliest(code: &Code, anchors: &[Anchor], stated: Anchor) -> LocationId {
    let lines = &code.lines;
    let (earlier, later) = anchors.split_at(anchors.partition_point(|anchor| anchor.ptx_line <= stated.ptx_line));
    let twins = [twin(lines, stated.location, earlier.iter().rev()), twin(lines, stated.location, later.iter())];
    let rivals = Vec::from_iter(twins.iter().flatten().map(|twin| twin.anchor.location).chain([stated.location]));
    let is_adjacent = |twin: &&Twin| {
        let call = telling_call(lines, twin.anchor.location, &rivals);
        twin.between.iter().all(|anchor| lines.frames(anchor.location).any(|id| id == call))
    };
    let adjacent = twins.iter().flatten().filter(is_adjacent).map(|twin| twin.anchor);
    let adjacent = adjacent.filter(|anchor| anchor.block == stated.block || !is_parted(code, anchor, &stated));
    let nearest = adjacent.min_by_key(|anchor| (is_parted(code, anchor, &stated), anchor.location != stated.location));
    nearest.unwrap_or(&stated).location
}

/// The embedded PTX has a blank line where each `.loc` was.
fn is_parted(code: &Code, one: &Anchor, other: &Anchor) -> bool {
    let between = one.ptx_line.min(other.ptx_line) as usize..one.ptx_line.max(other.ptx_line) as usize;
    let text = code.ptx.as_ref().and_then(|ptx| ptx.get(between)).unwrap_or_default();
    text.iter().any(|line| line.is_empty())
}

fn twin<'a>(lines: &LineTable, of: LocationId, outwards: impl Iterator<Item = &'a Anchor>) -> Option<Twin<'a>> {
    let wanted = lines.get(of);
    let mut between = Vec::new();
    for anchor in outwards.take(MAX_NEIGHBOURS) {
        let found = lines.get(anchor.location);
        if found.line == wanted.line && found.file == wanted.file {
            return Some(Twin { anchor, between });
        }
        between.push(anchor);
    }
    None
}

/// The outermost frame of a location that some rival lacks.
fn telling_call(lines: &LineTable, location: LocationId, rivals: &[LocationId]) -> LocationId {
    let is_shared = |&frame: &LocationId| rivals.iter().all(|&rival| lines.frames(rival).any(|id| id == frame));
    lines.frames(location).filter(|frame| !is_shared(frame)).last().unwrap_or(location)
}
