//! The unit that likely limits some work: the estimate's, unless the code shows more than that can see.

use super::{Bulk, Fall, Work};
use crate::analysis::{Analysis, Bound, Launch, LoopId, Unit};
use crate::sass::{Class, Operation};
use std::collections::BTreeSet;

/// With over one instruction in this many in inner loops of unknown count, a turn's load is a guess.
const GUESSED_PART: usize = 6;
/// With over one in this many an atomic, contention decides.
const ATOMIC_PART: usize = 10;
/// With this many bytes loaded for each operation, the DRAM may be slower than even a few FP64 units.
const STREAMING: usize = 4;
/// For a thread.
const TILE_BYTES: usize = 64;
const ROWS_A_PRODUCT: usize = 16;
const FLOATS_A_PRODUCT: usize = 4;
const FEW_COLUMNS: u32 = 32;
/// Instructions that take this share of the time that their data need to stream may be the limit.
const BUSY_ISSUE: f64 = 0.6;
const MANY_ACCESSES: usize = 4;

impl Work<'_> {
    pub fn likely_bound(&self, analysis: &Analysis, launch: Launch) -> Option<Bound> {
        let code = &self.code;
        let bound @ Bound { unit, rival, third, .. } = self.estimated_bound(analysis, launch)?;
        let has_small_tiles = bound.units().all(|it| matches!(it, Unit::Shared | Unit::Tensor)) && rival.is_some();
        let is_by_warpgroup = code.count(|it| it.operation == Operation::WarpgroupMma) > 0;
        let is_fed_small_tiles = has_small_tiles && is_by_warpgroup && self.bulk.is_some();
        let doubles = code.count(|it| it.unit == Unit::Fp64);
        let (unit, rival) = match unit {
            // A few lanes take as long in the FP64 unit as all would.
            _ if unit != Unit::Fp64 && !self.thin_rows.is_empty() => return None,
            _ if self.may_stay_in_shared(analysis) => return None,
            // One thread starts those, and what it waits for is their operands or their end.
            _ if self.narrow_products(analysis).is_some() => (Unit::Memory, None),
            _ if code.count(|it| it.unit == Unit::Tensor && it.opcode.starts_with("UTC")) > 0 => {
                (Unit::Tensor, Some(Unit::Memory))
            }
            // The estimate does not know how much a bulk copy brings.
            _ if self.bulk.is_some() && unit != Unit::Memory && !analysis.multiplies_tiles() => {
                (Unit::Memory, Some(unit))
            }
            Unit::Latency => (unit, rival),
            _ if unit != Unit::Memory && self.alternates_with_products(analysis) => (Unit::Latency, Some(unit)),
            _ if self.takes_tickets(analysis)
                || self.loads_then_meets(analysis)
                || (unit != Unit::Shared && self.awaits_own_copies(analysis)) =>
            {
                (Unit::Latency, Some(unit))
            }
            Unit::Memory | Unit::Shared if self.serial_waits.is_some() && rival.is_none_or(|it| it == Unit::Memory) => {
                (unit, Some(Unit::Latency))
            }
            // What reads a tile so few times must fetch tiles fast.
            Unit::Shared if is_fed_small_tiles => (Unit::Memory, Some(Unit::Tensor)),
            // The tensor cores of most chips are slower than the fastest's, whose rate is taken.
            Unit::Shared if has_small_tiles => (Unit::Tensor, Some(unit)),
            Unit::Alu | Unit::Issue | Unit::Fma
                if rival != Some(Unit::Memory) && self.has_unknown_accesses(analysis) =>
            {
                (unit, Some(Unit::Memory))
            }
            Unit::Fp64 if rival.is_none() && code.loaded_bytes >= STREAMING * doubles => (unit, Some(Unit::Memory)),
            // A loop that writes out each turn's results is no product of tiles that other blocks share.
            Unit::Shared if rival.is_none() && self.goes_in_steps(analysis) && code.loaded_bytes >= TILE_BYTES => {
                (Unit::Memory, Some(unit))
            }
            // The bulk copies of a tile that small are as likely a limit as its reads.
            Unit::Tensor if is_fed_small_tiles => (unit, Some(Unit::Memory)),
            _ => (unit, rival),
        };
        let third =
            [third, Some(bound.unit), bound.rival].into_iter().flatten().find(|&it| it != unit && Some(it) != rival);
        let third = third.filter(|_| code.count(|it| it.opcode.starts_with("UTC")) == 0);
        Some(Bound { unit, rival, third, is_in_cache: bound.is_in_cache && unit == bound.unit })
    }

    /// Its warpgroups each wait for their products, and then work on the results. No roles set them out of step.
    pub fn alternates_with_products(&self, analysis: &Analysis) -> bool {
        let products = self.code.count(|it| it.operation == Operation::WarpgroupMma);
        let has_roles = analysis.rows.iter().any(|row| row.budget.is_some());
        let floats = self.code.count(|it| matches!(it.unit, Unit::Fma | Unit::Special));
        let is_much = self.code.rows.len() >= ROWS_A_PRODUCT * products && floats >= FLOATS_A_PRODUCT * products;
        products > 0 && !self.loops.is_empty() && !has_roles && is_much
    }

    /// The columns of its products in tensor memory, if those are too few to outlast the fetching of their operands.
    pub fn narrow_products(&self, analysis: &Analysis) -> Option<u32> {
        let products = self.code.rows.iter().filter(|&&row| analysis.rows[row].effects.class == Class::Tensor);
        products.filter_map(|&row| analysis.product_columns(row)).max().filter(|&columns| columns <= FEW_COLUMNS)
    }

    /// `None` where it would rest on contention, or the loops differ too much.
    fn estimated_bound(&self, analysis: &Analysis, launch: Launch) -> Option<Bound> {
        let Self { loops, code, .. } = self;
        let time =
            analysis.time().filter(|_| ATOMIC_PART * code.atomics <= code.rows.len() && !code.has_fenced_atomics())?;
        if self.bulk == Some(Bulk::Stream) {
            let lacks_units = time.has_few_fp64_units() && code.count(|it| it.unit == Unit::Fp64) > 0;
            let moved = code.opcodes.iter().filter(|it| it.unit == Unit::Memory || it.opcode == "LDS");
            let bytes = moved.map(|it| it.count * usize::from(it.bytes.unwrap_or(4))).sum();
            let is_busy = !loops.is_empty() && code.rows.len() as f64 >= BUSY_ISSUE * time.streaming_cycles(bytes);
            let rival = lacks_units.then_some(Unit::Fp64).or_else(|| is_busy.then_some(Unit::Issue));
            return Some(Bound { unit: Unit::Memory, rival, third: None, is_in_cache: false });
        }
        if loops.is_empty() || self.omits_fills {
            let mut path = [&code.rows[..], &self.lone_rows].concat();
            path.sort_unstable();
            return Some(time.bound_along(analysis, &path, launch));
        }
        let inner = code.rows.iter().filter_map(|&row| analysis.work_loops_around(row).next());
        let is_guessed = |id: &LoopId| !analysis.is_counted(*id);
        let inner = Vec::from_iter(inner.filter(|id| !loops.contains(id)));
        let bounds = if GUESSED_PART * inner.iter().filter(|id| is_guessed(id)).count() <= code.rows.len() {
            Vec::from_iter(loops.iter().map(|&id| time.bound(analysis, Some(id), launch)))
        } else {
            // Each part must answer for itself. A fill is memory-bound, whatever the work on its tile is.
            let fills = analysis.fill_loops();
            let working = BTreeSet::from_iter(inner.into_iter().filter(|&id| !fills[id]));
            let parts = working.into_iter().chain(loops.iter().copied());
            Vec::from_iter(parts.map(|id| time.own_bound(analysis, id, launch)))
        };
        Bound::joint(&bounds)
    }

    /// Most of its accesses, and many, may cost far more than the estimate takes them to.
    fn has_unknown_accesses(&self, analysis: &Analysis) -> bool {
        let falls = Fall::of_code(analysis, &self.code);
        let unknown = falls
            .iter()
            .filter(|(_, fall)| {
                matches!(fall, Fall::Unknown | Fall::RunTimeStride | Fall::Indexed | Fall::OwnRuns | Fall::HalfStrided)
            })
            .count();
        unknown >= MANY_ACCESSES && 2 * unknown > falls.len()
    }
}
