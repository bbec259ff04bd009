//! Why the code that a `pace` or `calm` finding is about may keep no unit busy.

use super::contents::tally_words;
use crate::analysis::{Bound, Crew, LoopId, Unit};
use crate::explain::{Explainer, series};
use crate::insight::{Language, Wait, Work};
use crate::listing::text::count;

/// More take a while to fetch, for the first warps to run them.
const LONG_CODE: usize = 4096;
const INSTRUCTION_BYTES: usize = 16;
const MANY_WAITS: usize = 3;
const FEW_LOADS: usize = 4;
const MAX_ROLES: usize = 3;

impl Explainer<'_> {
    /// A sentence.
    pub(super) fn why_units_idle(&self, wait: &Wait) -> String {
        let mut cause = self.wait_words(wait);
        cause[..1].make_ascii_uppercase();
        match wait {
            Wait::Roles(_) => cause + ".",
            Wait::Contention(_) => cause + ", so their conflicts, or reading those data, likely set its time.",
            Wait::Tests => {
                cause + ", so latency sets its time, unless a full grid reaches the limit of memory or arithmetic."
            }
            _ => cause + ", so latency likely sets its time.",
        }
    }

    fn role_words(&self, roles: &[LoopId]) -> String {
        let describe = |&id: &LoopId| {
            let code = Work::own_code(self.analysis, id);
            let slow = code.opcodes.iter().find(|it| matches!(it.opcode, "MUFU" | "LDGSTS"));
            let tally = slow.or_else(|| code.opcodes.first())?;
            Some(format!(
                "{} in {} at {}",
                tally_words(tally),
                count(code.rows.len(), "instruction"),
                self.loop_place(id)
            ))
        };
        series(roles.iter().filter_map(describe).take(MAX_ROLES))
    }

    pub(super) fn too_few_threads(&self, work: &Work<'_>) -> Option<String> {
        let limit = if self.is_brief() { "launch and latency set its time" } else { "latency sets its time" };
        Some(match (self.small_grid(), work.crew) {
            (Some(_), Crew::OneThread) => format!("One thread does the work, so {limit}."),
            (Some(grid), _) if self.is_brief() => format!("{grid}, so {limit}."),
            (Some(grid), _) => format!("{grid}, so most of the GPU is idle, which suits only a small input."),
            (None, Crew::OneThread) if !work.is_a_role() => {
                format!("One thread of each block does the work, so {limit}.")
            }
            _ if self.analysis.threads().ignores_threads => {
                format!("It reads no thread index, so one thread does each block's work, and {limit}.")
            }
            _ if self.has_tiny_blocks(work) => {
                "A block does so little that the rate at which blocks start likely sets its time.".to_owned()
            }
            _ => return None,
        })
    }

    /// Only Triton's block size is sure to be the launch's.
    pub(super) fn has_tiny_blocks(&self, work: &Work<'_>) -> bool {
        let is_exact = matches!(self.language(), Language::Triton | Language::Inductor);
        let block_size = self.launch.block_size.or(self.analysis.kernel.info.block_size.filter(|_| is_exact));
        let is_straight = work.code.atomics == 0 && work.loops.is_empty() && work.inner_loops(self.analysis).is_empty();
        is_straight && self.analysis.time().zip(block_size).is_some_and(|(time, size)| time.outruns_dispatch(size))
    }

    /// A clause, with no capital.
    pub(super) fn wait_words(&self, wait: &Wait) -> String {
        match wait {
            Wait::OtherBlocks => "each turn may wait for another block".to_owned(),
            Wait::LinkInAChain => "it waits for other blocks, and does much in a few lanes at a time".to_owned(),
            Wait::FencedAtomics => "its atomics each wait at a device-wide fence".to_owned(),
            Wait::Swaps(swaps) => {
                format!("{swaps} of its atomics are loops that retry a compare-and-swap, one after another")
            }
            Wait::Searches(searches) => {
                let place = self.loop_place(searches[0]);
                match searches.len() {
                    1 => format!("in the search at {place}, each load waits for the last"),
                    many => {
                        format!(
                            "it runs {many} searches in a row at {place}, where each global load waits for the last"
                        )
                    }
                }
            }
            Wait::Addresses => "each turn's addresses depend on the last one's loads".to_owned(),
            Wait::Chain(depth) => format!("its loads form a chain {depth} deep, each waiting for the one before"),
            Wait::Tests => "each turn tests what it loaded before the next can load".to_owned(),
            Wait::FewLanes => "most of its code is for a few lanes at a time".to_owned(),
            Wait::Contention(1) => "its atomics go where the data send them".to_owned(),
            Wait::Contention(atomics) => format!("{atomics} of its atomics go where the data send them"),
            Wait::OneThread => "in each turn the block waits for one thread's work".to_owned(),
            Wait::Roles(roles) => {
                format!("the loops of other warps likely set the pace of its products: {}", self.role_words(roles))
            }
        }
    }

    /// The code does not show the grid, and some kinds of kernel often have a small one.
    pub(super) fn on_a_small_grid(&self, work: &Work<'_>, bound: Bound) -> Option<String> {
        let carries_on = work.code.barriers > 1 || work.loops.iter().any(|&id| self.insight.loops[id].accumulators > 0);
        let loads = work.code.count(|it| matches!(it.opcode, "LDG" | "LD"));
        let is_lean_sum = work.loops.len() == 1 && carries_on && (1..=FEW_LOADS).contains(&loads);
        let (size, waits) = (work.code.rows.len(), work.round_trips(self.analysis));
        let cause = match () {
            () if bound.unit == Unit::Latency || work.bulk.is_some() => return None,
            () if work.loops.is_empty() && size >= LONG_CODE => {
                format!("as each warp must fetch {} KB of code", size * INSTRUCTION_BYTES / 1024)
            }
            () if work.loops.is_empty() && waits >= MANY_WAITS && work.serial_waits.is_none() => {
                format!("as a warp waits for global memory {waits} times in a row")
            }
            () if work.loops.is_empty() => return Some("On a small grid, launch and latency set its time.".to_owned()),
            () if work.goes_in_steps(self.analysis) && carries_on => "as its turns run one after another".to_owned(),
            () if is_lean_sum && bound.units().any(|it| it == Unit::Memory) => {
                "as each turn waits for its few loads".to_owned()
            }
            () => return None,
        };
        Some(format!("On a small grid latency sets its time, {cause}."))
    }
}
