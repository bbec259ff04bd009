//! Natural loops, from dominators. A backward branch alone is no loop: the compiler moves rare
//! paths to the end of a kernel, and they jump back.

use super::graph::{Graph, postorder};
use super::{Function, Row};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The row at which each iteration starts.
    pub header: usize,
    /// The last branch back to the header.
    pub latch: usize,
    pub parent: Option<usize>,
    /// 1 for an outermost loop.
    pub depth: u8,
}

/// Finds the loops, inner ones first, and notes on each row which one it is in.
pub fn find(graph: &Graph, functions: &[Function], rows: &mut [Row]) -> Vec<Loop> {
    let dominators = Dominators::of(graph, functions, rows);
    let mut loops: Vec<Loop> = Vec::new();
    let mut innermost: Vec<Option<usize>> = vec![None; graph.blocks.len()];
    // For each loop, some loop around it, to skip a nest that has been walked.
    let mut outer: Vec<usize> = Vec::new();
    for &header in &dominators.order {
        let incoming = graph.blocks[header].predecessors.iter().copied();
        let mut work: Vec<usize> = incoming.filter(|&from| dominators.dominates(header, from)).collect();
        let Some(&latch) = work.iter().max() else { continue };
        let id = loops.len();
        let (first, latch) = (graph.blocks[header].rows.start, graph.blocks[latch].last());
        loops.push(Loop { header: first, latch, parent: None, depth: 0 });
        outer.push(id);
        innermost[header] = Some(id);
        while let Some(mut block) = work.pop() {
            if let Some(mut nest) = innermost[block] {
                while outer[nest] != nest {
                    nest = std::mem::replace(&mut outer[nest], id);
                }
                if nest == id {
                    continue;
                }
                (loops[nest].parent, outer[nest]) = (Some(id), id);
                block = graph.block_of(loops[nest].header);
            } else {
                innermost[block] = Some(id);
            }
            work.extend(&graph.blocks[block].predecessors);
        }
    }
    for id in (0..loops.len()).rev() {
        loops[id].depth = loops[id].parent.map_or(1, |parent| loops[parent].depth.saturating_add(1));
    }
    for (block, id) in graph.blocks.iter().zip(innermost) {
        for row in &mut rows[block.rows.clone()] {
            (row.innermost_loop, row.loop_depth) = (id, id.map_or(0, |id| loops[id].depth));
        }
    }
    loops
}

struct Dominators {
    /// The reachable blocks, each before those that dominate it.
    order: Vec<usize>,
    /// Each block's place in `order`, and how many blocks it dominates. Those stand just before it.
    spans: Vec<(usize, usize)>,
}

impl Dominators {
    /// Cooper, Harvey and Kennedy's method, under one extra root above all the entries.
    fn of(graph: &Graph, functions: &[Function], rows: &[Row]) -> Self {
        let root = graph.blocks.len();
        let reachable = (0..root).filter(|&block| rows[graph.blocks[block].rows.start].reachable);
        let entries: Vec<usize> = functions.iter().map(|function| graph.block_of(function.entry)).collect();
        let roots = entries.iter().copied().chain(reachable);
        let order = postorder(root, roots, |block| graph.blocks[block].successors.iter().copied());
        let mut rank = vec![usize::MAX; root + 1];
        order.iter().enumerate().for_each(|(at, &block)| rank[block] = at);

        let mut parents: Vec<Option<usize>> = vec![None; root];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.iter().rev() {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                        *lower = parents[*lower].unwrap_or(root);
                    }
                    a
                };
                // A block that nothing earlier leads to starts a walk of its own.
                let incoming = &graph.blocks[block].predecessors;
                let is_entry =
                    entries.binary_search(&block).is_ok() || incoming.iter().all(|&from| rank[from] <= rank[block]);
                let known = incoming.iter().copied().filter(|&from| parents[from].is_some());
                let parent = if is_entry { Some(root) } else { known.reduce(meet) };
                changed |= std::mem::replace(&mut parents[block], parent) != parent;
            }
        }

        let mut children: Vec<Vec<usize>> = vec![Vec::new(); root + 1];
        order.iter().for_each(|&block| children[parents[block].unwrap_or(root)].push(block));
        let order = postorder(root, children[root].iter().copied(), |block| children[block].iter().copied());
        let mut spans = vec![(0, 0); root];
        for (at, &block) in order.iter().enumerate() {
            spans[block] = (at, 1 + children[block].iter().map(|&child| spans[child].1).sum::<usize>());
        }
        Self { order, spans }
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        let ((place, size), (other, _)) = (self.spans[above], self.spans[below]);
        other <= place && place - other < size
    }
}
