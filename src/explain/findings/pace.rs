//! What else bears on the pace of the code that a `pace` or `calm` finding is about.

use super::contents::tally_words;
use crate::analysis::{Crew, LoopId, LoopKind, Unit};
use crate::explain::{Explainer, listed, series};
use crate::insight::{Inventory, SourceLine, Work};
use crate::listing::text::count;
use crate::sass::{Author, Class, Operation};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

/// In percent of the code. A function with this much is looked into, and one with less than a part goes unsaid.
const NEARLY_ALL: usize = 70;
const PART: usize = 15;
/// A line with less does not stand out.
const LARGE_LINE: usize = 25;
/// A gather through an index or two is shorter.
const LONG_CHAIN: u32 = 5;

impl Explainer<'_> {
    pub(super) fn other_loops(&self, work: &Work<'_>) -> Vec<String> {
        let is_counted = |&id: &LoopId| self.analysis.is_counted(id);
        let decider = if work.exits_on_data(self.analysis) {
            "the data decide which run"
        } else {
            "counts at run time decide which takes longest"
        };
        let doubt = if work.loops.iter().all(is_counted) { String::new() } else { format!(", and {decider}") };
        let beside = match work.loops[..] {
            [] => None,
            [id] => self.outer_turn(id, "it"),
            [first, ..] => {
                let places = format!("The loops are at {}{doubt}.", self.loop_places(&work.loops));
                let has_one_parent =
                    work.loops.iter().all(|&id| self.analysis.loops[id].parent == self.analysis.loops[first].parent);
                let outer = self.outer_turn(first, "them").filter(|_| has_one_parent);
                Some(outer.map_or(places.clone(), |outer| format!("{places} {outer}")))
            }
        };
        let inner = work.inner_loops(self.analysis).len();
        let noun = if work.loops.is_empty() { "loop" } else { "inner loop" };
        let inner = (inner > 0).then(|| format!("These counts include one turn of {}.", count(inner, noun)));
        let rival = work.longer_neighbour(self.analysis).map(|id| {
            let rows = self.analysis.longest_path(Some(id));
            let is_thin = rows.iter().any(|&row| self.analysis.attendance(row).is_thin);
            let who = if is_thin { ", some for only a few lanes," } else { "" };
            let place = self.loop_place(id);
            format!(
                "The loop beside it at {place} has {} instructions{who} and leads if this one is short.",
                rows.len()
            )
        });
        let once = work.surroundings(self.analysis).as_ref().and_then(size_and_accesses);
        let once = once.map(|code| format!("If there are few turns, what runs once matters more: {code}."));
        let lesser = (!work.lesser_loops.is_empty()).then(|| {
            let loops = count(work.lesser_loops.len(), "more loop");
            format!("The counts leave out {loops}, at {}.", self.loop_places(&work.lesser_loops))
        });
        let instead = (!work.alternatives.is_empty()).then(|| {
            let loops = count(work.alternatives.len(), "other loop");
            format!("Another path has {loops}, at {}.", self.loop_places(&work.alternatives))
        });
        let fills = work
            .omits_fills
            .then(|| "The counts leave out the loops that fill shared memory, which may add much.".to_owned());
        let unrolled = work
            .loops
            .first()
            .and_then(|&id| self.analysis.unrolling(id))
            .filter(|&times| times > 4 && work.loops.len() == 1);
        let unrolled =
            unrolled.map(|times| format!("The compiler put {times} turns in one, and short runs take smaller copies."));
        rival
            .into_iter()
            .chain(unrolled)
            .chain(inner)
            .chain(fills)
            .chain(beside)
            .chain(once)
            .chain(lesser)
            .chain(instead)
            .collect()
    }

    pub(super) fn long_waits(&self, work: &Work<'_>) -> Option<String> {
        let depth = work.longest_chain(self.analysis);
        if work.takes_tickets(self.analysis) {
            return Some("In each turn the block waits at a barrier for one thread's atomic.".to_owned());
        }
        if work.loads_then_meets(self.analysis) {
            return Some("Each turn reduces what it loaded across the block before the next can load.".to_owned());
        }
        let waits = work.serial_waits(self.analysis).map(|trips| {
            format!("A warp waits for global memory {trips} times in a row, and starts no more loads meanwhile.")
        });
        (depth >= LONG_CHAIN)
            .then(|| format!("Its loads form a chain {depth} deep, each waiting for the one before, as in a search."))
            .or(waits)
    }

    pub(super) fn thin_work(&self, work: &Work<'_>) -> Option<String> {
        let rows = work.thin_rows(self.analysis);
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

    pub(super) fn divisions(&self, code: &Inventory<'_>) -> Option<String> {
        let divisions = count(code.divisions, "integer division");
        let each = Inventory::DIVISION;
        code.divides_much()
            .then(|| format!("It has about {divisions} by run-time values, at {each} or more instructions each."))
    }

    /// The loop around a tile's product is often where the tile is fetched.
    fn outer_turn(&self, id: LoopId, inner: &str) -> Option<String> {
        let analysis = self.analysis;
        let outer = analysis.work_loops_around(analysis.loops[id].header).nth(1)?;
        Some(format!("The loop around {inner} adds {}.", size_and_accesses(&Work::own_code(analysis, outer))?))
    }

    pub(super) fn busiest_code(&self, rows: &[usize]) -> Option<String> {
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
        (!parts.is_empty()).then(|| format!("Much of this code is from {parts}."))
    }

    fn largest_line(&self, rows: &[usize]) -> Option<String> {
        let lines = &self.analysis.kernel.code.lines;
        let means_something = |&&row: &&usize| {
            let location = self.analysis.instruction(row).location;
            location.is_some_and(|id| lines.chain(id).any(|frame| frame.author != Author::Primitive))
        };
        let places = rows.iter().filter(means_something).filter_map(|&row| SourceLine::of(self.analysis, row));
        let (line, percent) = percentages(places, rows.len()).into_iter().next()?;
        (percent >= LARGE_LINE).then(|| format!("About {percent}% of this code is from {line}."))
    }

    pub(super) fn wait_for_other_blocks(&self, mut rows: impl Iterator<Item = usize>) -> Option<LoopId> {
        let analysis = self.analysis;
        rows.find_map(|row| {
            let effects = &analysis.rows[row].effects;
            let is_global = matches!(effects.class, Class::GlobalMemory | Class::GenericMemory);
            let is_waiting = |id: &LoopId| analysis.runs().loops[*id].kind == LoopKind::Wait;
            analysis.rows[row]
                .innermost_loop
                .filter(|_| is_global && effects.operation == Operation::Load)
                .filter(is_waiting)
        })
    }

    /// Time that depends on other threads, which the code cannot show.
    pub(super) fn unestimated_costs(&self, work: &Work<'_>) -> Option<String> {
        let code = &Inventory::of_rows(self.analysis, work.code.rows.iter().chain(&work.lone_rows).copied());
        let poll = match work.loops[..] {
            [] => self.wait_for_other_blocks((0..self.analysis.rows.len()).filter(|&row| self.analysis.does_work(row))),
            _ => self.wait_for_other_blocks(code.rows.iter().copied()),
        };
        let costs = [
            poll.map(|id| format!("the wait for other blocks at {}", self.loop_place(id))),
            (code.fences > 0).then(|| "the long waits at its fences".to_owned()),
            self.is_fed_in_bulk()
                .then(|| "the bulk copies that feed it".to_owned())
                .filter(|_| code.count(|it| it.unit == Unit::Tensor) > 0),
            (code.atomics > 0).then(|| "contention among its atomics".to_owned()),
        ];
        let costs = series(costs.into_iter().flatten());
        (!costs.is_empty()).then(|| format!("The estimate cannot see {costs}."))
    }
}

/// `745 instructions, with 64 HMMA, 2 LDG of 4 B and 8 barriers`. `None` if it has none of such.
fn size_and_accesses(code: &Inventory<'_>) -> Option<String> {
    let of_unit = |unit: Unit, most: usize| code.opcodes.iter().filter(move |it| it.unit == unit).take(most);
    let tallies = of_unit(Unit::Tensor, 1).chain(of_unit(Unit::Memory, 2)).map(tally_words);
    let items = Vec::from_iter(tallies.chain((code.barriers > 0).then(|| count(code.barriers, "barrier"))));
    (!items.is_empty()).then(|| format!("{}, with {}", count(code.rows.len(), "instruction"), listed(&items)))
}

/// Of `all`, the largest first.
fn percentages<K: Ord>(keys: impl Iterator<Item = K>, all: usize) -> Vec<(K, usize)> {
    let mut counts: BTreeMap<K, usize> = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    let mut shares = Vec::from_iter(counts.into_iter().map(|(key, count)| (key, 100 * count / all)));
    shares.sort_by_key(|&(_, percent)| Reverse(percent));
    shares
}
