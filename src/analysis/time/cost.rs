//! What an instruction asks of each unit.

use super::load::{Load, Part};
use super::rates::{ALU_LANES, MULTIPLY_LANES, REFILL_BYTES, Rates, SCHEDULERS};
use super::work::Work;
use crate::analysis::occupancy::WARP;
use crate::analysis::values::{Body, Value};
use crate::analysis::{AccessKind, BlockId, Crew, LINE, Pattern, Row, Runs, SECTOR, Spacing};
use crate::sass::{Class, Operation, Pipe, Product, RegFile, Syntax, access_bytes};
use index_vec::IndexVec;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// With every access a hit, and without what a guard may skip.
    pub least: Load,
    /// With global accesses as misses, and local ones as hits.
    pub likely: Load,
    /// The part of `likely` that is spills.
    pub spills: Load,
    /// What local accesses add if they miss.
    pub local_misses: Load,
    pub work: Work,
}

impl Cost {
    /// One warp's, from each block's for one run.
    pub fn total(blocks: &IndexVec<BlockId, Self>, runs: &Runs) -> Self {
        let mut total = Self::default();
        blocks.iter().zip(&runs.per_warp).for_each(|(cost, &times)| total.add(cost, times));
        total
    }

    /// What does not always run is no part of the least.
    pub fn add(&mut self, other: &Self, times: f64) {
        const ALWAYS: f64 = 0.99;
        self.least.add(&other.least, if times >= ALWAYS { 1.0 } else { 0.0 });
        self.likely.add(&other.likely, times);
        self.spills.add(&other.spills, times);
        self.local_misses.add(&other.local_misses, times);
        self.work.add(&other.work, times);
    }

    /// Returns how long it holds up the next of its kind.
    pub fn charge(&mut self, body: &Body, at: usize, setting: Setting, rates: &Rates) -> f64 {
        let row = &body.rows[at];
        let mut charge = Charge { cost: self, row, setting, longest: 0.0 };
        charge.busy(Part::Issue, 1.0, 1.0);
        if !row.never_runs() {
            match row.effects.class {
                Class::Tensor => charge.product(body, at, rates),
                Class::SharedMemory => charge.shared(&body.syntax(at), rates),
                Class::GlobalMemory | Class::GenericMemory | Class::Texture => charge.global(&body.syntax(at), rates),
                Class::LocalMemory => charge.local(rates),
                _ => charge.arithmetic(rates),
            }
        }
        charge.longest
    }
}

/// What is known of the threads that run an instruction.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Without one, an access is taken to have its lanes' addresses in a row.
    pub pattern: Option<Pattern>,
    /// What it moves comes from the DRAM.
    pub is_private: bool,
    pub crew: Crew,
}

impl Setting {
    /// The whole block reads one address, which other warps are likely to have fetched.
    pub fn is_broadcast(self) -> bool {
        self.pattern.is_some_and(|it| it.is_common)
    }
}

struct Charge<'a> {
    cost: &'a mut Cost,
    row: &'a Row,
    setting: Setting,
    longest: f64,
}

/// A scheduler's cycles for a warp's worth, of something that a multiprocessor does at this rate.
pub fn cycles(per_thread: f64, rate: f64) -> f64 {
    per_thread * f64::from(WARP) * SCHEDULERS / rate
}

/// The N of a product in tensor memory, if its descriptor is a constant.
pub fn columns(body: &Body, at: usize) -> Option<u32> {
    let descriptor = body.syntax(at).operands().find_map(|it| it.strip_prefix("idesc[")?.strip_suffix(']'))?;
    let Value::Constant(bits) = body.operand(descriptor, at, 0) else { return None };
    Some((bits >> 17 & 0x3f) as u32 * 8)
}

fn passes(pattern: Pattern, rates: &Rates) -> f64 {
    f64::from(pattern.passes * LINE) * SCHEDULERS / rates.cache_bytes
}

impl Charge<'_> {
    fn busy(&mut self, part: Part, least: f64, likely: f64) {
        if self.row.guard.is_none() || matches!(part, Part::Issue) {
            self.cost.least[part] += least;
        }
        let presence = self.setting.pattern.filter(|_| !matches!(part, Part::Issue)).map_or(100, |it| it.presence);
        self.cost.likely[part] += likely * f64::from(presence) / 100.0;
        if self.row.spill_bytes() > 0 {
            self.cost.spills[part] += likely;
        }
        if !matches!(part, Part::Misses | Part::Dram) {
            self.longest = self.longest.max(likely);
        }
    }

    fn exactly(&mut self, part: Part, cycles: f64) {
        self.busy(part, cycles, cycles);
    }

    fn arithmetic(&mut self, rates: &Rates) {
        let effects = &self.row.effects;
        let words = || f64::from(effects.writes.count(RegFile::R).max(1));
        match effects.pipe {
            Pipe::Fma => self.exactly(Part::Fma, cycles(words(), rates.fp32_lanes)),
            Pipe::Half => self.exactly(Part::Fma, cycles(1.0, rates.fp16_lanes)),
            Pipe::FmaHeavy | Pipe::WideMultiply => {
                let passes = if effects.pipe == Pipe::WideMultiply { 2.0 } else { 1.0 };
                self.exactly(Part::Fma, cycles(passes, rates.fp32_lanes));
                self.exactly(Part::FmaHeavy, cycles(passes, MULTIPLY_LANES));
            }
            Pipe::Alu => self.exactly(Part::Alu, cycles(1.0, ALU_LANES)),
            Pipe::Fp64 => self.exactly(Part::Fp64, cycles(1.0, rates.fp64_lanes)),
            Pipe::Special => self.exactly(Part::Special, cycles(1.0, rates.special_lanes)),
            Pipe::Shuffle => self.exactly(Part::Shared, cycles(4.0, rates.cache_bytes)),
            Pipe::Unlimited => {}
        }
        let is_sum = matches!(effects.operation, Operation::Add | Operation::Multiply | Operation::MultiplyAdd);
        if is_sum && !effects.reads.is_empty() {
            let each = if effects.operation == Operation::MultiplyAdd { 2.0 } else { 1.0 };
            self.cost.work.arithmetic += each * if effects.pipe == Pipe::Fma { words() } else { 1.0 };
        }
    }

    fn product(&mut self, body: &Body, at: usize, rates: &Rates) {
        let syntax = body.syntax(at);
        if syntax.opcode.starts_with("UTC") && syntax.opcode.ends_with("MMA") {
            return self.product_in_tensor_memory(body, at, rates);
        }
        let Some(product) = Product::of(&syntax) else { return };
        let is_group = self.row.effects.operation == Operation::WarpgroupMma;
        let of_halves = if is_group { rates.group_products } else { rates.warp_products };
        let rate = if product.input_bits == 64 {
            rates.fp64_products
        } else if syntax.opcode == "IMMA" && (syntax.has("8816") || syntax.has("8832")) {
            rates.small_integer_products * 8.0 / f64::from(product.input_bits)
        } else {
            of_halves * 16.0 / f64::from(product.input_bits)
        };
        self.exactly(Part::Tensor, f64::from(product.multiplies) * SCHEDULERS / rate);
        self.cost.work.arithmetic += 2.0 * f64::from(product.multiplies / WARP);
        if is_group {
            let has_shared_a = syntax.operands().nth(1).is_some_and(|operand| operand.starts_with("gdesc"));
            let bytes = product.b_bytes + if has_shared_a { product.a_bytes } else { 0 };
            self.exactly(Part::Shared, f64::from(bytes) / rates.cache_bytes);
        }
    }

    /// One warp starts it for the whole multiprocessor. Only its N sets its time, and that is in a descriptor.
    fn product_in_tensor_memory(&mut self, body: &Body, at: usize, rates: &Rates) {
        const FEWEST_COLUMNS: f64 = 8.0;
        const USUAL_COLUMNS: f64 = 128.0;
        let columns = columns(body, at).map(f64::from);
        let multiplies = |columns: f64| 128.0 * 16.0 * columns;
        let likely = multiplies(columns.unwrap_or(USUAL_COLUMNS));
        // One thread is elected to start it, so its guard skips nothing.
        self.cost.least[Part::Tensor] += multiplies(columns.unwrap_or(FEWEST_COLUMNS)) / rates.group_products;
        // Unless one warp is seen to run this code, each of a warpgroup answers for its quarter.
        let part = if self.setting.crew == Crew::Many { 1.0 } else { SCHEDULERS };
        self.cost.likely[Part::Tensor] += part * likely / rates.group_products;
        self.cost.work.arithmetic += 2.0 * part * likely / f64::from(WARP);
    }

    /// Threads that read the same words share them.
    fn shared(&mut self, syntax: &Syntax<'_>, rates: &Rates) {
        let effects = &self.row.effects;
        let full = cycles(access_bytes(syntax).max(4).into(), rates.cache_bytes);
        let can_share = effects.operation == Operation::Load && syntax.opcode != "LDSM" && self.row.spill_bytes() == 0;
        let least = if can_share || effects.operation != Operation::Load { (full / 2.0).max(SCHEDULERS) } else { full };
        let likely = match self.setting.pattern.filter(|it| it.spacing != Spacing::RunTime) {
            Some(pattern) => passes(pattern, rates),
            None if can_share => least.midpoint(full),
            None => full,
        };
        self.busy(Part::Shared, least.min(likely), likely);
    }

    fn global(&mut self, syntax: &Syntax<'_>, rates: &Rates) {
        let effects = &self.row.effects;
        // A bulk copy's size is not in its instruction.
        if !effects.operation.accesses_memory() || syntax.opcode.starts_with('U') {
            return;
        }
        let bytes = f64::from(access_bytes(syntax));
        let Setting { pattern, is_private, .. } = self.setting;
        let through_cache = pattern.map_or(cycles(bytes.max(4.0), rates.cache_bytes), |it| passes(it, rates));
        self.busy(Part::Cache, SCHEDULERS, through_cache);
        let per_thread = |sectors: u32| f64::from(sectors * SECTOR) / f64::from(WARP);
        // No code stages the same bytes twice in a row, whatever the made-up addresses say.
        let staged = |it: Pattern| if syntax.opcode == "LDGSTS" { it.bytes / SECTOR } else { 0 };
        let new_bytes = pattern.map_or(bytes, |it| per_thread(it.new_sectors.max(staged(it))));
        // The last block on this multiprocessor has left it in the L1 cache.
        let is_kept = pattern.is_some_and(|it| it.is_in_every_block) && self.row.innermost_loop.is_none();
        if !(self.setting.is_broadcast() || is_kept) || effects.operation != Operation::Load {
            let asked = match (pattern, effects.operation) {
                (None, _) => bytes,
                (Some(it), Operation::Load) => f64::from(it.bytes) / f64::from(WARP),
                // The L1 cache writes through.
                (Some(it), _) => per_thread(it.sectors),
            };
            self.busy(Part::Misses, 0.0, cycles(asked.max(new_bytes), rates.miss_bytes));
        }
        if is_private {
            self.busy(Part::Dram, 0.0, cycles(new_bytes, rates.dram_bytes));
        }
        match effects.operation {
            Operation::Load => self.cost.work.loaded += bytes,
            _ => self.cost.work.stored += bytes,
        }
    }

    fn local(&mut self, rates: &Rates) {
        let Some(access) = self.row.memory.filter(|access| access.kind != AccessKind::SharedSpill) else { return };
        let bytes = f64::from(access.bytes.max(4));
        self.exactly(Part::Cache, cycles(bytes, rates.cache_bytes));
        if access.is_store {
            // The L1 cache writes through.
            self.busy(Part::Misses, 0.0, cycles(bytes, rates.miss_bytes));
        } else {
            self.cost.local_misses[Part::Misses] += cycles(bytes, REFILL_BYTES);
        }
    }
}
