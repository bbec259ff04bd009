//! Which blocks lie on every path to another.

use super::graph::{Graph, postorder};
use super::{Function, Row};

pub struct Dominators {
    /// The reachable blocks, each before those that dominate it.
    pub order: Vec<usize>,
    /// Each block's place in `order`, and how many blocks it dominates. Those stand just before it.
    spans: Vec<(usize, usize)>,
}

impl Dominators {
    pub fn of(graph: &Graph, functions: &[Function], rows: &[Row]) -> Self {
        let root = graph.blocks.len();
        let reachable = (0..root).filter(|&block| rows[graph.blocks[block].rows.start].reachable);
        let entries: Vec<usize> = functions.iter().map(|function| graph.block_of(function.entry)).collect();
        let mut children: Vec<Vec<usize>> = vec![Vec::new(); root + 1];
        for (block, parent) in immediate(graph, &entries, reachable).into_iter().rev() {
            children[parent].push(block);
        }
        let order = postorder(root, children[root].iter().copied(), |block| children[block].iter().copied());
        let mut spans = vec![(0, 0); root];
        for (at, &block) in order.iter().enumerate() {
            spans[block] = (at, 1 + children[block].iter().map(|&child| spans[child].1).sum::<usize>());
        }
        Self { order, spans }
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let ((place, size), (other, _)) = (self.spans[above], self.spans[below]);
        other <= place && place - other < size
    }
}

/// Each reachable block with its nearest dominator, in reverse postorder. One extra block, numbered
/// last, stands above the entries and any of `reachable` that no walk from them finds.
///
/// This is Lengauer and Tarjan's method. The simpler iterative one takes quadratic time when many
/// branches share a target, as early exits do.
fn immediate(graph: &Graph, entries: &[usize], reachable: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
    let root = graph.blocks.len();
    // From here on a node is a block's number in depth-first order, and the root is node 0.
    let (mut blocks, mut parents, mut nodes) = (vec![root], vec![0], vec![None; root]);
    let (mut path, mut finished) = (Vec::new(), Vec::new());
    for start in entries.iter().copied().chain(reachable) {
        let mut next = Some(start).filter(|&start| nodes[start].is_none());
        loop {
            if let Some(block) = next {
                nodes[block] = Some(blocks.len());
                parents.push(path.last().map_or(0, |&(parent, _)| parent));
                path.push((blocks.len(), graph.blocks[block].successors.iter().copied()));
                blocks.push(block);
            }
            let Some((_, remaining)) = path.last_mut() else { break };
            next = remaining.find(|&block| nodes[block].is_none());
            finished.extend(path.pop_if(|_| next.is_none()).map(|(node, _)| node));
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
            let next = self.above[parent].inspect(|_| self.best[at] = self.lower(self.best[at], self.best[parent]));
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
mod tests {
    use super::super::graph::Block;
    use super::*;
    use proptest::prelude::*;

    const BLOCKS: usize = 12;

    proptest! {
        #[test]
        fn a_dominator_is_a_block_whose_removal_cuts_every_path(
            edges in prop::collection::vec((0..BLOCKS, 0..BLOCKS), 0..30),
            second_entry in 1..BLOCKS,
        ) {
            let mut graph = Graph { blocks: (0..BLOCKS).map(|_| Block::default()).collect(), postorder: Vec::new() };
            for (from, to) in edges {
                graph.blocks[from].successors.push(to);
                graph.blocks[to].predecessors.push(from);
            }
            let entries = [0, second_entry];
            let reached_without = |removed: usize| {
                let kept = move |block: &usize| *block != removed;
                let next = |block: usize| graph.blocks[block].successors.iter().copied().filter(kept);
                postorder(BLOCKS, entries.into_iter().filter(kept), next)
            };
            let tree = std::collections::HashMap::<_, _>::from_iter(immediate(&graph, &entries, [].into_iter()));
            prop_assert_eq!(tree.len(), reached_without(BLOCKS).len());
            for &block in tree.keys() {
                let chain = Vec::from_iter(std::iter::successors(Some(block), |below| tree.get(below).copied()));
                for other in 0..BLOCKS {
                    prop_assert_eq!(chain.contains(&other), !reached_without(other).contains(&block));
                }
            }
        }
    }
}
