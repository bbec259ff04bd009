//! One story per spilled value: where it was made, stored and reloaded. The compiler reuses a slot
//! for many values, so a story is the stores and loads that paths connect, not all those of a slot.

use super::lines::SourceLine;
use super::moves::{Moves, Place};
use super::origins::Origins;
use super::weight;
use crate::analysis::{AccessKind, Analysis, BlockId};
use crate::sass::Reg;
use index_vec::IndexVec;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// Local memory that is not a spill has one story per kind and source line.
#[derive(Debug, PartialEq)]
pub struct Story {
    pub kind: AccessKind,
    /// The instruction that made the value.
    pub origin: Option<usize>,
    pub stores: Vec<usize>,
    pub loads: Vec<usize>,
    pub store_bytes: u32,
    pub load_bytes: u32,
    /// Of its deepest store or load.
    pub loop_depth: u8,
    /// Bytes, weighted by how often each access is likely to run.
    pub cost: f64,
}

impl Story {
    pub fn is_spill(&self) -> bool {
        matches!(self.kind, AccessKind::Spill | AccessKind::SharedSpill)
    }

    /// The row that best says what it is about.
    pub fn subject(&self) -> Option<usize> {
        self.origin.or_else(|| self.stores.iter().chain(&self.loads).copied().min())
    }

    /// Its stores and loads, in order.
    pub fn rows(&self) -> Vec<usize> {
        let mut rows = [&self.stores[..], &self.loads[..]].concat();
        rows.sort_unstable();
        rows
    }
}

/// Joins rows into stories.
#[derive(Default)]
struct Links(HashMap<usize, usize>);

impl Links {
    fn leader(&mut self, row: usize) -> usize {
        let path: Vec<usize> = std::iter::successors(Some(row), |at| self.0.get(at).copied()).collect();
        let (&leader, followers) = path.split_last().unwrap_or((&row, &[]));
        self.0.extend(followers.iter().map(|&follower| (follower, leader)));
        leader
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a != b {
            self.0.insert(a.max(b), a.min(b));
        }
    }
}

/// Rows on which a spill slot holds a value still to be reloaded.
pub struct Stay {
    pub rows: Range<usize>,
    /// Its position among the stories.
    pub story: usize,
}

/// For each row, how many spill slots are live.
pub fn slots_by_row<'a>(stays: impl IntoIterator<Item = &'a Stay>, rows: usize) -> Vec<u32> {
    let mut changes = vec![0_i32; rows + 1];
    for stay in stays {
        changes[stay.rows.start] += 1;
        changes[stay.rows.end] -= 1;
    }
    let running = changes.iter().take(rows).scan(0, |live, change| {
        *live += change;
        Some(live.unsigned_abs())
    });
    running.collect()
}

pub fn collect(analysis: &Analysis, moves: &Moves, origins: &Origins) -> (Vec<Story>, Vec<Stay>) {
    let accesses = || analysis.rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.memory?)));
    let mut by_slot: BTreeMap<Place, Vec<usize>> = BTreeMap::new();
    for (row, _) in accesses().filter(|(_, access)| access.is_spill()) {
        for word in moves.at(row) {
            by_slot.entry(word.to.max(word.from)).or_default().push(row);
        }
    }
    let mut links = Links::default();
    let mut stretches = Vec::new();
    let mut claims = analysis.graph.per_block(None);
    for (&slot, rows) in &by_slot {
        trace_slot(analysis, (slot, rows), &mut claims, &mut links, &mut stretches);
    }

    let mut keyed: BTreeMap<(u8, usize, Option<SourceLine>), Story> = BTreeMap::new();
    for (row, access) in accesses() {
        let (owner, line) = if access.is_spill() {
            (links.leader(row), None)
        } else {
            (analysis.rows[row].function.index(), SourceLine::of(analysis, row))
        };
        let story = keyed.entry((access.kind as u8, owner, line)).or_insert_with(|| Story {
            kind: access.kind,
            origin: None,
            stores: Vec::new(),
            loads: Vec::new(),
            store_bytes: 0,
            load_bytes: 0,
            loop_depth: 0,
            cost: 0.0,
        });
        let (rows, bytes) = if access.is_store {
            (&mut story.stores, &mut story.store_bytes)
        } else {
            (&mut story.loads, &mut story.load_bytes)
        };
        rows.push(row);
        *bytes += u32::from(access.bytes);
        story.loop_depth = story.loop_depth.max(analysis.rows[row].loop_depth);
        story.cost += f64::from(access.bytes) * weight(analysis, row);
    }
    let mut stories: Vec<Story> = keyed.into_values().collect();
    for story in stories.iter_mut().filter(|story| story.is_spill()) {
        let stored = story.stores.iter().filter_map(|&store| {
            let from = moves.at(store).first().map(|word| word.from).filter(|&from| from < Reg::COUNT)?;
            Some(origins.before(analysis, moves, store)[from])
        });
        story.origin = stored.max().and_then(|origin| origin.row());
    }
    stories.sort_by(|a, b| b.is_spill().cmp(&a.is_spill()).then(b.cost.total_cmp(&a.cost)));
    let numbered =
        stories.iter().enumerate().flat_map(|(at, story)| story.rows().into_iter().map(move |row| (row, at)));
    let story_of: HashMap<usize, usize> = numbered.collect();
    let stays = stretches.into_iter().map(|(rows, access)| Stay { rows, story: story_of[&access] }).collect();
    (stories, stays)
}

/// Walks back from each load of one slot to the accesses just before it, linking them, and notes in
/// `stretches` where it is live, and for which access. It is live between accesses, not on them:
/// there the value is counted in its register. `claims` has the last slot and access to walk through each block.
fn trace_slot(
    analysis: &Analysis,
    (slot, accesses): (Place, &[usize]),
    claims: &mut IndexVec<BlockId, Option<(Place, usize)>>,
    links: &mut Links,
    stretches: &mut Vec<(Range<usize>, usize)>,
) {
    let (graph, rows) = (&analysis.graph, &analysis.rows);
    let is_store = |row: usize| rows[row].memory.is_some_and(|access| access.is_store);
    // A guarded store may leave an older value in place, if there can be one.
    let looks_back = |row: usize| !is_store(row) || (rows[row].guard.is_some() && row != accesses[0]);
    for &start in accesses.iter().filter(|&&row| looks_back(row)) {
        let mut work = vec![(graph.block_of(start), start)];
        while let Some((block, end)) = work.pop() {
            let first = graph.blocks[block].rows.start;
            let previous = accesses[..accesses.partition_point(|&row| row < end)].last().filter(|&&row| row >= first);
            stretches.push((previous.map_or(first, |row| row + 1)..end, start));
            if let Some(&previous) = previous {
                links.join(start, previous);
                continue;
            }
            for &from in &graph.blocks[block].predecessors {
                let claim = claims[from].replace((slot, start));
                match claim.filter(|&(earlier, _)| earlier == slot) {
                    Some((_, other)) if other == start => {}
                    Some((_, other)) => links.join(start, other),
                    None => work.push((from, graph.blocks[from].rows.end)),
                }
            }
        }
    }
}
