//! The warps that stand for a launch, and what they find in special registers and parameters.

use super::value::{Lanes, Mask, Sources, Word};
use crate::analysis::occupancy::WARP;
use crate::sass::{Code, KernelInfo, Parameter};
use std::ops::Range;

pub const COUNT: usize = 8;
/// The first, second, middle and last warps of an ordinary block.
pub const ORDINARY: Range<usize> = 0..4;
pub const MIDDLE_WARP: usize = 2;
/// It takes the other side of a choice between layouts that could go either way.
pub const OTHER_CHOICE: usize = MIDDLE_WARP;
/// Each of the rest differs from the very first in one way.
pub const OTHER_ARGUMENTS: usize = 4;
pub const FIRST_BLOCK: usize = 5;
pub const FAR_BLOCK: usize = 6;
/// Few threads along x, as a block of two dimensions may have.
pub const NARROW_BLOCK: usize = 7;

/// It divides by most of what a block's index is folded by.
pub const FAR_INDEX: u32 = 240;
const NARROW_WIDTH: u32 = 8;
/// Odd, or its product with an aligned argument would overflow to nothing.
const GRID_SIZE: u32 = 1057;
const USUAL_BLOCK_SIZE: u32 = 256;
/// Made-up arguments are above this and aligned, so they pass for both pointers and large sizes.
const LARGE: u32 = 1 << 24;
pub const ARGUMENT_ALIGNMENT: u32 = 256;

/// What is taken for granted. Each is tried in turn, until the kernel is seen to do something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Premise {
    OrdinaryBlock,
    FirstBlock,
    Nothing,
}

pub struct Samples<'a> {
    pub premise: Premise,
    pub warps: u32,
    pub knows_block_size: bool,
    /// It reads its thread's y or z, so how its threads fall into warps is not known.
    pub has_rows: bool,
    /// The threads along x of such a block, where its code shows that.
    pub row_width: Option<u32>,
    /// It reads its thread's index, or its lane's.
    pub tells_threads_apart: bool,
    /// The dimensions of the grid that it reads.
    pub dimensions: Sources,
    /// Where the block's size is in constant bank 0. The grid's follows.
    launch_offset: u32,
    parameters: &'a [Parameter],
}

impl<'a> Samples<'a> {
    pub fn new(info: &'a KernelInfo, code: &Code) -> Self {
        let special = Vec::from_iter(code.instructions.iter().filter_map(|it| Some(it.text.split_once(" SR_")?.1)));
        let dimensions = special.iter().filter_map(|name| dimension(name.strip_prefix("CTAID.")?));
        Self {
            premise: Premise::OrdinaryBlock,
            warps: info.block_size.unwrap_or(USUAL_BLOCK_SIZE).div_ceil(WARP).clamp(1, WARP),
            knows_block_size: info.block_size.is_some(),
            has_rows: special.iter().any(|name| matches!(*name, "TID.Y" | "TID.Z")),
            tells_threads_apart: special
                .iter()
                .any(|name| ["TID.", "LANEID", "MASK"].iter().any(|it| name.contains(it))),
            row_width: None,
            dimensions: dimensions.collect(),
            launch_offset: match info.arch.map(|arch| arch.sm) {
                Some(100..) => 0x360,
                Some(..70) => 0x8,
                _ => 0,
            },
            parameters: &info.parameters,
        }
    }

    /// Its number in its block.
    fn warp(&self, sample: usize) -> u32 {
        [0, 1, self.warps / 2, self.warps - 1].get(sample).map_or(0, |&warp| warp.min(self.warps - 1))
    }

    /// Of an ordinary block's warps, those with a thread in the mask. A sample stands for the warps up to the next.
    pub fn share(&self, mask: Mask) -> f64 {
        let is_in = |&warp: &u32| ORDINARY.rev().find(|&it| self.warp(it) <= warp).is_some_and(|it| mask.0[it] != 0);
        (0..self.warps).filter(is_in).count() as f64 / f64::from(self.warps)
    }

    /// The last sampled warp is the block's last.
    pub const fn has_whole_block(&self) -> bool {
        self.knows_block_size && !self.has_rows
    }

    pub fn first_thread(&self) -> Mask {
        Mask(std::array::from_fn(|sample| u32::from(self.warp(sample) == 0)))
    }

    fn width(&self, sample: usize) -> u32 {
        match sample {
            _ if let Some(width) = self.row_width => width,
            NARROW_BLOCK if self.has_rows => NARROW_WIDTH,
            _ if self.has_rows => WARP,
            OTHER_ARGUMENTS if !self.knows_block_size => USUAL_BLOCK_SIZE / 2,
            _ => self.warps * WARP,
        }
    }

    pub fn block(&self, sample: usize) -> u32 {
        match sample {
            FAR_BLOCK => FAR_INDEX,
            FIRST_BLOCK => 0,
            _ => u32::from(self.premise != Premise::FirstBlock),
        }
    }

    pub fn special(&self, name: &str) -> Option<Word> {
        let thread = |sample: usize, lane: u32| self.warp(sample) * WARP + lane;
        let by_lane = |value: &dyn Fn(usize, u32) -> u32| Word::new(Lanes::by_lane(value), Sources::THREAD);
        Some(match name {
            "TID.X" => by_lane(&|sample, lane| thread(sample, lane) % self.width(sample)),
            "TID.Y" => by_lane(&|sample, lane| thread(sample, lane) / self.width(sample)),
            "TID.Z" => Word::new(Lanes::splat(0), Sources::THREAD | Sources::UNSURE),
            "LANEID" => by_lane(&|_, lane| lane),
            "EQMASK" => by_lane(&|_, lane| 1 << lane),
            "LTMASK" => by_lane(&|_, lane| !(u32::MAX << lane)),
            "LEMASK" => by_lane(&|_, lane| u32::MAX >> (WARP - 1 - lane)),
            "GEMASK" => by_lane(&|_, lane| u32::MAX << lane),
            "GTMASK" => by_lane(&|_, lane| !(u32::MAX >> (WARP - 1 - lane))),
            "CgaCtaId" => Word::new(Lanes::splat(0), Sources::UNSURE),
            _ => Word::new(Lanes::by_lane(|sample, _| self.block(sample)), dimension(name.strip_prefix("CTAID.")?)?),
        })
    }

    pub fn constant(&self, bank: u32, offset: u32) -> Word {
        let of_block = if self.has_whole_block() { Sources::empty() } else { Sources::UNSURE };
        let is_high_half = self.parameters.iter().any(|it| it.bytes == 8 && it.offset + 4 == offset);
        match (bank, offset.wrapping_sub(self.launch_offset)) {
            (0, 0) => Word::new(Lanes::by_lane(|sample, _| self.width(sample)), of_block),
            (0, 4) => Word::new(Lanes::by_lane(|sample, _| self.warps * WARP / self.width(sample)), of_block),
            (0, 8) => Word::new(Lanes::splat(1), of_block),
            (0, 12 | 16 | 20) => Word::new(Lanes::splat(GRID_SIZE), Sources::ARGUMENT),
            (0, _) if is_high_half => Word::new(Lanes::splat(0), Sources::RUN_TIME | Sources::HIGH_HALF),
            (0, _) => Word::new(Lanes::by_lane(|sample, _| made_up(offset, sample)), Sources::ARGUMENT),
            _ => Word::new(Lanes::by_lane(|sample, _| made_up(bank << 16 | offset, sample)), Sources::RUN_TIME),
        }
    }
}

/// What is at a place that only a run would show. Threads that read the same place agree.
pub fn made_up(place: u32, sample: usize) -> u32 {
    let mixed = (place ^ place >> 15).wrapping_add(1 + u32::from(sample == OTHER_ARGUMENTS)).wrapping_mul(0x9e37_79b1);
    LARGE | (((mixed ^ mixed >> 13).wrapping_mul(0x85eb_ca6b) >> 16) * ARGUMENT_ALIGNMENT)
}

fn dimension(letter: &str) -> Option<Sources> {
    match letter {
        "X" => Some(Sources::BLOCK_X),
        "Y" => Some(Sources::BLOCK_Y),
        "Z" => Some(Sources::BLOCK_Z),
        _ => None,
    }
}
