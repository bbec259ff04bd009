//! One way through the code, so that counts describe a run of it and add up no alternatives.

use crate::analysis::{Analysis, BlockId, Crew, FunctionId, LoopId, Row};
use crate::sass::{Class, Condition, Flow, Predicate, Reg};
use std::collections::HashSet;

/// A way with this share of the longest one's length may be its version for a whole tile.
const RIVAL_LENGTH: f64 = 0.6;

/// The same for the general case beside a special one.
const GENERAL_LENGTH: f64 = 0.25;
/// The share of the other way's accesses and arithmetic, and the least of those.
const SAME_WORK: f64 = 0.7;
const TILE_WORK: usize = 32;
/// In rows.
const BOUNDS_TESTS: f64 = 12.0;

/// From a block to the end of its path.
#[derive(Clone, Copy, Default)]
struct Size {
    rows: usize,
    /// Accesses, floating point and barriers.
    useful: usize,
    /// Accesses to global memory with no guard.
    unguarded: usize,
    global: usize,
    /// Those that part a warp's threads, to join them again.
    splits: usize,
}

impl Size {
    const fn and(self, other: Self) -> Self {
        Self {
            rows: self.rows.saturating_add(other.rows),
            useful: self.useful.saturating_add(other.useful),
            unguarded: self.unguarded.saturating_add(other.unguarded),
            global: self.global.saturating_add(other.global),
            splits: self.splits.saturating_add(other.splits),
        }
    }
}

impl Analysis {
    /// The fullest that a thread of an ordinary block takes through a turn of a loop, or the kernel. In order.
    /// It goes once through each loop and callee on its way.
    pub fn longest_path(&self, scope: Option<LoopId>) -> Vec<usize> {
        let blocks = &self.graph.blocks;
        let start = scope.map_or(self.functions[FunctionId::BODY].entry, |id| self.loops[id].header);
        let is_inside = |id: BlockId| {
            let first = blocks[id].rows.start;
            let is_callee = self.rows[first].function != self.rows[start].function;
            is_callee || scope.is_none_or(|scope| self.is_in(first, scope))
        };
        // Only blocks further on have a size yet, so no way leads round a loop.
        let mut sizes = self.graph.per_block(None::<Size>);
        let mut next = self.graph.per_block(None);
        // The way from there ends in a tangle of loops, short of the kernel's end.
        let mut is_cut = self.graph.per_block(false);
        for &id in self.graph.postorder.iter().filter(|&&id| is_inside(id)) {
            let mut ways = Vec::from_iter(self.ways_on(id).into_iter().filter_map(|to| Some((to, sizes[to]?))));
            if ways.iter().any(|&(to, _)| !is_cut[to]) {
                ways.retain(|&(to, _)| !is_cut[to]);
            }
            let onward = self.usual_way(id, &ways);
            let called = blocks[id].callee.and_then(|callee| sizes[callee]);
            let own = blocks[id].rows.clone().filter(|&row| self.does_work(row)).map(|row| self.size_of(row));
            sizes[id] = Some(own.chain(called).chain(onward.map(|(_, size)| size)).fold(Size::default(), Size::and));
            let may_end = scope.is_some() || self.rows[blocks[id].last()].flow != Flow::Jump;
            is_cut[id] = onward.map_or(!may_end, |(to, _)| is_cut[to]);
            next[id] = onward.map(|(to, _)| to);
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

    /// Of ways of like length, the one for a whole tile guards fewer accesses, does the most, and tests the least.
    fn usual_way(&self, from: BlockId, ways: &[(BlockId, Size)]) -> Option<(BlockId, Size)> {
        let longest = ways.iter().map(|(_, size)| size.rows).max()? as f64;
        // Where warps have roles, most of them stand for the block.
        if let &[one, other] = ways {
            let [own, others] = [one, other].map(|(to, _)| &self.threads().blocks[to]);
            let most = if own.share > others.share { one } else { other };
            if own.is_beside(others) && own.share != others.share && most.1.rows as f64 >= RIVAL_LENGTH * longest {
                return Some(most);
            }
        }
        // The same work with no branch for each element is that of a whole tile.
        if let &[one, other] = ways {
            let [lean, long] = if one.1.rows < other.1.rows { [one, other] } else { [other, one] };
            let does_as_much = lean.1.useful >= TILE_WORK && lean.1.useful as f64 >= SAME_WORK * long.1.useful as f64;
            let tests_each = long.1.splits >= lean.1.splits + TILE_WORK && lean.1.global >= long.1.global;
            if does_as_much && tests_each && (lean.1.rows as f64) < RIVAL_LENGTH * longest {
                return Some(lean);
            }
        }
        let unequal = self.way_if_unequal(from);
        let general =
            ways.iter().find(|(to, size)| Some(*to) == unequal && size.rows as f64 >= GENERAL_LENGTH * longest);
        let rivals = ways.iter().filter(|(_, size)| size.rows as f64 >= RIVAL_LENGTH * longest);
        // A few more rows are a small `if`, and many are tests of bounds.
        let tests_little = |size: &Size| longest - size.rows as f64 >= BOUNDS_TESTS;
        let fullest = rivals.max_by_key(|(to, size)| (size.unguarded, size.useful, tests_little(size), size.rows, *to));
        general.or(fullest).copied()
    }

    /// Two indices that come at run time are seldom equal, as on a matrix's diagonal.
    fn way_if_unequal(&self, from: BlockId) -> Option<BlockId> {
        let (block, body) = (&self.graph.blocks[from], self.body());
        let last = &self.rows[block.last()];
        let guard = last.guard.filter(|_| last.flow == Flow::Jump && last.condition == Condition::Always)?;
        let test = body.syntax(body.writer(guard.reg?, block.rows.clone())?);
        let [_, _, left, right, other] = Vec::from_iter(test.operands())[..] else { return None };
        let are_indices = [left, right].iter().all(|it| Reg::parse(it.trim_end_matches(".reuse")).is_some());
        let is_plain = |&to: &BlockId| {
            let first = &self.rows[self.graph.blocks[to].rows.start];
            to > from && first.innermost_loop == last.innermost_loop && !self.threads().blocks[to].is_thin
        };
        let is_taken = match test.mnemonic.replace(".U32", "").as_str() {
            "ISETP.NE.AND" if other == "PT" => !guard.negated,
            "ISETP.NE.OR" => !guard.negated,
            "ISETP.EQ.AND" => guard.negated,
            _ => return None,
        };
        let is_by_block =
            block.successors.iter().all(|to| is_plain(to) && self.threads().blocks[*to].crew == Crew::Many);
        let way =
            block.successors.iter().find(|&&to| (self.graph.blocks[to].rows.start != block.last() + 1) == is_taken);
        way.copied().filter(|_| are_indices && is_by_block)
    }

    fn size_of(&self, row: usize) -> Size {
        let Row { effects, guard, .. } = &self.rows[row];
        let accesses = self.is_data_access(row);
        let computes =
            matches!(effects.class, Class::Float | Class::Double | Class::Tensor | Class::Special | Class::Sync);
        let is_global = effects.class == Class::GlobalMemory && accesses;
        Size {
            rows: 1,
            useful: (accesses || computes).into(),
            unguarded: (is_global && guard.is_none()).into(),
            global: is_global.into(),
            splits: self.instruction(row).text.starts_with("BSSY").into(),
        }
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
            ways.extend(all.filter(|&&to| !self.is_in(blocks[to].rows.start, closed)));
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
