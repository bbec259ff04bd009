//! Basic blocks, and a solver for dataflow over them.

use super::{Function, Row, successors};
use crate::sass::Flow;
use std::ops::Range;

pub struct Graph {
    /// In order of address. Every branch, call and return ends one.
    pub blocks: Vec<Block>,
    /// The reachable blocks, each after those that it leads to or calls, loops aside.
    pub postorder: Vec<usize>,
}

#[derive(Default)]
pub struct Block {
    pub rows: Range<usize>,
    /// Within the function: a call leads to the row after it.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The entry block of the function that it ends by calling.
    pub callee: Option<usize>,
    pub callers: Vec<usize>,
}

impl Block {
    pub fn last(&self) -> usize {
        self.rows.end - 1
    }
}

impl Graph {
    pub fn of(rows: &[Row], functions: &[Function]) -> Self {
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
        let reachable = (0..graph.blocks.len()).filter(|&block| rows[graph.blocks[block].rows.start].reachable);
        graph.postorder = postorder(graph.blocks.len(), reachable, |block| {
            graph.blocks[block].callee.into_iter().chain(graph.blocks[block].successors.iter().copied())
        });
        graph
    }

    fn connect(&mut self, rows: &[Row]) {
        for from in 0..self.blocks.len() {
            let last = self.blocks[from].last();
            if !rows[last].reachable {
                continue;
            }
            let mut next: Vec<usize> = successors(rows, last).map(|row| self.block_of(row)).collect();
            next.sort_unstable();
            next.dedup();
            next.iter().for_each(|&to| self.blocks[to].predecessors.push(from));
            self.blocks[from].successors = next;
            if rows[last].flow == Flow::Call {
                let callee = self.block_of(rows[last].targets[0]);
                self.blocks[from].callee = Some(callee);
                self.blocks[callee].callers.push(from);
            }
        }
    }

    pub fn block_of(&self, row: usize) -> usize {
        self.blocks.partition_point(|block| block.rows.end <= row)
    }

    /// Runs `update` on each reachable block until none reports a change. A block is run again
    /// when a block that it leads to or calls has changed.
    pub fn solve_backward(&self, update: impl FnMut(usize) -> bool) {
        let affected =
            |block: usize| self.blocks[block].predecessors.iter().chain(&self.blocks[block].callers).copied();
        self.solve(self.postorder.iter().copied(), affected, update);
    }

    /// The same, running a block again when one that leads to it or calls it has changed.
    pub fn solve_forward(&self, update: impl FnMut(usize) -> bool) {
        let affected = |block: usize| self.blocks[block].successors.iter().copied().chain(self.blocks[block].callee);
        self.solve(self.postorder.iter().rev().copied(), affected, update);
    }

    fn solve<Affected: Iterator<Item = usize>>(
        &self,
        order: impl Iterator<Item = usize> + Clone,
        affected: impl Fn(usize) -> Affected,
        mut update: impl FnMut(usize) -> bool,
    ) {
        let mut stale = vec![true; self.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in order.clone() {
                if std::mem::take(&mut stale[block]) && update(block) {
                    affected(block).for_each(|other| stale[other] = true);
                    changed = true;
                }
            }
        }
    }
}

/// Depth-first from each root in turn, without recursion: real kernels chain thousands of blocks.
pub fn postorder<Next: Iterator<Item = usize>>(
    nodes: usize,
    roots: impl Iterator<Item = usize>,
    next: impl Fn(usize) -> Next,
) -> Vec<usize> {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; nodes], Vec::new());
    for root in roots {
        if !std::mem::replace(&mut seen[root], true) {
            path.push((root, next(root)));
        }
        while let Some((node, remaining)) = path.last_mut() {
            if let Some(child) = remaining.find(|&child| !std::mem::replace(&mut seen[child], true)) {
                path.push((child, next(child)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}
