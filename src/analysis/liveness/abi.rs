//! The calling convention, for calls whose other end is not in the listing.

use crate::analysis::graph::{Graph, record};
use crate::analysis::{BlockId, Row};
use crate::sass::{Flow, Reg, RegFile, RegSet};
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const ARGUMENTS: RangeInclusive<u32> = 4..=15;
const RETURN_ADDRESS: RangeInclusive<u32> = 20..=21;

fn registers(file: RegFile, numbers: impl Iterator<Item = u32>) -> RegSet {
    numbers.filter_map(|number| Reg::new(file, number)).collect()
}

/// What a callee may overwrite. Above R31, groups of four alternate between caller and callee.
pub static SCRATCH: LazyLock<RegSet> = LazyLock::new(|| {
    let general = (0..255).filter(|number| matches!(number, 0 | 3..=15) || (*number >= 32 && number % 8 < 4));
    registers(RegFile::R, general) | registers(RegFile::UR, 4..=35) | RegFile::P.all() | RegFile::UP.all()
});

/// Where results come back.
pub fn results() -> RegSet {
    registers(RegFile::R, ARGUMENTS)
}

/// For each opaque call and each return, the registers that the unseen side is taken to read.
///
/// A value that is written and never read must be meant for it. Arguments and results are packed
/// from R4 up, so the highest such register tells how many there are.
pub fn handed_over(graph: &Graph, rows: &[Row]) -> HashMap<usize, RegSet> {
    let unread_at_end = |mut unread: RegSet, block: BlockId| {
        for row in &rows[graph.blocks[block].rows.clone()] {
            unread = (unread - row.effects.reads) | row.effects.writes;
        }
        unread
    };
    let mut unread_after = graph.per_block(RegSet::EMPTY);
    let mut handed = HashMap::new();
    graph.solve_forward(|block| {
        let incoming =
            graph.blocks[block].predecessors.iter().fold(RegSet::EMPTY, |all, &from| all | unread_after[from]);
        let mut unread = unread_at_end(incoming, block);
        let last = graph.blocks[block].last();
        let highest = (unread & results()).iter().last().map_or(*ARGUMENTS.start(), Reg::number);
        let packed = registers(RegFile::R, *ARGUMENTS.start()..=highest);
        let beside_packed = match rows[last].flow {
            Flow::OpaqueCall => Some(unread & registers(RegFile::R, RETURN_ADDRESS)),
            // Restored registers go back to the caller too.
            Flow::Return => Some(unread - *SCRATCH),
            _ => None,
        };
        if let Some(others) = beside_packed {
            handed.insert(last, packed | others);
        }
        if rows[last].is_call() {
            unread -= *SCRATCH | registers(RegFile::R, RETURN_ADDRESS);
        }
        record(&mut unread_after[block], unread)
    });
    handed
}
