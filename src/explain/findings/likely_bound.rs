//! The bound that a `pace` or `calm` finding names: the estimate's, unless the code shows more than that can see.

use crate::analysis::{Bound, LoopId, Unit};
use crate::explain::Explainer;
use crate::insight::Work;
use crate::sass::Operation;
use std::collections::BTreeSet;

/// With over one instruction in this many in inner loops of unknown count, a turn's load is a guess.
const GUESSED_PART: usize = 6;
/// With over one in this many an atomic, contention decides.
const ATOMIC_PART: usize = 10;

/// With this many bytes loaded for each operation, the DRAM may be slower than even a few FP64 units.
const STREAMING: usize = 4;
/// For a thread.
const TILE_BYTES: usize = 64;

impl Explainer<'_> {
    pub(super) fn likely_bound(&self, work: &Work<'_>) -> Option<Bound> {
        let bound @ Bound { unit, rival } = self.estimated_bound(work)?;
        let has_small_tiles = bound.units().all(|it| matches!(it, Unit::Shared | Unit::Tensor)) && rival.is_some();
        let is_by_warpgroup = work.code.count(|it| it.operation == Operation::WarpgroupMma) > 0;
        let is_fed_small_tiles = has_small_tiles && is_by_warpgroup && self.is_fed_in_bulk();
        let (unit, rival) = match unit {
            // A few lanes take as long in the FP64 unit as all would.
            _ if unit != Unit::Fp64 && !work.thin_rows(self.analysis).is_empty() => return None,
            _ if work.may_stay_in_shared(self.analysis) => return None,
            Unit::Latency => (unit, rival),
            _ if work.takes_tickets(self.analysis) || work.loads_then_meets(self.analysis) => {
                (Unit::Latency, Some(unit))
            }
            Unit::Memory | Unit::Shared
                if work.serial_waits(self.analysis).is_some() && rival.is_none_or(|it| it == Unit::Memory) =>
            {
                (unit, Some(Unit::Latency))
            }
            // What reads a tile so few times must fetch tiles fast.
            Unit::Shared if is_fed_small_tiles => (Unit::Memory, Some(Unit::Tensor)),
            // The tensor cores of most chips are slower than the fastest's, whose rate is taken.
            Unit::Shared if has_small_tiles => (Unit::Tensor, Some(unit)),
            Unit::Alu | Unit::Issue if rival.is_none() && self.has_unknown_accesses(&work.code) => {
                (unit, Some(Unit::Memory))
            }
            Unit::Fp64
                if rival.is_none()
                    && work.code.loaded_bytes >= STREAMING * work.code.count(|it| it.unit == Unit::Fp64) =>
            {
                (unit, Some(Unit::Memory))
            }
            // A loop that writes out each turn's results is no product of tiles that other blocks share.
            Unit::Shared
                if rival.is_none() && work.goes_in_steps(self.analysis) && work.code.loaded_bytes >= TILE_BYTES =>
            {
                (Unit::Memory, Some(unit))
            }
            // The bulk copies of a tile that small are as likely a limit as its reads.
            Unit::Tensor if is_fed_small_tiles => (unit, Some(Unit::Memory)),
            _ => (unit, rival),
        };
        Some(Bound { unit, rival })
    }

    /// `None` where it would rest on contention, or the loops differ too much.
    fn estimated_bound(&self, work: &Work<'_>) -> Option<Bound> {
        let (analysis, Work { loops, code, .. }) = (self.analysis, work);
        let time =
            analysis.time().filter(|_| ATOMIC_PART * code.atomics <= code.rows.len() && !code.has_fenced_atomics())?;
        if self.streams_in_bulk() {
            return Some(Bound { unit: Unit::Memory, rival: None });
        }
        if loops.is_empty() || work.omits_fills {
            let mut path = [&code.rows[..], &work.lone_rows].concat();
            path.sort_unstable();
            return Some(time.bound_along(analysis, &path, self.launch));
        }
        let inner = code.rows.iter().filter_map(|&row| analysis.work_loops_around(row).next());
        let is_guessed = |id: &LoopId| !analysis.is_counted(*id);
        let inner = Vec::from_iter(inner.filter(|id| !loops.contains(id)));
        let bounds = if GUESSED_PART * inner.iter().filter(|id| is_guessed(id)).count() <= code.rows.len() {
            Vec::from_iter(loops.iter().map(|&id| time.bound(analysis, Some(id), self.launch)))
        } else {
            // Each part must answer for itself. A fill is memory-bound, whatever the work on its tile is.
            let fills = analysis.fill_loops();
            let working = BTreeSet::from_iter(inner.into_iter().filter(|&id| !fills[id]));
            let parts = working.into_iter().chain(loops.iter().copied());
            Vec::from_iter(parts.map(|id| time.own_bound(analysis, id, self.launch)))
        };
        Bound::joint(&bounds)
    }
}
