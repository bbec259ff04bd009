//! A block that no multiprocessor can hold.

use crate::analysis::{Analysis, Launch, Limit, Occupancy, WARP};

pub struct CannotLaunch {
    pub block_size: u32,
    pub obstacle: Obstacle,
    /// The most threads that a block can have. `None` if no size helps.
    pub largest_block: Option<u32>,
}

pub enum Obstacle {
    /// With the most that a thread may have in such a block.
    Registers {
        now: u32,
        allowed: u32,
    },
    SharedMemory {
        bytes: u64,
    },
    LaunchBounds,
    BlockSize,
}

impl CannotLaunch {
    pub fn find(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let info = &analysis.kernel.info;
        let now = Occupancy::of(info, launch)?;
        let is_in_bounds = |threads: u32| info.block_size.is_none_or(|bound| threads <= bound);
        let lacks = |limit| now.blocks_per_sm == 0 && now.limited_by().contains(&limit);
        let obstacle = if lacks(Limit::SharedMemory) {
            Obstacle::SharedMemory { bytes: now.shared_bytes? }
        } else if !is_in_bounds(now.block_size) {
            Obstacle::LaunchBounds
        } else if lacks(Limit::Warps) {
            Obstacle::BlockSize
        } else if lacks(Limit::Registers) {
            Obstacle::Registers { now: now.registers, allowed: now.steps().last()?.registers }
        } else {
            return None;
        };
        let fits = |&threads: &u32| {
            let resized = Occupancy::of(info, Launch { block_size: Some(threads), ..launch });
            is_in_bounds(threads) && resized.is_some_and(|it| it.blocks_per_sm > 0)
        };
        let largest_block = (1..=WARP).rev().map(|warps| warps * WARP).chain(info.block_size).filter(fits).max();
        Some(Self { block_size: now.block_size, obstacle, largest_block })
    }
}
