//! What else bears on the pace of the code that a `pace` or `calm` finding is about.

use crate::analysis::{Bound, Crew, LoopId, Unit};
use crate::explain::loops::bound_words;
use crate::explain::{Explainer, series};
use crate::insight::{Bulk, Inventory, SourceLine, Work};
use crate::listing::text::count;
use crate::sass::Author;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

/// In percent of the code. A function with this much is looked into, and one with less than a part goes unsaid.
const NEARLY_ALL: usize = 70;
const PART: usize = 15;
/// A line with less does not stand out.
const LARGE_LINE: usize = 25;
const MANY_PRODUCTS: usize = 16;
/// A gather through an index or two is shorter.
const LONG_CHAIN: u32 = 5;

impl Explainer<'_> {
    /// What limits it that its counts do not show at a glance.
    pub(super) fn hidden_costs(&self, work: &Work<'_>, bound: Option<Bound>) -> Vec<String> {
        let code = &work.code;
        let mut sentences = Vec::from_iter(
            bound.and_then(|it| it.third).map(|unit| format!("It is also close to {}.", bound_words(unit))),
        );
        if bound.is_some_and(|it| it.is_in_cache) {
            sentences.push("For memory, passes through the L1 cache count more than bandwidth.".to_owned());
        }
        sentences.extend(work.narrow_products(self.analysis).map(|columns| {
            format!("Each product is only {columns} columns wide, so other warps take longer to fetch its operands.")
        }));
        let has_wider_products = self.analysis.kernel.info.arch.is_some_and(|arch| matches!(arch.sm, 90 | 100 | 103));
        let by_warps = code.count(|it| matches!(it.opcode, "HMMA" | "IMMA" | "QMMA"));
        if has_wider_products
            && by_warps >= MANY_PRODUCTS
            && bound.is_some_and(|it| it.units().any(|it| it == Unit::Tensor))
        {
            sentences.push("Its products are mma.sync, which cannot reach this architecture's full rate.".to_owned());
        }
        if work.alternates_with_products(self.analysis) && bound.is_some_and(|it| it.unit == Unit::Latency) {
            sentences.push(
                "Its products and the work on their results take turns, with few warps to fill the waits.".to_owned(),
            );
        }
        if work.repeats_across_warps(self.analysis) {
            sentences.push(
                "Its tile is smaller than its block, so half of the warps or more only repeat the others' work."
                    .to_owned(),
            );
        }
        if bound.is_some() && work.loads_next_to_nothing(self.analysis) {
            let bytes = code.loaded_bytes;
            sentences.push(format!("A thread loads only {bytes} B, so latency may limit it on any grid."));
        }
        let in_place = work.stores_in_place(self.analysis);
        if !in_place.is_empty() {
            sentences.push(format!("Every turn stores to the same place, in {}.", self.accesses_words(&in_place)));
        }
        if work.awaits_own_copies(self.analysis) {
            sentences
                .push("Each turn waits for the copies that it has just started, with no product between.".to_owned());
        }
        if let Some(shuffles) = work.reducing_shuffles(self.analysis) {
            sentences.push(format!(
                "Threads pass partial results on through {shuffles} SHFL and {}, and each loads only {} B.",
                count(code.barriers, "barrier"),
                code.loaded_bytes
            ));
        }
        sentences
    }

    pub(super) fn long_waits(&self, work: &Work<'_>) -> Option<String> {
        let depth = work.longest_chain(self.analysis);
        if work.takes_tickets(self.analysis) {
            return Some("In each turn the block waits at a barrier for one thread's atomic.".to_owned());
        }
        if work.loads_then_meets(self.analysis) {
            return Some("Each turn reduces what it loaded across the block before the next can load.".to_owned());
        }
        let waits = work.serial_waits.map(|trips| {
            format!("A warp waits for global memory {trips} times in a row, and starts no more loads meanwhile.")
        });
        (depth >= LONG_CHAIN)
            .then(|| format!("Its loads form a chain {depth} deep, each waiting for the one before, as in a search."))
            .or(waits)
    }

    pub(super) fn thin_work(&self, work: &Work<'_>) -> Option<String> {
        let rows = &work.thin_rows;
        let place = self.place(*rows.first()?);
        Some(format!(
            "Only a few lanes of a warp run {} of these instructions, from {place}, while the rest wait.",
            rows.len()
        ))
    }

    pub(super) fn loop_places(&self, loops: &[LoopId]) -> String {
        let mut places = Vec::from_iter(loops.iter().map(|&id| self.loop_place(id)));
        let mut seen = HashSet::new();
        places.retain(|place| seen.insert(place.clone()));
        series(places)
    }

    pub(super) fn lone_work(&self, work: &Work<'_>) -> Option<String> {
        let rows = &work.lone_rows;
        let who = if work.lone_crew == Crew::OneThread { "One thread" } else { "One warp" };
        let more = count(rows.len(), "more instruction");
        Some(format!("{who} of the block runs {more} alone, around {}.", self.place(*rows.get(rows.len() / 2)?)))
    }

    pub(super) fn float_divisions(&self, code: &Inventory<'_>) -> Option<String> {
        let divisions = count(code.float_divisions, "exactly rounded division");
        code.is_much_of_it(code.float_divisions)
            .then(|| format!("It has {divisions}, at {} or more instructions each.", Inventory::DIVISION))
    }

    pub(super) fn divisions(&self, work: &Work<'_>) -> Option<String> {
        let each = Inventory::DIVISION;
        work.divides_much().then(|| match work.code.divisions {
            1 => format!("Each turn divides an integer by a run-time value, which takes {each} or more instructions."),
            many => format!(
                "It has about {many} integer divisions by run-time values, at {each} or more instructions each."
            ),
        })
    }

    /// The functions or the line that much of it is from.
    pub(super) fn busiest_source(&self, rows: &[usize]) -> Option<String> {
        self.largest_functions(rows).or_else(|| self.largest_line(rows))
    }

    /// The outermost level of inlining at which the code divides.
    fn largest_functions(&self, rows: &[usize]) -> Option<String> {
        let mut paths = Vec::from_iter(rows.iter().filter_map(|&row| self.insight.owners.made_in(row)));
        let all = paths.len();
        let mut parts = Vec::new();
        for depth in 1.. {
            let functions = paths.iter().filter_map(|path| path.get(depth)).filter(|it| it.author != Author::Primitive);
            let mut inner = percentages(functions.map(|function| &function.name), all);
            inner.retain(|&(_, percent)| percent >= PART);
            let Some(&(name, percent)) = inner.first() else { break };
            parts = inner;
            if percent < NEARLY_ALL {
                break;
            }
            paths.retain(|path| path.get(depth).is_some_and(|function| function.name == *name));
        }
        parts.retain(|(name, _)| ***name != *self.analysis.kernel.info.name);
        let parts = series(parts.iter().take(3).map(|(name, percent)| format!("`{name}` (~{percent}%)")));
        (!parts.is_empty()).then_some(parts)
    }

    fn largest_line(&self, rows: &[usize]) -> Option<String> {
        let lines = &self.analysis.kernel.code.lines;
        let means_something = |&&row: &&usize| {
            let location = self.analysis.instruction(row).location;
            location.is_some_and(|id| lines.chain(id).any(|frame| frame.author != Author::Primitive))
        };
        let places = rows.iter().filter(means_something).filter_map(|&row| SourceLine::of(self.analysis, row));
        let (line, percent) = percentages(places, rows.len()).into_iter().next()?;
        (percent >= LARGE_LINE).then(|| format!("{line} (~{percent}%)"))
    }

    /// Time that depends on other threads, which the code cannot show.
    pub(super) fn unestimated_costs(&self, work: &Work<'_>) -> Option<String> {
        let code = &Inventory::of_rows(self.analysis, work.code.rows.iter().chain(&work.lone_rows).copied());
        let poll = match work.loops[..] {
            [] => self
                .analysis
                .wait_for_other_blocks((0..self.analysis.rows.len()).filter(|&row| self.analysis.does_work(row))),
            _ => self.analysis.wait_for_other_blocks(code.rows.iter().copied()),
        };
        let costs = [
            poll.map(|id| format!("the wait for other blocks at {}", self.loop_place(id))),
            (code.fences > 0).then(|| "the long waits at its fences".to_owned()),
            (work.bulk == Some(Bulk::Feed)).then(|| "the bulk copies that feed it".to_owned()),
            (code.atomics > 0).then(|| "contention among its atomics".to_owned()),
        ];
        let costs = series(costs.into_iter().flatten());
        (!costs.is_empty()).then(|| format!("The estimate cannot see {costs}."))
    }
}

/// Of `all`, the largest first.
fn percentages<K: Ord>(keys: impl Iterator<Item = K>, all: usize) -> Vec<(K, usize)> {
    let mut counts: BTreeMap<K, usize> = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    let mut shares = Vec::from_iter(counts.into_iter().map(|(key, count)| (key, 100 * count / all)));
    shares.sort_by_key(|&(_, percent)| Reverse(percent));
    shares
}
