//! What might still speed up the code that a `pace` or `calm` finding is about.

use crate::analysis::{Bound, LoopId, Unit};
use crate::explain::Explainer;
use crate::insight::{Inventory, Language};
use crate::sass::{Operation, access_bytes};
use std::collections::HashMap;

/// Shared loads that each feed no more products than this leave room for a larger tile in registers.
const LITTLE_REUSE: usize = 2;
/// Triton would join this many narrow loads, if it could.
const MANY_LOADS: usize = 8;

impl Explainer<'_> {
    /// Only where a thread has several elements of one `tl.load` is there anything to join.
    fn most_narrow_loads_on_a_line(&self, code: &Inventory<'_>) -> usize {
        let mut by_line: HashMap<_, usize> = HashMap::new();
        for instruction in code.rows.iter().map(|&row| self.analysis.instruction(row)) {
            let syntax = instruction.syntax();
            if syntax.opcode == "LDG" && access_bytes(&syntax) <= 4 && instruction.location.is_some() {
                *by_line.entry(instruction.location).or_default() += 1;
            }
        }
        by_line.into_values().max().unwrap_or(0)
    }

    pub(super) fn more_throughput(
        &self,
        bound: Option<Bound>,
        loops: &[LoopId],
        code: &Inventory<'_>,
    ) -> Option<String> {
        let shared_loads = code.count(|it| it.opcode == "LDS");
        let products = code.count(|it| it.operation == Operation::MultiplyAdd);
        let only_reads = 4 * shared_loads >= 3 * code.count(|it| it.unit == Unit::Shared);
        let lacks_reuse = bound == Some(Bound { unit: Unit::Shared, rival: None })
            && loops.len() == 1
            && only_reads
            && shared_loads >= MANY_LOADS
            && (shared_loads / 2..=LITTLE_REUSE * shared_loads).contains(&products);
        let waits_for_memory = bound.is_some_and(|it| it.units().any(|it| matches!(it, Unit::Memory | Unit::Latency)));
        let more_warps = self.more_warps_for_occupancy().map(|more| format!("{more}; then time it"));
        let computes = bound.is_some_and(|it| matches!(it.unit, Unit::Issue | Unit::Alu | Unit::Fma));
        match self.language() {
            Language::Triton if code.has_fenced_atomics() => Some(
                "sem=\"relaxed\" on the atomics drops their fences, if no other access relies on their order"
                    .to_owned(),
            ),
            Language::Triton if computes && code.divides_much() => Some("make the divisors tl.constexpr".to_owned()),
            Language::Cuda if computes && code.divides_much() => {
                Some("make the divisors constants, or divide fewer times".to_owned())
            }
            Language::Cuda if lacks_reuse => {
                Some("more results per thread, so that each shared load feeds more arithmetic".to_owned())
            }
            Language::Triton if self.most_narrow_loads_on_a_line(code) >= MANY_LOADS && waits_for_memory => {
                let widen =
                    "if the loads are contiguous, let Triton widen them, with sizes and strides that divide by 16";
                Some(more_warps.map_or_else(|| widen.to_owned(), |more| format!("{widen}; or {more}")))
            }
            _ => more_warps,
        }
    }
}
