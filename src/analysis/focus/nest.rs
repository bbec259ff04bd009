//! What one loop does in a turn, and what kind of loop that makes it.

use crate::analysis::{Analysis, LoopId};
use crate::sass::{Class, Operation, Pipe};
use std::collections::BTreeMap;

/// The loads that show a sum to stream its input.
pub const STREAM_LOADS: u32 = 4;
/// Code with this much arithmetic is not led by a loop that has less.
pub const SMALLEST_TILE: f64 = 32.0;
/// A loop with no more instructions than this for each store computes nothing but addresses.
const BARE_STORE: f64 = 16.0;

/// A work loop, or the kernel.
#[derive(Clone, Default)]
pub struct Nest<'a> {
    /// The instructions of one turn, with those of its inner loops.
    pub turn: f64,
    /// Those of all its turns.
    pub weight: f64,
    pub inner: Vec<LoopId>,
    /// The instructions of one turn, without those of its inner loops.
    pub own: f64,
    /// Those of them on its longest path, if it has inner loops.
    pub own_on_path: f64,
    pub multiplies_matrices: bool,
    pub has_inner_products: bool,
    /// Its own arithmetic, apart from that of integers.
    pub math: f64,
    /// Some of that goes round to the next turn.
    pub accumulates: bool,
    pub global_loads: u32,
    pub writes_global: bool,
    pub has_barrier: bool,
    pub shuffles: bool,
    pub stores_shared: bool,
    pub reads_shared: bool,
    pub stores: u32,
    /// Its own accesses and floating point, by mnemonic.
    pub mix: BTreeMap<&'a str, u32>,
    /// The instructions of one of the source's turns, where a neighbour shows that the compiler unrolled it.
    pub rolled: Option<f64>,
    /// How many of those it has.
    pub unrolling: Option<u32>,
    /// It does what such a neighbour leaves over.
    pub is_leftover: bool,
    /// It brings a tile in, clears one or writes one out, for other loops.
    pub is_side_work: bool,
    /// One warp of the block runs it.
    pub is_lone: bool,
    pub is_outermost: bool,
    /// Its pipeline has nothing left to fetch, so it ends within the stages that were filled before it.
    pub is_drained: bool,
}

impl<'a> Nest<'a> {
    /// Its own instructions, without the compiler's unrolling.
    pub fn size(&self) -> f64 {
        self.rolled.unwrap_or(self.own)
    }

    /// What loops are compared by. Unrolling makes none do more work.
    pub fn merit(&self) -> f64 {
        self.weight * self.rolled.map_or(1.0, |rolled| rolled / self.own)
    }

    /// Whether it has several times each access and operation of the other, and no more.
    pub fn unrolls(&self, other: &Self) -> bool {
        let Some((one, two)) = self.mix.values().zip(other.mix.values()).next() else { return false };
        let times = one / two;
        let repeated = other.mix.iter().map(|(&mnemonic, count)| (mnemonic, count * times));
        let is_innermost = self.inner.is_empty() && other.inner.is_empty();
        is_innermost && times > 1 && repeated.eq(self.mix.iter().map(|(&mnemonic, &count)| (mnemonic, count)))
    }

    /// It clears memory, or copies a tile out of shared memory.
    pub fn only_stores(&self) -> bool {
        let does_more = self.global_loads > 0 || self.math > 0.0 || self.has_barrier || self.multiplies_matrices;
        let stays_in_shared = self.reads_shared && !self.writes_global;
        !does_more && !stays_in_shared && self.own <= BARE_STORE * f64::from(self.stores) + BARE_STORE
    }

    /// It halves a block's partial results in shared memory, or a warp's by shuffles, so it takes a few turns.
    pub fn folds_a_block(&self) -> bool {
        let stays_in_shared = self.reads_shared && self.stores_shared && self.global_loads == 0 && !self.writes_global;
        let folds_a_warp =
            self.shuffles && self.is_outermost && self.global_loads == 0 && !self.writes_global && !self.reads_shared;
        let folds = (stays_in_shared && self.has_barrier && self.own <= SMALLEST_TILE)
            || (folds_a_warp && self.own <= 2.0 * SMALLEST_TILE);
        folds && self.inner.is_empty()
    }

    pub fn turns(&self) -> f64 {
        self.weight / self.turn
    }

    /// It prepares for other code, so it is never where the work is.
    pub fn only_fills(&self) -> bool {
        let does_more = self.reads_shared || self.has_barrier || self.writes_global;
        let is_a_pass = self.is_outermost && self.accumulates;
        self.global_loads > 0 && self.stores_shared && !does_more && !is_a_pass && self.inner.is_empty()
    }

    pub const fn writes_back(&self) -> bool {
        self.writes_global && self.global_loads > 0
    }

    /// It does nothing but add up what it loads.
    pub fn sums(&self) -> bool {
        self.global_loads > 0 && self.math > 0.0 && self.stores == 0 && self.inner.is_empty()
    }

    /// It takes its input in tile by tile, or sums much of it up, so it is likely to run long.
    pub fn streams(&self) -> bool {
        self.global_loads > 0 && (self.has_barrier || (self.global_loads >= STREAM_LOADS && !self.writes_global))
    }

    pub fn add(&mut self, analysis: &'a Analysis, row: usize) {
        let effects = &analysis.rows[row].effects;
        let opcode = || analysis.instruction(row).syntax().opcode;
        self.turn += 1.0;
        self.own += 1.0;
        self.shuffles |= effects.pipe == Pipe::Shuffle;
        let accesses = effects.operation.accesses_memory() && effects.class != Class::ConstantMemory;
        if accesses || (matches!(effects.class, Class::Float | Class::Double | Class::Tensor)) {
            *self.mix.entry(analysis.instruction(row).syntax().mnemonic).or_default() += 1;
        }
        self.stores += u32::from(accesses && effects.operation != Operation::Load);
        let carried = analysis.rows[row].innermost_loop.map(|id| analysis.rows[analysis.loops[id].header].live_in);
        let is_float = matches!(effects.class, Class::Float | Class::Double | Class::Half);
        self.accumulates |= is_float && carried.is_some_and(|live| !(live & effects.writes & effects.reads).is_empty());
        match (effects.class, effects.operation) {
            (Class::Tensor, _) => self.multiplies_matrices |= opcode().ends_with("MMA"),
            (Class::Float | Class::Double | Class::Half, _) if effects.pipe != Pipe::Alu => self.math += 1.0,
            (_, Operation::SumOfProducts) => self.math += 1.0,
            (Class::SharedMemory, Operation::Store) => self.stores_shared = true,
            // It reads a count or a scale again, and no data.
            (Class::GlobalMemory, Operation::Load) if analysis.rereads_a_scalar(row) => {}
            (Class::GlobalMemory | Class::GenericMemory, Operation::Load) => {
                self.global_loads += 1;
                self.stores_shared |= opcode() == "LDGSTS";
            }
            (Class::SharedMemory, _) => self.reads_shared = true,
            (Class::GlobalMemory | Class::GenericMemory, _) => self.writes_global = true,
            (Class::Sync, _) => self.has_barrier |= opcode() == "BAR",
            _ => {}
        }
    }
}
