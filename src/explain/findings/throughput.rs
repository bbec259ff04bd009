//! What might still speed up the code that a `pace` or `calm` finding is about.

use super::uncoalesced_access::other_layout;
use crate::analysis::{Bound, Limit, Occupancy, Spacing, Unit};
use crate::explain::Explainer;
use crate::insight::Language::{Cuda, Cutlass, Inductor, Triton};
use crate::insight::diagnoses::{Limiter, Phase};
use crate::insight::{Fall, Inventory, Wait, Work};
use crate::sass::Operation;
use std::collections::HashMap;

/// Shared loads that each feed no more products than this leave room for a larger tile in registers.
const LITTLE_REUSE: usize = 2;
/// Triton would join this many narrow loads, if it could.
const MANY_LOADS: usize = 8;
/// On a multiprocessor. More keep enough loads in flight.
const FEW_WARPS: u32 = 16;
const MANY_ACCESSES: usize = 4;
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

    /// The first that applies: waits are mended before the tile's shape, and that before addresses and arithmetic.
    pub(super) fn more_throughput(&self, bound: Option<Bound>, phase: &Phase<'_>) -> Option<String> {
        let work = &phase.work;
        let plain = self
            .against_waits(phase)
            .or_else(|| self.better_tile(work))
            .or_else(|| self.better_addresses(work, bound))
            .or_else(|| self.less_arithmetic(work, bound));
        plain.map(str::to_owned).or_else(|| self.more_in_flight(work, bound))
    }

    fn against_waits(&self, Phase { work, limiter }: &Phase<'_>) -> Option<&'static str> {
        let occupancy = Occupancy::of(&self.analysis.kernel.info, self.launch);
        let has_room_for_a_stage = occupancy.is_none_or(|it| !it.limited_by().contains(&Limit::SharedMemory));
        Some(match (self.language(), limiter) {
            (_, Limiter::Wait(Wait::Swaps(_))) => "add in a type that has an atomic of its own, such as a 32-bit float",
            (Cuda, Limiter::Wait(Wait::Searches(all))) if all.len() > 1 => {
                "advance the searches together, a step of each in turn, or keep what they search in shared memory"
            }
            (Cuda, _) if !work.stores_in_place(self.analysis).is_empty() => {
                "keep the result in a variable and store it after the loop, or __restrict__ on pointers that do not overlap"
            }
            (Triton, _) if work.code.has_fenced_atomics() => {
                "sem=\"relaxed\" on the atomics drops their fences, if no other access relies on their order"
            }
            (language, _) if language != Inductor && work.loads_then_meets(self.analysis) => {
                "keep a running result in each thread, and reduce once after the loop, if no turn needs the total"
            }
            (Triton | Cuda | Cutlass, _) if work.stores_between_loads(self.analysis) => {
                "make more of the loads before the first store, if they read nothing that it writes"
            }
            (Triton, _) if work.awaits_own_copies(self.analysis) && has_room_for_a_stage => {
                "more num_stages, if shared memory allows, so that copies are a turn further ahead"
            }
            _ => return None,
        })
    }

    fn better_tile(&self, work: &Work<'_>) -> Option<&'static str> {
        let reduces = work.reducing_shuffles(self.analysis).is_some();
        Some(match self.language() {
            Triton if self.has_tiny_blocks(work) && self.small_grid().is_none() => {
                "a larger block size, or several rows for each program"
            }
            Triton if work.repeats_across_warps(self.analysis) => {
                "a lower num_warps, or a larger tile for each program"
            }
            Triton if reduces => {
                "more elements for each thread, by a lower num_warps, so that less passes between threads"
            }
            Cuda | Cutlass if reduces => {
                "more elements for each thread, by smaller blocks, so that less passes between threads"
            }
            _ => return None,
        })
    }

    fn better_addresses(&self, work: &Work<'_>, bound: Option<Bound>) -> Option<&'static str> {
        let falls = Fall::of_code(self.analysis, &work.code);
        let most_are = |ways: &[Fall]| 2 * falls.iter().filter(|(_, fall)| ways.contains(fall)).count() > falls.len();
        Some(match self.language() {
            Cuda if most_are(&[Fall::OwnRuns]) => "give each run to a warp, or to a few neighbouring lanes",
            language @ (Cuda | Triton | Inductor)
                if falls.len() >= MANY_ACCESSES
                    && waits_for_memory(bound)
                    && most_are(&[Fall::Strided, Fall::HalfStrided]) =>
            {
                other_layout(language, Spacing::RunTime)
            }
            _ => return None,
        })
    }

    fn less_arithmetic(&self, work: &Work<'_>, bound: Option<Bound>) -> Option<&'static str> {
        let Work { loops, code, .. } = work;
        let computes = match bound? {
            Bound { unit: Unit::Latency, rival, .. } => rival == Some(Unit::Issue),
            Bound { unit, .. } => matches!(unit, Unit::Issue | Unit::Alu | Unit::Fma),
        };
        let shared_loads = code.count(|it| it.opcode == "LDS");
        let products = code.count(|it| it.operation == Operation::MultiplyAdd);
        let only_reads = 4 * shared_loads >= 3 * code.count(|it| it.unit == Unit::Shared);
        let lacks_reuse = matches!(bound?, Bound { unit: Unit::Shared, rival: None, .. })
            && loops.len() == 1
            && only_reads
            && shared_loads >= MANY_LOADS
            && (shared_loads / 2..=LITTLE_REUSE * shared_loads).contains(&products);
        Some(match self.language() {
            Triton if computes && work.divides_much() => "make the divisors tl.constexpr, and the indices 32 bits wide",
            Cuda if computes && work.divides_much() => {
                "make the divisors constants, or use a mask or a shift for a power of two"
            }
            Cuda if lacks_reuse => "more results per thread, so that each shared load feeds more arithmetic",
            _ => return None,
        })
    }

    fn more_in_flight(&self, work: &Work<'_>, bound: Option<Bound>) -> Option<String> {
        let Bound { unit, rival, .. } = bound?;
        let has_few_warps =
            Occupancy::of(&self.analysis.kernel.info, self.launch).is_some_and(|it| it.warps_per_sm <= FEW_WARPS);
        let lacks_warps = match (unit, rival) {
            (Unit::Latency, Some(Unit::Issue | Unit::Alu)) | (_, Some(Unit::Latency)) => has_few_warps,
            // Without control codes, its waits are not known.
            (Unit::Memory, _) => has_few_warps && !self.has_estimate(),
            _ => unit == Unit::Latency,
        };
        let more_warps =
            self.more_warps_for_occupancy().filter(|_| lacks_warps).map(|more| format!("{more}; then time it"));
        // Its warps spend their lives starting and waiting.
        let loads_little = work.loops.is_empty() && (1..=FEW_BYTES).contains(&work.code.loaded_bytes);
        let may_wait = unit == Unit::Latency || rival == Some(Unit::Latency);
        let waits_in_each_turn =
            !work.loops.is_empty() && work.serial_waits.is_some() && work.longest_chain(self.analysis) <= 2;
        let words = match self.language() {
            Triton if self.has_unaligned_loads(&work.code) && waits_for_memory(bound) => {
                let widen = "if the loads are contiguous, let Triton widen them, with sizes and strides that divide by 16 \
                             and tl.multiple_of on any other offset";
                return Some(more_warps.map_or_else(|| widen.to_owned(), |more| format!("{widen}; or {more}")));
            }
            Triton if (may_wait && loads_little) || work.loads_next_to_nothing(self.analysis) => {
                "more elements for each thread, by a larger block or fewer warps, as each loads very little"
            }
            Triton | Cuda if unit == Unit::Latency && waits_in_each_turn => {
                "start a turn's loads together, or a turn ahead, where their addresses are known by then"
            }
            _ => return more_warps,
        };
        Some(words.to_owned())
    }
}

fn waits_for_memory(bound: Option<Bound>) -> bool {
    bound.is_some_and(|it| it.units().any(|it| matches!(it, Unit::Memory | Unit::Latency)))
}
