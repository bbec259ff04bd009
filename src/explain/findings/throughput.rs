//! What might still speed up the code that a `pace` or `calm` finding is about.

use super::uncoalesced_access::other_layout;
use crate::analysis::{Bound, Occupancy, Spacing, Unit};
use crate::explain::Explainer;
use crate::insight::diagnoses::{Limiter, Phase};
use crate::insight::{Fall, Inventory, Language, Wait, Work};
use crate::sass::Operation;
use std::collections::HashMap;

/// Shared loads that each feed no more products than this leave room for a larger tile in registers.
const LITTLE_REUSE: usize = 2;
/// Triton would join this many narrow loads, if it could.
const MANY_LOADS: usize = 8;
/// On a multiprocessor. More keep enough loads in flight.
const FEW_WARPS: u32 = 16;
const FEW_BYTES: usize = 8;

impl Explainer<'_> {
    /// Triton gives neighbouring lanes neighbouring elements where it does not know a `tl.load` to be aligned.
    fn has_unaligned_loads(&self, code: &Inventory<'_>) -> bool {
        let mut by_line: HashMap<_, usize> = HashMap::new();
        for &row in &code.rows {
            let (instruction, pattern) = (self.analysis.instruction(row), self.analysis.threads().pattern(row));
            let is_in_a_row = pattern.is_some_and(|it| it.width <= 4 && it.spacing == Spacing::Fixed(Some(it.width)));
            if instruction.syntax().opcode == "LDG" && is_in_a_row && instruction.location.is_some() {
                *by_line
                    .entry((instruction.location, self.analysis.threads().visits[row].map(|it| it.region())))
                    .or_default() += 1;
            }
        }
        by_line.into_values().any(|loads| loads >= MANY_LOADS)
    }

    pub(super) fn more_throughput(&self, bound: Option<Bound>, phase: &Phase<'_>) -> Option<String> {
        let work = &phase.work;
        let Work { loops, code, .. } = work;
        let shared_loads = code.count(|it| it.opcode == "LDS");
        let products = code.count(|it| it.operation == Operation::MultiplyAdd);
        let only_reads = 4 * shared_loads >= 3 * code.count(|it| it.unit == Unit::Shared);
        let lacks_reuse = matches!(bound, Some(Bound { unit: Unit::Shared, rival: None, .. }))
            && loops.len() == 1
            && only_reads
            && shared_loads >= MANY_LOADS
            && (shared_loads / 2..=LITTLE_REUSE * shared_loads).contains(&products);
        let waits_for_memory = bound.is_some_and(|it| it.units().any(|it| matches!(it, Unit::Memory | Unit::Latency)));
        let has_few_warps =
            Occupancy::of(&self.analysis.kernel.info, self.launch).is_some_and(|it| it.warps_per_sm <= FEW_WARPS);
        let lacks_warps =
            bound.is_some_and(|it| it.unit == Unit::Latency || (it.unit == Unit::Memory && has_few_warps));
        let more_warps =
            self.more_warps_for_occupancy().filter(|_| lacks_warps).map(|more| format!("{more}; then time it"));
        let computes = bound.is_some_and(|it| match it.unit {
            Unit::Latency => it.rival == Some(Unit::Issue),
            unit => matches!(unit, Unit::Issue | Unit::Alu | Unit::Fma),
        });
        // Its warps spend their lives starting and waiting.
        let loads_little = loops.is_empty() && (1..=FEW_BYTES).contains(&code.loaded_bytes);
        let waits_in_each_turn =
            !loops.is_empty() && bound.is_some_and(|it| it.unit == Unit::Latency) && work.serial_waits.is_some();
        let is_load = |&row: &usize| self.analysis.rows[row].effects.operation == Operation::Load;
        let accesses = code.global_rows(self.analysis);
        let last_load = accesses.iter().rposition(is_load).unwrap_or(0);
        let stores = accesses[..last_load]
            .iter()
            .filter(|&&row| self.analysis.instruction(row).syntax().opcode == "STG")
            .count();
        let stores_between_loads =
            loops.is_empty() && work.serial_waits.is_some_and(|trips| stores + 2 >= trips && trips >= MANY_LOADS);
        let falls = Fall::of_code(self.analysis, code);
        let falling = |ways: &[Fall]| falls.iter().filter(|(_, fall)| ways.contains(fall)).count();
        let strided = falling(&[Fall::Strided, Fall::HalfStrided]);
        match self.language() {
            _ if matches!(phase.limiter, Limiter::Wait(Wait::Swaps(_))) => {
                Some("add in a type that has an atomic of its own, such as a 32-bit float".to_owned())
            }
            Language::Triton if code.has_fenced_atomics() => Some(
                "sem=\"relaxed\" on the atomics drops their fences, if no other access relies on their order"
                    .to_owned(),
            ),
            _ if work.loads_then_meets(self.analysis) && self.language() != Language::Inductor => Some(
                "keep a running result in each thread, and reduce once after the loop, if no turn needs the total"
                    .to_owned(),
            ),
            Language::Triton | Language::Cuda | Language::Cutlass if stores_between_loads => {
                Some("make more of the loads before the first store, if they read nothing that it writes".to_owned())
            }
            Language::Triton if self.has_tiny_blocks(work) && self.small_grid().is_none() => {
                Some("a larger block size, or several rows for each program".to_owned())
            }
            Language::Triton if work.repeats_across_warps(self.analysis) => {
                Some("a lower num_warps, or a larger tile for each program".to_owned())
            }
            Language::Triton if work.awaits_own_copies(self.analysis) => {
                Some("more num_stages, if shared memory allows, so that copies are a turn further ahead".to_owned())
            }
            Language::Triton | Language::Cuda | Language::Cutlass
                if work.reducing_shuffles(self.analysis).is_some() =>
            {
                let how = if self.language() == Language::Triton { "a lower num_warps" } else { "smaller blocks" };
                Some(format!("more elements for each thread, by {how}, so that less passes between threads"))
            }
            Language::Cuda if 2 * falling(&[Fall::OwnRuns]) > falls.len() => {
                Some("give each run to a warp, or to a few neighbouring lanes".to_owned())
            }
            language @ (Language::Cuda | Language::Triton) if waits_for_memory && 2 * strided > falls.len() => {
                Some(other_layout(language, Spacing::RunTime).to_owned())
            }
            Language::Triton if computes && code.divides_much() => {
                Some("make the divisors tl.constexpr, and the indices 32 bits wide".to_owned())
            }
            Language::Cuda if computes && code.divides_much() => {
                Some("make the divisors constants, or divide fewer times".to_owned())
            }
            Language::Cuda if lacks_reuse => {
                Some("more results per thread, so that each shared load feeds more arithmetic".to_owned())
            }
            Language::Triton if self.has_unaligned_loads(code) && waits_for_memory => {
                let widen = "if the loads are contiguous, let Triton widen them, with sizes and strides that divide by 16 and tl.multiple_of on any other offset";
                Some(more_warps.map_or_else(|| widen.to_owned(), |more| format!("{widen}; or {more}")))
            }
            Language::Triton if bound.is_some_and(|it| it.unit == Unit::Latency) && loads_little => Some(
                "more elements for each thread, by a larger block or fewer warps, as each loads very little".to_owned(),
            ),
            Language::Triton | Language::Cuda if waits_in_each_turn => Some(
                "start a turn's loads together, or a turn ahead, where their addresses are known by then".to_owned(),
            ),
            _ => more_warps,
        }
    }
}
