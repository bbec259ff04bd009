//! What a change would save, by estimating again without what it removes.

use super::cost::Cost;
use super::load::Part;
use super::{joined, joined_with_dram, pace};
use crate::analysis::{Analysis, Launch, SECTOR};
use crate::sass::{Class, Operation};

/// The caches make up for a load that uses one part in this many of its sectors, by keeping the rest for other warps.
const CACHED_WASTE: u32 = 4;

/// What a fix would do to the code, if all else stayed.
#[derive(Clone, Copy, Default)]
pub struct Relief<'a> {
    /// These would go. In order.
    pub rows: &'a [usize],
    /// These accesses would have their lanes' addresses in a row. In order.
    pub straightened: &'a [usize],
    /// Those use every byte that they fetch, between them.
    pub uses_all: bool,
    /// The new count per thread.
    pub registers: Option<u32>,
}

impl Analysis {
    /// As a share of the estimated time, and negative for a loss. Without rates, as a share of the instructions run.
    pub fn saving(&self, launch: Launch, relief: Relief<'_>) -> f64 {
        let Some(time) = self.time() else {
            let all: f64 = (0..self.rows.len()).map(|row| self.runs_of(row)).sum();
            return relief.rows.iter().map(|&row| self.runs_of(row)).sum::<f64>() / all.max(f64::MIN_POSITIVE);
        };
        let mut relieved = time.total;
        if !relief.rows.is_empty() || !relief.straightened.is_empty() {
            relieved = Cost::total(&pace::costs(self, &time.rates, relief), self.runs());
        }
        let mut total = time.total;
        let joined = if relief.straightened.is_empty() { joined } else { joined_with_dram };
        // However its lanes lie, a load's bytes come from the DRAM once, unless blocks share tiles.
        let is_streamed_load = |&row: &usize| {
            let effects = &self.rows[row].effects;
            let is_global_load = effects.class != Class::SharedMemory && effects.operation == Operation::Load;
            is_global_load
                && self.threads().visits[row].is_some_and(|visit| {
                    let is_partly_used = visit.pattern.bytes * CACHED_WASTE >= visit.pattern.sectors * SECTOR;
                    if visit.is_scattered() { is_partly_used } else { relief.uses_all }
                })
        };
        if relief.straightened.iter().any(is_streamed_load) && !self.multiplies_tiles() {
            let streamed = relieved.likely[Part::Misses] * time.rates.miss_bytes / time.rates.dram_bytes;
            relieved.likely[Part::Dram] = streamed;
            total.likely[Part::Dram] = streamed;
        }
        let before = joined(&total, time.residence(self, launch, None));
        let after = joined(&relieved, time.residence(self, launch, relief.registers));
        1.0 - after / before.max(f64::MIN_POSITIVE)
    }
}
