//! Which threads run each block, and how a warp's addresses fall, from running a few warps' integer arithmetic.
//!
//! Arguments are made up: large, and aligned. Each value keeps what went into it, so nothing rests on their accidents.

mod accesses;
mod comparisons;
mod integers;
mod machine;
mod operands;
mod patterns;
mod samples;
#[cfg(test)]
mod tests;
mod value;
mod walk;

pub use accesses::Visit;
pub use patterns::{Hint, LINE, Pattern, SECTOR, Spacing};
pub use walk::Ground;

use super::BlockId;
use crate::sass::{Flow, KernelInfo};
use index_vec::IndexVec;
use samples::{FAR_BLOCK, ORDINARY, Premise, Samples};
use std::collections::BTreeMap;
use value::{Mask, Reach, Sources};
use walk::Walk;

const FEW_LANES: u32 = 4;

/// Who runs some code, in an ordinary block of a large launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Crew {
    /// It is for the first or the last block, a ragged edge or an empty input.
    Nobody,
    OneThread,
    OneWarp,
    Many,
}

#[derive(Clone, Debug)]
pub struct Attendance {
    pub crew: Crew,
    /// Of the block's warps.
    pub share: f64,
    /// The same for each successor, unless every thread may go to any of them, or that depends on its block.
    pub onward: Option<Vec<f64>>,
    /// Only a few of each warp's lanes run it.
    pub is_thin: bool,
    threads: Mask,
}

impl Attendance {
    /// Whether other warps of the same block run that, as in a kernel with roles.
    pub fn is_beside(&self, other: &Self) -> bool {
        let shares_a_warp = |sample: usize| self.threads.0[sample] != 0 && other.threads.0[sample] != 0;
        self.crew != Crew::Nobody && other.crew != Crew::Nobody && !ORDINARY.into_iter().any(shares_a_warp)
    }
}

pub struct Threads {
    pub blocks: IndexVec<BlockId, Attendance>,
    /// By row.
    pub visits: Vec<Option<Visit>>,
    /// For rows with no visit.
    pub hints: BTreeMap<usize, Hint>,
    pub grid: Grid,
    /// It reads its thread's y or z, so a warp's addresses depend on the shape of its block.
    pub has_rows: bool,
    /// The threads along x of such a block, where its code shows that.
    pub row_width: Option<u32>,
    /// All the threads of a block would do the same.
    pub ignores_threads: bool,
}

/// The blocks that have work to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// Nothing tells its blocks apart: no index, no ticket from an atomic, and no callee.
    Indistinct,
    /// Later ones fail a test of their index, and write nothing.
    AtMost(u32),
    Unknown,
}

impl Grid {
    /// Fewer leave most of a large GPU idle.
    const FEW: u32 = 64;

    pub const fn is_small(self) -> bool {
        matches!(self, Self::Indistinct | Self::AtMost(..=Self::FEW))
    }
}

impl Threads {
    pub fn of(ground: Ground<'_>, info: &KernelInfo) -> Self {
        let mut samples = Samples::new(info, ground.body.code);
        let mut grid = None;
        loop {
            let walk = Walk::run(ground, &samples);
            if let Some(width) = walk.tile_width.filter(|_| samples.row_width.is_none()) {
                samples.row_width = Some(width);
                continue;
            }
            let writers = walk.memory.writers;
            let grid = *grid.get_or_insert_with(|| grid_of(ground, info, &samples, writers.blocks));
            let next = match samples.premise {
                // No code writes, or an ordinary block does.
                _ if writers.blocks == 0 || samples.share(writers.threads) > 0.0 => None,
                Premise::OrdinaryBlock => Some(Premise::FirstBlock),
                Premise::FirstBlock => Some(Premise::Nothing),
                Premise::Nothing => None,
            };
            if let Some(next) = next {
                samples.premise = next;
                continue;
            }
            let blocks =
                walk.visitors.iter().zip(&walk.leavers).map(|(&reach, ways)| attendance(&samples, reach, ways));
            return Self {
                blocks: blocks.collect(),
                visits: walk.memory.visits,
                hints: walk.memory.hints,
                grid,
                has_rows: samples.has_rows,
                row_width: samples.row_width,
                ignores_threads: !samples.tells_threads_apart && !may_tell_apart(ground, info),
            };
        }
    }

    pub fn pattern(&self, row: usize) -> Option<Pattern> {
        self.visits[row].map(|visit| visit.pattern)
    }
}

/// Without an index: by a ticket from an atomic, by where it runs, or in a callee or a caller.
fn may_tell_apart(Ground { body, .. }: Ground<'_>, info: &KernelInfo) -> bool {
    let may_tell = |row: usize| {
        ["SR_VIRT", "SR_SMID"].iter().any(|name| body.code.instructions[row].text.contains(name))
            || matches!(body.syntax(row).opcode, "ATOM" | "ATOMG")
            || body.rows[row].flow == Flow::OpaqueCall
    };
    info.is_entry != Some(true) || (0..body.rows.len()).any(may_tell)
}

fn grid_of(ground: Ground<'_>, info: &KernelInfo, samples: &Samples<'_>, writing: u32) -> Grid {
    match writing {
        _ if info.is_entry != Some(true) => Grid::Unknown,
        _ if samples.dimensions.is_empty() && !may_tell_apart(ground, info) => Grid::Indistinct,
        1.. if writing < u32::MAX && samples.dimensions == Sources::BLOCK_X => Grid::AtMost(writing),
        _ => Grid::Unknown,
    }
}

fn attendance(samples: &Samples<'_>, reach: Reach, ways: &[Mask]) -> Attendance {
    let Reach { threads: mask, is_thin, .. } = reach;
    // What only some blocks do is not for that reason rare.
    let share_of = |mask: Mask| {
        let is_elsewhere = samples.premise != Premise::FirstBlock && mask.0[FAR_BLOCK] != 0;
        Some(samples.share(mask)).filter(|&share| share > 0.0 || !is_elsewhere)
    };
    let share = share_of(mask).unwrap_or(1.0);
    let is_one_warp = share * f64::from(samples.warps) < 1.5;
    let crew = match () {
        () if share == 0.0 => Crew::Nobody,
        () if is_one_warp && ORDINARY.map(|sample| mask.0[sample].count_ones()).max() == Some(1) => Crew::OneThread,
        // The last sample alone may stand for a whole warpgroup.
        () if is_one_warp && mask.0[ORDINARY.start] != 0 && samples.warps > 1 && !samples.has_rows => Crew::OneWarp,
        () => Crew::Many,
    };
    let has_few_lanes = ORDINARY.map(|sample| mask.0[sample].count_ones()).max() <= Some(FEW_LANES);
    let is_thin = is_thin || (crew == Crew::Many && has_few_lanes && mask.0[ORDINARY.start] != 0);
    let by_block = |way: &Mask| (way.0[0] == 0) != (way.0[FAR_BLOCK] == 0) && samples.premise != Premise::FirstBlock;
    let is_open = ways.iter().all(|&way| way == mask) || ways.iter().any(by_block);
    let onward = ways.iter().map(|&way| share_of(way)).collect::<Option<_>>().filter(|_| !is_open);
    Attendance { crew, share, onward, is_thin, threads: mask }
}
