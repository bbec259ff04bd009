//! What bounds each loop, and a relative estimate of a kernel's time.
//!
//! The code alone cannot show cache misses, or what depends on data, so this ranks builds and predicts no time.

mod bound;
mod cost;
mod load;
mod pace;
mod rates;
mod saving;
#[cfg(test)]
mod tests;
mod work;

pub use bound::Bound;
pub use load::Unit;
pub use saving::Relief;
pub use work::Ratio;

use super::occupancy::WARP;
use super::{Analysis, BlockId, FunctionId, Launch, LoopId, LoopKind, Multiprocessor, Occupancy, Trips};
use cost::Cost;
use index_vec::{IndexVec, index_vec};
use load::{Load, Part};
use rates::{Rates, SCHEDULERS};
use work::{MainLoop, Work};

/// The share of their cycles that spills cost even while another unit is busier. Fitted to timings.
const SPILL_DRAG: f64 = 0.5;

/// All that does not depend on the launch.
pub struct Time {
    rates: Rates,
    /// One warp's, from start to end.
    total: Cost,
    /// One run of each, without its callee.
    blocks: IndexVec<BlockId, Cost>,
    /// One turn's, with the loops inside it counted once.
    turns: IndexVec<LoopId, Cost>,
    /// One warp's in each loop, without the loops inside it.
    own: IndexVec<LoopId, Cost>,
    has_control_codes: bool,
}

/// How the launch shares a multiprocessor out.
#[derive(Clone, Copy)]
struct Residence {
    /// On one scheduler.
    warps: f64,
    /// The share of local memory that does not fit in the L1 cache.
    local_misses: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// A warp's share of a scheduler's time.
    pub cycles: f64,
    /// That of its leading loop, if it has one.
    pub bound: Unit,
    sm: u16,
    work: Work,
    main_loop: Option<MainLoop>,
}

#[derive(Clone, Debug)]
pub struct LoopTime {
    /// The least that one turn can take of a scheduler's time.
    pub cycles: f64,
    /// The unit that sets those.
    pub least_bound: Unit,
    /// Once global accesses miss the cache, and what may be skipped is counted.
    pub bound: Bound,
    /// On those terms, and the busiest first.
    pub loads: Vec<UnitLoad>,
}

#[derive(Clone, Copy, Debug)]
pub struct UnitLoad {
    pub unit: Unit,
    pub cycles: f64,
    /// The part of them that spills add.
    pub spills: f64,
}

impl Time {
    pub fn of(analysis: &Analysis) -> Option<Self> {
        let rates = Rates::of(analysis.kernel.info.arch?).filter(|_| !analysis.rows.is_empty())?;
        let Analysis { graph, rows, loops, .. } = analysis;
        let runs = analysis.runs();
        let mut costs = pace::costs(analysis, &rates, Relief::default());
        let total = Cost::total(&costs, runs);

        let mut functions: IndexVec<FunctionId, Cost> = index_vec![Cost::default(); analysis.functions.len()];
        let mut turns = index_vec![Cost::default(); loops.len()];
        let mut own = turns.clone();
        let blocks = costs.clone();
        let turns_of = |id: LoopId| runs.per_call[graph.block_of(loops[id].header)].max(f64::MIN_POSITIVE);
        for &id in &graph.postorder {
            let block = &graph.blocks[id];
            if let Some(callee) = block.callee {
                costs[id].add(&functions[rows[graph.blocks[callee].rows.start].function], 1.0);
            }
            let first = &rows[block.rows.start];
            functions[first.function].add(&costs[id], runs.per_call[id]);
            if let Some(inner) = first.innermost_loop {
                turns[inner].add(&costs[id], runs.per_call[id] / turns_of(inner));
                own[inner].add(&costs[id], runs.per_warp[id]);
            }
        }
        for (id, shape) in loops.iter_enumerated() {
            let (turn, entries) = (turns[id], runs.loops[id].entries);
            shape.parent.into_iter().for_each(|parent| turns[parent].add(&turn, entries / turns_of(parent)));
        }
        let has_control_codes = analysis.kernel.why_no_control_codes().is_none();
        Some(Self { rates, total, blocks, turns, own, has_control_codes })
    }

    /// `registers` stands in for the kernel's own count.
    fn residence(&self, analysis: &Analysis, launch: Launch, registers: Option<u32>) -> Option<Residence> {
        let info = &analysis.kernel.info;
        let multiprocessor = Multiprocessor::of(info.arch?).filter(|_| self.has_control_codes)?;
        let registers = registers.or(info.registers)?;
        let occupancy = Occupancy::of(info, launch).map(|it| it.with_registers(registers));
        let by_registers = multiprocessor.resident_warps(registers);
        let warps = Some(occupancy.map_or(by_registers, |it| it.warps_per_sm)).filter(|&warps| warps > 0)?;
        let shared = occupancy.map_or(0, |it| it.shared_bytes.unwrap_or(0) * u64::from(it.blocks_per_sm));
        let room = (self.rates.cache_kib * 1024.0 - shared as f64).max(0.0);
        let local = f64::from(info.stack_bytes.or(info.frame_bytes).unwrap_or(0)) * f64::from(warps * WARP);
        let local_misses = (1.0 - room / local.max(1.0)).max(0.0);
        Some(Residence { warps: (f64::from(warps) / SCHEDULERS).max(1.0), local_misses })
    }

    pub fn of_loop(&self, analysis: &Analysis, id: LoopId, launch: Launch) -> LoopTime {
        let residence = self.residence(analysis, launch, None);
        let warps = residence.map(|it| it.warps);
        let turn = &self.turns[id];
        let likely = likely(turn, residence);
        let mut without = turn.likely;
        without.add(&turn.spills, -1.0);
        let loads = likely.by_unit(warps).into_iter().zip(without.by_unit(warps));
        let mut loads = Vec::from_iter(loads.map(|((unit, cycles), (_, rest))| {
            let spills = if turn.spills[Part::Issue] > 0.0 { cycles - rest } else { 0.0 };
            UnitLoad { unit, cycles, spills }
        }));
        loads.sort_by(|one, other| one.cycles.total_cmp(&other.cycles));
        loads.reverse();
        let (least_bound, cycles) = turn.least.busiest(warps);
        LoopTime { cycles, least_bound, bound: Bound::of(&likely, warps), loads }
    }

    /// Of a loop without those inside it.
    pub fn own_bound(&self, analysis: &Analysis, id: LoopId, launch: Launch) -> Bound {
        let residence = self.residence(analysis, launch, None);
        Bound::of(&likely(&self.own[id], residence), residence.map(|it| it.warps))
    }

    /// Whether a block would be done with every unit sooner than the GPU can start the next.
    pub fn outruns_dispatch(&self, block_size: u32) -> bool {
        let busy = self.total.likely.busiest(None).1 * f64::from(block_size.div_ceil(WARP)) / SCHEDULERS;
        self.rates.block_cycles.is_some_and(|cycles| busy < bound::CLOSE * cycles)
    }

    /// What a warp takes to stream this many bytes for each thread.
    pub fn streaming_cycles(&self, bytes: usize) -> f64 {
        cost::cycles(bytes as f64, self.rates.dram_bytes)
    }

    /// As on chips for graphics and inference.
    pub fn has_few_fp64_units(&self) -> bool {
        self.rates.fp64_lanes < self.rates.special_lanes
    }

    /// Of a turn of that loop, or of the kernel's longest path.
    pub fn bound(&self, analysis: &Analysis, id: Option<LoopId>, launch: Launch) -> Bound {
        let Some(id) = id else { return self.bound_along(analysis, &analysis.longest_path(None), launch) };
        let residence = self.residence(analysis, launch, None);
        Bound::of(&likely(&self.turns[id], residence), residence.map(|it| it.warps))
    }

    /// Of one run of each block that these rows, which are in order, are in.
    pub fn bound_along(&self, analysis: &Analysis, rows: &[usize], launch: Launch) -> Bound {
        let mut blocks = Vec::from_iter(rows.iter().map(|&row| analysis.graph.block_of(row)));
        blocks.dedup();
        let mut cost = Cost::default();
        blocks.into_iter().for_each(|id| cost.add(&self.blocks[id], analysis.threads().blocks[id].share));
        let residence = self.residence(analysis, launch, None);
        Bound::of(&likely(&cost, residence), residence.map(|it| it.warps))
    }

    fn main_loop(&self, analysis: &Analysis) -> Option<MainLoop> {
        let runs = &analysis.runs().loops;
        let id = analysis.costliest_loop()?;
        let is_open = |&id: &LoopId| matches!(runs[id].trips, Trips::Unknown { .. });
        let open = std::iter::successors(Some(id), |&inner| analysis.loops[inner].parent).find(is_open);
        let step = match open.map(|id| runs[id].trips) {
            Some(Trips::Unknown { step }) => step,
            _ => None,
        };
        let counted = open.unwrap_or(id);
        Some(MainLoop { work: self.turns[counted].work, turns: runs[counted].turns, is_open: open.is_some(), step })
    }
}

impl Analysis {
    pub fn multiplies_tiles(&self) -> bool {
        pace::multiplies_tiles(&self.body())
    }

    /// The N of a product in tensor memory, where the code shows it.
    pub fn product_columns(&self, row: usize) -> Option<u32> {
        cost::columns(&self.body(), row)
    }

    pub fn costliest_loop(&self) -> Option<LoopId> {
        self.ranked_loops().into_iter().next().filter(|&id| self.runs().loops[id].kind == LoopKind::Work)
    }

    /// The costliest work loop first, then the rest of those, the waits and the compiler's own.
    /// A loop's cost leaves out the loops inside it.
    pub fn ranked_loops(&self) -> Vec<LoopId> {
        let mut costs: IndexVec<LoopId, f64> = index_vec![0.0; self.loops.len()];
        let sampled = self.kernel.code.profile.as_ref().filter(|profile| profile.total.samples > Some(0));
        for (block, &runs) in self.graph.blocks.iter().zip(&self.runs().per_warp) {
            let Some(id) = self.rows[block.rows.start].innermost_loop else { continue };
            match (sampled, self.time()) {
                (Some(profile), _) => costs[id] += profile.sum(block.rows.clone()).samples.unwrap_or(0) as f64,
                (None, Some(time)) => costs[id] = time.own[id].likely.busiest(None).1,
                (None, None) => costs[id] += runs * block.rows.len() as f64,
            }
        }
        let kind = |id: LoopId| self.runs().loops[id].kind;
        let mut ranked = Vec::from_iter(costs.indices());
        ranked.sort_by(|&one, &other| kind(one).cmp(&kind(other)).then(costs[other].total_cmp(&costs[one])));
        ranked
    }
}

impl Estimate {
    /// `None` unless the architecture's rates, the control codes and the register count are known, and it can launch.
    pub fn of(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let time = analysis.time().filter(|_| analysis.kernel.info.is_entry != Some(false))?;
        let residence = time.residence(analysis, launch, None)?;
        Some(Self {
            cycles: joined(&time.total, Some(residence)),
            bound: time.bound(analysis, analysis.leading_loops().first().copied(), launch).unit,
            sm: analysis.kernel.info.arch?.sm,
            work: time.total.work,
            main_loop: time.main_loop(analysis),
        })
    }
}

fn likely(cost: &Cost, residence: Option<Residence>) -> Load {
    let mut load = cost.likely;
    load.add(&cost.local_misses, residence.map_or(0.0, |it| it.local_misses));
    load
}

/// The busiest unit and the warps' own waits overlap only in part.
fn joined(cost: &Cost, residence: Option<Residence>) -> f64 {
    // Builds of one kernel stream the same bytes, which would hide how they differ.
    let mut cached = *cost;
    cached.likely[Part::Dram] = 0.0;
    joined_with_dram(&cached, residence)
}

fn joined_with_dram(cost: &Cost, residence: Option<Residence>) -> f64 {
    let load = likely(cost, residence);
    let waits = residence.map_or(0.0, |it| load[Part::Alone] / it.warps);
    load.busiest(None).1.hypot(waits) + SPILL_DRAG * cost.spills[Part::Cache]
}
