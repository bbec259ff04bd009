//! One way through the code, so that counts describe a run of it and add up no alternatives.

use crate::analysis::{Analysis, BlockId, Crew, FunctionId, LoopId, Row};
use crate::sass::{Class, Condition, Flow, Predicate};
use std::collections::HashSet;

/// A way with this share of the longest one's length may be its version for a whole tile, which guards no accesses.
const RIVAL_LENGTH: f64 = 0.6;

impl Analysis {
    /// The longest that a thread of an ordinary block can take through a turn of a loop, or the kernel. In order.
    /// It goes once through each loop and callee on its way.
    pub fn longest_path(&self, scope: Option<LoopId>) -> Vec<usize> {
        let blocks = &self.graph.blocks;
        let start = scope.map_or(self.functions[FunctionId::BODY].entry, |id| self.loops[id].header);
        let is_inside = |id: BlockId| {
            let first = blocks[id].rows.start;
            let is_callee = self.rows[first].function != self.rows[start].function;
            is_callee || scope.is_none_or(|scope| self.loops_around(first).any(|it| it == scope))
        };
        // Only blocks further on have a length yet, so no way leads round a loop.
        let mut lengths = self.graph.per_block(None::<usize>);
        let mut unguarded = self.graph.per_block(0);
        let mut next = self.graph.per_block(None);
        for &id in self.graph.postorder.iter().filter(|&&id| is_inside(id)) {
            let ways = Vec::from_iter(self.ways_on(id).into_iter().filter_map(|to| Some((lengths[to]?, to))));
            let longest = ways.iter().map(|&(length, _)| length).max().unwrap_or(0);
            let rivals = ways.into_iter().filter(|&(length, _)| length as f64 >= RIVAL_LENGTH * longest as f64);
            let onward = rivals.max_by_key(|&(length, to)| (unguarded[to], length, to));
            let own_unguarded = blocks[id].rows.clone().filter(|&row| self.is_unguarded_access(row)).count();
            unguarded[id] = own_unguarded + onward.map_or(0, |(_, to)| unguarded[to]);
            let own = blocks[id].rows.clone().filter(|&row| self.does_work(row)).count();
            let called = blocks[id].callee.and_then(|callee| lengths[callee]);
            lengths[id] = Some(own + called.unwrap_or(0) + onward.map_or(0, |(length, _)| length));
            next[id] = onward.map(|(_, to)| to);
        }
        let mut seen = HashSet::new();
        let mut pending = vec![self.graph.block_of(start)];
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(next[id].into_iter().chain(blocks[id].callee));
            }
        }
        let taken = blocks.iter_enumerated().filter(|(id, _)| seen.contains(id));
        taken.flat_map(|(id, _)| self.rows_on_way(id, next[id])).filter(|&row| self.does_work(row)).collect()
    }

    /// The way out of a block tells which of its guarded rows ran.
    fn rows_on_way(&self, id: BlockId, next: Option<BlockId>) -> impl Iterator<Item = usize> {
        let block = &self.graph.blocks[id];
        let last = &self.rows[block.last()];
        let is_choice = last.flow == Flow::Jump && last.condition == Condition::Always && block.successors.len() == 2;
        let failed = last.guard.zip(next).filter(|_| is_choice).map(|(guard, next)| {
            let is_taken = self.graph.blocks[next].rows.start != block.last() + 1;
            Predicate { negated: guard.negated != is_taken, ..guard }
        });
        let set_at = failed.and_then(|it| self.body().writer(it.reg?, block.rows.clone()));
        let is_skipped = move |row: usize| failed.is_some() && self.rows[row].guard == failed && Some(row) > set_at;
        block.rows.clone().filter(move |&row| row == block.last() || !is_skipped(row))
    }

    fn is_unguarded_access(&self, row: usize) -> bool {
        let Row { effects, guard, .. } = &self.rows[row];
        effects.class == Class::GlobalMemory
            && effects.operation.accesses_memory()
            && guard.is_none()
            && self.does_work(row)
    }

    /// From the bottom of a loop that tests at its top, the way leads on to where the top leaves it.
    fn ways_on(&self, id: BlockId) -> Vec<BlockId> {
        let blocks = &self.graph.blocks;
        let is_usual = |to: &BlockId| self.threads().blocks[*to].crew != Crew::Nobody;
        let closed =
            self.rows[blocks[id].last()].innermost_loop.filter(|&it| self.loops[it].latch == blocks[id].last());
        let mut ways = blocks[id].successors.clone();
        if let Some(closed) = closed.filter(|_| ways.len() == 1) {
            let top = self.graph.block_of(self.loops[closed].header);
            let all = blocks.raw.get(top.index()..id.index()).into_iter().flatten().flat_map(|it| &it.successors);
            ways.extend(all.filter(|&&to| self.loops_around(blocks[to].rows.start).all(|it| it != closed)));
        }
        ways.retain(is_usual);
        ways
    }

    /// Whether a thread that enters one of these loops skips the other, at least in that turn of any around both.
    pub fn are_alternatives(&self, one: LoopId, other: LoopId) -> bool {
        let tops = [one, other].map(|id| self.loops[id].header);
        let [one, other] = tops.map(|row| self.graph.block_of(row));
        self.rows[tops[0]].function == self.rows[tops[1]].function
            && !self.leads_to(one, other)
            && !self.leads_to(other, one)
    }

    fn leads_to(&self, from: BlockId, to: BlockId) -> bool {
        let mut leads = self.graph.per_block(false);
        for &id in &self.graph.postorder {
            leads[id] = id == to || self.ways_on(id).into_iter().any(|next| leads[next]);
        }
        leads[from]
    }
}
