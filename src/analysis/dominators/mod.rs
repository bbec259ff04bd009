//! Which blocks lie on every path to another.

use super::graph::{Graph, postorder};
use super::{BlockId, Functions, Row};
use index_vec::IndexVec;

pub struct Dominators {
    /// The reachable blocks, each before those that dominate it.
    pub order: Vec<BlockId>,
    subtrees: IndexVec<BlockId, Subtree>,
}

/// A block's place in the order, and how many blocks it dominates. Those stand just before it.
#[derive(Clone, Copy, Default)]
struct Subtree {
    place: usize,
    size: usize,
}

impl Dominators {
    pub fn of(graph: &Graph, functions: &Functions, rows: &[Row]) -> Self {
        let root = graph.blocks.next_idx();
        let entries: Vec<BlockId> = functions.iter().map(|function| graph.block_of(function.entry)).collect();
        let mut children = graph.per_block(Vec::new());
        children.push(Vec::new());
        for (block, parent) in immediate(graph, &entries, graph.reachable(rows)).into_iter().rev() {
            children[parent].push(block);
        }
        let below = |block: BlockId| children[block].iter().copied();
        let order = postorder(graph.blocks.len(), below(root), below);
        let mut subtrees = graph.per_block(Subtree::default());
        for (place, &block) in order.iter().enumerate() {
            let size = 1 + below(block).map(|child| subtrees[child].size).sum::<usize>();
            subtrees[block] = Subtree { place, size };
        }
        Self { order, subtrees }
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let subtree = self.subtrees[above];
        subtree.place.checked_sub(self.subtrees[below].place).is_some_and(|distance| distance < subtree.size)
    }
}

/// Each reachable block with its nearest dominator, in reverse postorder. One extra block, numbered
/// last, stands above the entries and any of `reachable` that no walk from them finds.
///
/// This is Lengauer and Tarjan's method. The simpler iterative one takes quadratic time when many
/// branches share a target, as early exits do.
fn immediate(graph: &Graph, entries: &[BlockId], reachable: impl Iterator<Item = BlockId>) -> Vec<(BlockId, BlockId)> {
    // From here on a node is a block's number in depth-first order, and the root is node 0.
    let mut blocks = vec![graph.blocks.next_idx()];
    let mut parents = vec![0];
    let mut nodes = graph.per_block(None);
    let mut path = Vec::new();
    let mut finished = Vec::new();
    for start in entries.iter().copied().chain(reachable) {
        let mut next = Some(start).filter(|&start| nodes[start].is_none());
        loop {
            if let Some(block) = next {
                nodes[block] = Some(blocks.len());
                parents.push(path.last().map_or(0, |&(parent, _)| parent));
                path.push((blocks.len(), graph.blocks[block].successors.iter().copied()));
                blocks.push(block);
            }
            let Some((node, remaining)) = path.last_mut() else { break };
            next = remaining.find(|&block| nodes[block].is_none());
            if next.is_none() {
                finished.push(*node);
                path.pop();
            }
        }
    }

    let count = blocks.len();
    let mut forest = Forest { semi: (0..count).collect(), best: (0..count).collect(), above: vec![None; count] };
    let (mut waiting, mut dominators) = (vec![Vec::new(); count], vec![0; count]);
    for node in (1..count).rev() {
        let (block, parent) = (blocks[node], parents[node]);
        let mut semi = if entries.binary_search(&block).is_ok() { 0 } else { parent };
        for from in graph.blocks[block].predecessors.iter().filter_map(|&from| nodes[from]) {
            let lowest = forest.lowest(from);
            semi = semi.min(forest.semi[lowest]);
        }
        (forest.semi[node], forest.above[node]) = (semi, Some(parent));
        waiting[semi].push(node);
        for below in std::mem::take(&mut waiting[parent]) {
            let lowest = forest.lowest(below);
            dominators[below] = if forest.semi[lowest] < forest.semi[below] { lowest } else { parent };
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    finished.into_iter().rev().map(|node| (blocks[node], blocks[dominators[node]])).collect()
}

/// The part of the depth-first tree that has been worked through.
struct Forest {
    /// Each node's semidominator.
    semi: Vec<usize>,
    /// The node with the lowest semidominator from each node up to, but not including, `above`.
    best: Vec<usize>,
    above: Vec<Option<usize>>,
}

impl Forest {
    /// The node with the lowest semidominator from `node` up to the top of its tree, the top aside.
    fn lowest(&mut self, node: usize) -> usize {
        // Halving the path on the way keeps later walks short.
        let (mut at, mut lowest) = (node, node);
        while let Some(parent) = self.above[at] {
            let next = self.above[parent];
            if next.is_some() {
                self.best[at] = self.lower(self.best[at], self.best[parent]);
            }
            lowest = self.lower(lowest, self.best[at]);
            self.above[at] = next.or(Some(parent));
            at = next.unwrap_or(parent);
        }
        lowest
    }

    fn lower(&self, one: usize, other: usize) -> usize {
        if self.semi[other] < self.semi[one] { other } else { one }
    }
}

#[cfg(test)]
mod tests;
