//! Basic blocks, and a solver for dataflow over them.

use super::{BlockId, Functions, Row, successors};
use crate::sass::Flow;
use index_vec::{Idx, IndexVec, index_vec};
use std::ops::Range;

pub struct Graph {
    /// In order of address. Every branch, call and return ends one.
    pub blocks: IndexVec<BlockId, Block>,
    /// The reachable blocks, each after those that it leads to or calls, loops aside.
    pub postorder: Vec<BlockId>,
}

#[derive(Default)]
pub struct Block {
    pub rows: Range<usize>,
    /// Within the function: a call leads to the row after it.
    pub successors: Vec<BlockId>,
    pub predecessors: Vec<BlockId>,
    /// The entry block of the function that it ends by calling.
    pub callee: Option<BlockId>,
    pub callers: Vec<BlockId>,
}

impl Block {
    pub fn last(&self) -> usize {
        self.rows.end - 1
    }
}

impl Graph {
    pub fn of(rows: &[Row], functions: &Functions) -> Self {
        let mut starts: Vec<usize> = functions.iter().map(|function| function.entry).collect();
        for (at, row) in rows.iter().enumerate() {
            let ends_block = !matches!(row.flow, Flow::Next | Flow::Push(_))
                || rows.get(at + 1).is_none_or(|next| next.reachable != row.reachable);
            if ends_block {
                starts.push(at + 1);
                starts.extend(&row.targets);
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let blocks = starts.windows(2).map(|pair| Block { rows: pair[0]..pair[1], ..Block::default() }).collect();
        let mut graph = Self { blocks, postorder: Vec::new() };
        graph.connect(rows);
        let next = |id: BlockId| graph.blocks[id].callee.into_iter().chain(graph.blocks[id].successors.iter().copied());
        graph.postorder = postorder(graph.blocks.len(), graph.reachable(rows), next);
        graph
    }

    fn connect(&mut self, rows: &[Row]) {
        for from in self.blocks.indices() {
            let last = self.blocks[from].last();
            if !rows[last].reachable {
                continue;
            }
            let mut next: Vec<BlockId> = successors(rows, last).map(|row| self.block_of(row)).collect();
            next.sort_unstable();
            next.dedup();
            for &to in &next {
                self.blocks[to].predecessors.push(from);
            }
            self.blocks[from].successors = next;
            if rows[last].flow == Flow::Call {
                let callee = self.block_of(rows[last].targets[0]);
                self.blocks[from].callee = Some(callee);
                self.blocks[callee].callers.push(from);
            }
        }
    }

    pub fn reachable<'a>(&'a self, rows: &'a [Row]) -> impl Iterator<Item = BlockId> + 'a {
        self.blocks.indices().filter(|&id| rows[self.blocks[id].rows.start].reachable)
    }

    pub fn block_of(&self, row: usize) -> BlockId {
        BlockId::new(self.blocks.raw.partition_point(|block| block.rows.end <= row))
    }

    /// A table with this value for every block.
    pub fn per_block<T: Clone>(&self, value: T) -> IndexVec<BlockId, T> {
        index_vec![value; self.blocks.len()]
    }

    /// Runs `update` on each reachable block until none reports a change. A block is run again
    /// when a block that it leads to or calls has changed.
    pub fn solve_backward(&self, update: impl FnMut(BlockId) -> bool) {
        let affected = |id: BlockId| self.blocks[id].predecessors.iter().chain(&self.blocks[id].callers).copied();
        self.solve(self.postorder.iter().copied(), affected, update);
    }

    /// The same, running a block again when one that leads to it or calls it has changed.
    pub fn solve_forward(&self, update: impl FnMut(BlockId) -> bool) {
        let affected = |id: BlockId| self.blocks[id].successors.iter().copied().chain(self.blocks[id].callee);
        self.solve(self.postorder.iter().rev().copied(), affected, update);
    }

    fn solve<Affected: Iterator<Item = BlockId>>(
        &self,
        order: impl Iterator<Item = BlockId> + Clone,
        affected: impl Fn(BlockId) -> Affected,
        mut update: impl FnMut(BlockId) -> bool,
    ) {
        let mut stale = self.per_block(true);
        let mut needs_a_pass = true;
        while needs_a_pass {
            needs_a_pass = false;
            for block in order.clone() {
                if !stale[block] {
                    continue;
                }
                stale[block] = false;
                let has_changed = update(block);
                if has_changed {
                    affected(block).for_each(|other| stale[other] = true);
                    needs_a_pass = true;
                }
            }
        }
    }
}

/// The last step of a dataflow update: keeps the new value, and returns whether it is a change.
pub fn record<T: PartialEq>(kept: &mut T, new: T) -> bool {
    let has_changed = *kept != new;
    *kept = new;
    has_changed
}

/// Depth-first from each root in turn, without recursion: real kernels chain thousands of blocks.
pub fn postorder<Node: Idx, Next: Iterator<Item = Node>>(
    nodes: usize,
    roots: impl Iterator<Item = Node>,
    next: impl Fn(Node) -> Next,
) -> Vec<Node> {
    let mut order = Vec::new();
    let mut seen = vec![false; nodes];
    for root in roots {
        if seen[root.index()] {
            continue;
        }
        seen[root.index()] = true;
        let mut path = vec![(root, next(root))];
        while let Some((node, remaining)) = path.last_mut() {
            if let Some(child) = remaining.find(|child| !seen[child.index()]) {
                seen[child.index()] = true;
                path.push((child, next(child)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}
