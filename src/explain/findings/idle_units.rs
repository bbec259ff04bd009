//! Why the code that a `pace` or `calm` finding is about may keep no unit busy.

use super::contents::tally_words;
use crate::analysis::{Bound, Crew, LoopId, Unit};
use crate::explain::{Explainer, series};
use crate::insight::{Language, Work};
use crate::listing::text::count;

/// In instructions.
const SHORT_LOOP: usize = 150;
const SHORT_KERNEL: usize = 400;
const FEW_LOADS: usize = 4;
const MAX_ROLES: usize = 3;

impl Explainer<'_> {
    pub(super) fn why_units_idle(&self, work: &Work<'_>) -> Option<String> {
        self.too_few_threads(work).or_else(|| self.waits_in_turn(work)).or_else(|| self.busier_roles(work))
    }

    fn busier_roles(&self, work: &Work<'_>) -> Option<String> {
        let describe = |&id: &LoopId| {
            let code = Work::own_code(self.analysis, id);
            let tally = code.opcodes.iter().find(|it| matches!(it.opcode, "MUFU" | "LDGSTS"))?;
            Some(format!(
                "{} in {} at {}",
                tally_words(tally),
                count(code.rows.len(), "instruction"),
                self.loop_place(id)
            ))
        };
        let roles = series(work.rival_roles(self.analysis).iter().filter_map(describe).take(MAX_ROLES));
        (!roles.is_empty()).then(|| format!("The loops of other warps likely set the pace of its products: {roles}."))
    }

    fn too_few_threads(&self, work: &Work<'_>) -> Option<String> {
        let limit = if self.is_brief() { "launch and latency set its time" } else { "latency sets its time" };
        Some(match (self.small_grid(), work.crew) {
            (Some(_), Crew::OneThread) => format!("One thread does the work, so {limit}."),
            (Some(grid), _) if self.is_brief() => format!("{grid}, so {limit}."),
            (Some(grid), _) => format!("{grid}, which leaves most of the GPU idle."),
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

    fn waits_in_turn(&self, work: &Work<'_>) -> Option<String> {
        let is_a_link = !work.loops.is_empty()
            && (work.code.rows.len() <= SHORT_LOOP || work.code.count(|it| it.unit == Unit::Tensor) == 0);
        let searches = work.searches(self.analysis);
        let cause = match searches[..] {
            _ if is_a_link
                && self.wait_for_other_blocks(work.code.rows.iter().chain(&work.lone_rows).copied()).is_some() =>
            {
                "Each turn may wait for another block".to_owned()
            }
            _ if work.code.has_fenced_atomics() && work.code.rows.len() <= SHORT_LOOP => {
                "Its atomics each wait at a device-wide fence".to_owned()
            }
            _ if work.swaps(self.analysis) > 1 => {
                format!(
                    "{} of its atomics are loops that retry a compare-and-swap, one after another",
                    work.swaps(self.analysis)
                )
            }
            [only] => format!("In the search at {}, each load waits for the last", self.loop_place(only)),
            [first, ..] => {
                let place = self.loop_place(first);
                format!(
                    "It runs {} searches in a row at {place}, where each global load waits for the last",
                    searches.len()
                )
            }
            [] if work.is_a_search(self.analysis) => "Each turn's addresses depend on the last one's loads".to_owned(),
            [] if work.exits_on_data(self.analysis)
                && work.code.count(|it| it.unit == Unit::Memory) <= 2 * work.loops.len() =>
            {
                "Each turn tests what it loaded before the next can load".to_owned()
            }
            [] if 2 * work.thin_rows(self.analysis).len() > work.code.rows.len() => {
                "Most of its code is for a few lanes at a time".to_owned()
            }
            [] if work.takes_turns() && !work.is_a_role() => {
                "In each turn the block waits for one thread's work".to_owned()
            }
            [] => return None,
        };
        Some(format!("{cause}, so latency likely sets its time."))
    }

    /// The code does not show the grid, and some kinds of kernel often have a small one.
    pub(super) fn on_a_small_grid(&self, work: &Work<'_>, bound: Bound) -> Option<&'static str> {
        let carries_on = work.code.barriers > 1 || work.loops.iter().any(|&id| self.insight.loops[id].accumulators > 0);
        let loads = work.code.count(|it| matches!(it.opcode, "LDG" | "LD"));
        let is_lean_sum = work.loops.len() == 1 && carries_on && (1..=FEW_LOADS).contains(&loads);
        let is_short = work.loops.is_empty() && work.code.rows.len() <= SHORT_KERNEL;
        match () {
            () if bound.unit == Unit::Latency => None,
            () if is_short => Some("On a small grid, launch and latency set its time."),
            () if work.goes_in_steps(self.analysis) && carries_on => {
                Some("On a small grid latency sets its time, as its turns run one after another.")
            }
            () if is_lean_sum && bound.units().any(|it| it == Unit::Memory) => {
                Some("On a small grid latency sets its time, as each turn waits for its few loads.")
            }
            () => None,
        }
    }
}
