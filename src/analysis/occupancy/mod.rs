//! How many blocks of a kernel fit on one multiprocessor, and what limits them.

use super::{Certainty, Figure};
use crate::sass::{Arch, DynamicShared, KernelInfo};
use std::fmt;

pub const WARP: u32 = 32;
/// The hardware hands out registers in multiples of this many per thread.
pub const REGISTER_GRANULE: u32 = 8;
pub const MAX_BLOCK_SIZE: u32 = 1024;
/// The most that a thread can have.
pub const MAX_REGISTERS: u32 = 255;
const VIRTUAL_RESOURCES: u32 = 128;
/// What sm_107 carves out on request.
const OVERSIZED_SHARED_BYTES: u32 = 328 * 1024;

/// What the user says about the launch, overriding what the input holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub block_size: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
}

/// One multiprocessor, with its shared memory carved out as large as it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multiprocessor {
    sm: u16,
    pub warps: u32,
    blocks: u32,
    pub shared_bytes: u32,
    /// From sm_90, named barriers come from a pool.
    barriers: Option<u32>,
}

impl Multiprocessor {
    pub fn of(arch: Arch) -> Option<Self> {
        let (warps, blocks, shared_kib, barriers) = match arch.sm {
            30 | 32 | 35 => (64, 16, 48, None),
            37 => (64, 16, 112, None),
            50 | 53 | 60 | 62 => (64, 32, 64, None),
            52 | 61 | 70 | 72 => (64, 32, 96, None),
            75 => (32, 16, 64, None),
            80 => (64, 32, 164, None),
            86 | 88 => (48, 16, 100, None),
            87 => (48, 16, 164, None),
            89 => (48, 24, 100, None),
            90 | 100 => (64, 32, 228, Some(64)),
            103 => (64, 32, 228, Some(32)),
            107 => (32, 16, 228, Some(16)),
            101 | 110 => (48, 24, 228, Some(24)),
            120 | 121 => (48, 24, 100, Some(24)),
            _ => return None,
        };
        Some(Self { sm: arch.sm, warps, blocks, shared_bytes: shared_kib * 1024, barriers })
    }

    /// The registers in all, and the most that one block may have.
    fn register_files(self) -> (u32, u32) {
        (if self.sm == 37 { 131_072 } else { 65_536 }, if matches!(self.sm, 32 | 53 | 62) { 32_768 } else { 65_536 })
    }

    /// The warps that the register file holds, whatever the block size.
    pub fn warps_by_registers(self, registers: u32) -> u32 {
        let (file, partitions) = (self.register_files().0, if self.sm == 60 { 2 } else { 4 });
        let per_warp = registers.clamp(1, 1024).next_multiple_of(REGISTER_GRANULE) * WARP;
        partitions * (file / partitions / per_warp)
    }

    /// The same, as far as there are slots for them.
    pub fn resident_warps(self, registers: u32) -> u32 {
        self.warps_by_registers(registers).min(self.warps)
    }

    /// The most registers at each number of warps that the register file holds, and those warps.
    pub fn register_steps(self) -> impl Iterator<Item = (u32, u32)> {
        let warps = move |registers: u32| self.resident_warps(registers);
        let is_last = move |&registers: &u32| registers == MAX_REGISTERS || warps(registers + 1) < warps(registers);
        (1..=MAX_REGISTERS).filter(is_last).map(move |registers| (registers, warps(registers)))
    }

    fn blocks_by_registers(self, registers: u32, warps: u32) -> u32 {
        let per_block = self.register_files().1;
        let assumed = registers.min(1024).next_multiple_of(REGISTER_GRANULE) * WARP * warps.next_multiple_of(4);
        // A block is checked as if its warps filled four partitions evenly.
        if registers > MAX_REGISTERS || assumed > per_block { 0 } else { self.warps_by_registers(registers) / warps }
    }

    fn blocks_by_shared(self, bytes: u64) -> Option<u32> {
        if self.sm < 70 && bytes > 48 * 1024 {
            return Some(0);
        }
        let taken = (bytes + self.reserved_shared()).next_multiple_of(self.shared_granule());
        let is_oversized = self.sm == 107 && taken > u64::from(self.shared_bytes);
        let carved_out = if is_oversized { OVERSIZED_SHARED_BYTES } else { self.shared_bytes };
        u64::from(carved_out).checked_div(taken).map(|blocks| blocks as u32)
    }

    /// The most that each of this many blocks can have.
    fn shared_per_block(self, blocks: u32) -> Option<u64> {
        let share = u64::from(self.shared_bytes.checked_div(blocks)?);
        (share - share % self.shared_granule()).checked_sub(self.reserved_shared())
    }

    fn reserved_shared(self) -> u64 {
        if self.sm >= 80 { 1024 } else { 0 }
    }

    fn shared_granule(self) -> u64 {
        if self.sm >= 80 { 128 } else { 256 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Registers,
    SharedMemory,
    Warps,
    Blocks,
    Barriers,
    TensorMemory,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Registers => "registers",
            Self::SharedMemory => "shared memory",
            Self::Warps => "warp slots",
            Self::Blocks => "block slots",
            Self::Barriers => "barriers",
            Self::TensorMemory => "tensor memory",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub block_size: u32,
    pub blocks_per_sm: u32,
    pub warps_per_sm: u32,
    pub max_warps_per_sm: u32,
    pub registers: u32,
    /// Static and dynamic. `None` when the input does not give the static size, which is then taken as zero.
    pub shared_bytes: Option<u64>,
    /// Why fewer blocks may fit than this says.
    pub unknown: Option<Unknown>,
    multiprocessor: Multiprocessor,
    /// The blocks that each resource other than registers allows.
    other_limits: [(Limit, Option<u32>); 5],
}

/// What an input leaves out that could lower occupancy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Linking may add registers and shared memory.
    Callees,
    StaticShared,
    DynamicShared,
}

impl Unknown {
    fn of(info: &KernelInfo, launch: Launch) -> Option<Self> {
        let lacks_dynamic_size = launch.dynamic_shared_bytes.or(info.dynamic_shared_bytes).is_none();
        if info.awaits_link {
            Some(Self::Callees)
        } else if info.shared_bytes.is_none() {
            Some(Self::StaticShared)
        } else {
            (lacks_dynamic_size && info.dynamic_shared != DynamicShared::Unused).then_some(Self::DynamicShared)
        }
    }
}

impl Occupancy {
    /// `None` unless the architecture, register count and block size are all known.
    pub fn of(info: &KernelInfo, launch: Launch) -> Option<Self> {
        let multiprocessor = Multiprocessor::of(info.arch?).filter(|_| info.is_entry != Some(false))?;
        let block_size = launch.block_size.or(info.block_size).filter(|&size| size > 0)?;
        let warps = block_size.div_ceil(WARP);
        let dynamic = launch.dynamic_shared_bytes.or(info.dynamic_shared_bytes).unwrap_or(0);
        let shared = u64::from(info.shared_bytes.unwrap_or(0)) + u64::from(dynamic);
        let other_limits = [
            (Limit::SharedMemory, multiprocessor.blocks_by_shared(shared)),
            (Limit::Warps, Some(if block_size > MAX_BLOCK_SIZE { 0 } else { multiprocessor.warps / warps })),
            (Limit::Blocks, Some(multiprocessor.blocks)),
            (Limit::Barriers, multiprocessor.barriers.and_then(|pool| pool.checked_div(info.barriers?))),
            (Limit::TensorMemory, info.virtual_resources.and_then(|count| VIRTUAL_RESOURCES.checked_div(count))),
        ];
        let without_registers = Self {
            block_size,
            blocks_per_sm: 0,
            warps_per_sm: 0,
            max_warps_per_sm: multiprocessor.warps,
            registers: 0,
            shared_bytes: info.shared_bytes.map(|_| shared),
            unknown: Unknown::of(info, launch),
            multiprocessor,
            other_limits,
        };
        Some(without_registers.with_registers(info.registers?))
    }

    pub fn is_upper_bound(self) -> bool {
        self.unknown.is_some()
    }

    pub fn figure(self) -> Figure<Self> {
        Figure::new(self, if self.unknown.is_some() { Certainty::AtMost } else { Certainty::Exact })
    }

    /// The most dynamic shared memory with which as many blocks fit, if its size is what is unknown.
    pub fn holds_up_to(self) -> Option<u64> {
        let static_bytes = self.shared_bytes.filter(|_| self.unknown == Some(Unknown::DynamicShared))?;
        self.multiprocessor.shared_per_block(self.blocks_per_sm)?.checked_sub(static_bytes)
    }

    /// The same launch of a kernel that used this many registers.
    pub fn with_registers(self, registers: u32) -> Self {
        let resized = Self { registers, ..self };
        let blocks_per_sm = resized.limits().map(|(_, blocks)| blocks).min().unwrap_or(0);
        Self { blocks_per_sm, warps_per_sm: blocks_per_sm * self.block_size.div_ceil(WARP), ..resized }
    }

    /// The blocks that each resource would allow by itself.
    pub fn limits(self) -> impl Iterator<Item = (Limit, u32)> {
        let warps = self.block_size.min(2 * MAX_BLOCK_SIZE).div_ceil(WARP);
        let registers = (Limit::Registers, self.multiprocessor.blocks_by_registers(self.registers, warps));
        std::iter::once(registers)
            .chain(self.other_limits.into_iter().filter_map(|(limit, blocks)| Some((limit, blocks?))))
    }

    pub fn limited_by(self) -> Vec<Limit> {
        self.limits().filter(|&(_, blocks)| blocks == self.blocks_per_sm).map(|(limit, _)| limit).collect()
    }

    pub fn percent(self) -> f64 {
        100.0 * f64::from(self.warps_per_sm) / f64::from(self.max_warps_per_sm)
    }

    /// The most registers at each level of occupancy, fewest registers first.
    pub fn steps(self) -> Vec<Self> {
        let all: Vec<Self> = (1..=MAX_REGISTERS).map(|registers| self.with_registers(registers)).collect();
        let levels = all.chunk_by(|a, b| a.blocks_per_sm == b.blocks_per_sm).filter_map(|level| level.last().copied());
        levels.filter(|step| step.blocks_per_sm > 0).collect()
    }

    /// The nearest level that fewer registers would reach.
    pub fn next_step(self) -> Option<Self> {
        self.steps().into_iter().rfind(|step| step.blocks_per_sm > self.blocks_per_sm)
    }
}

#[cfg(test)]
mod tests;
