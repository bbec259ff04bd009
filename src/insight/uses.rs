//! Where live values are next put to use, looking through copies and spills.

use super::{Group, Insight};
use crate::analysis::{Analysis, BlockId};
use crate::sass::{Reg, RegSet};
use std::collections::{HashMap, VecDeque};

/// Copies can go round a loop for ever.
const MAX_COPIES: usize = 4;

impl Insight {
    /// For each group, the nearest row after `row` that uses one of its values.
    pub fn next_uses<'a>(
        &self,
        analysis: &Analysis,
        row: usize,
        groups: impl IntoIterator<Item = &'a Group>,
    ) -> Vec<Option<usize>> {
        let sets: Vec<RegSet> = groups.into_iter().map(|group| group.registers - Reg::STACK_POINTER.into()).collect();
        let reads = nearest_reads(analysis, row, &sets).into_iter().zip(sets);
        let uses = reads.map(|(read, set)| match read {
            Some(read) => Some(self.past_copies(analysis, read, set).unwrap_or(read)),
            // A value that is read here for the last time is used here.
            None => (!(set & analysis.reads(row)).is_empty()).then_some(row),
        });
        uses.collect()
    }

    /// `row` reads one of `held`. If it only moves the value, this is the row that computes with it.
    fn past_copies(&self, analysis: &Analysis, mut row: usize, mut held: RegSet) -> Option<usize> {
        for _ in 0..MAX_COPIES {
            let is_held = |place| held.iter().any(|reg| reg.index() == place);
            let Some(mut copy) = self.moves.at(row).iter().find(|word| is_held(word.from)) else { return Some(row) };
            if copy.to >= Reg::COUNT {
                let loads = &self.story_at(row)?.loads;
                let (earlier, later) = loads.split_at(loads.partition_point(|&load| load < row));
                let mut reloads = later.iter().chain(earlier).flat_map(|&at| self.moves.at(at));
                copy = reloads.find(|reload| reload.from == copy.to)?;
                row = copy.row;
            }
            held = analysis.rows[row].effects.writes.iter().filter(|reg| reg.index() == copy.to).collect();
            row = nearest_reads(analysis, row, &[held])[0]?;
        }
        None
    }
}

/// For each set, the nearest row after `row` that reads one of its registers.
fn nearest_reads(analysis: &Analysis, row: usize, sets: &[RegSet]) -> Vec<Option<usize>> {
    let mut reads = vec![None; sets.len()];
    let mut wanted = sets.iter().fold(RegSet::EMPTY, |all, &set| all | set);
    let graph = &analysis.graph;
    let mut seen: HashMap<BlockId, RegSet> = HashMap::new();
    let mut queue = VecDeque::from([(graph.block_of(row), row + 1, wanted)]);
    while let Some((block, first, mut carried)) = queue.pop_front().filter(|_| !wanted.is_empty()) {
        for at in first..graph.blocks[block].rows.end {
            carried = carried & wanted & analysis.rows[at].live_in;
            if carried.is_empty() {
                break;
            }
            let read = analysis.reads(at) & carried;
            if !read.is_empty() {
                for (&set, next) in sets.iter().zip(&mut reads).filter(|&(&set, _)| !(set & read).is_empty()) {
                    *next = Some(at);
                    wanted -= set;
                }
            }
        }
        for &next in &graph.blocks[block].successors {
            let fresh = carried - seen.get(&next).copied().unwrap_or_default();
            if !fresh.is_empty() {
                *seen.entry(next).or_default() |= fresh;
                queue.push_back((next, graph.blocks[next].rows.start, fresh));
            }
        }
    }
    reads
}
