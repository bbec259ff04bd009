//! Natural loops, from dominators. A backward branch alone is no loop: the compiler moves rare
//! paths to the end of a kernel, and they jump back.

use super::dominators::Dominators;
use super::graph::Graph;
use super::{BlockId, Functions, LoopId, Row};
use index_vec::IndexVec;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The row at which each iteration starts.
    pub header: usize,
    /// The last branch back to the header.
    pub latch: usize,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u8,
}

/// Finds the loops, inner ones first, and notes on each row which one it is in.
pub fn find(graph: &Graph, functions: &Functions, rows: &mut [Row]) -> IndexVec<LoopId, Loop> {
    let dominators = Dominators::of(graph, functions, rows);
    let mut loops: IndexVec<LoopId, Loop> = IndexVec::new();
    let mut innermost = graph.per_block(None::<LoopId>);
    // For each loop, some loop around it, to skip a nest that has been walked.
    let mut outer: IndexVec<LoopId, LoopId> = IndexVec::new();
    for &header in &dominators.order {
        let incoming = graph.blocks[header].predecessors.iter().copied();
        let mut work: Vec<BlockId> = incoming.filter(|&from| dominators.dominates(header, from)).collect();
        let Some(&latch) = work.iter().max() else { continue };
        let id = loops.next_idx();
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
    for id in loops.indices().rev() {
        loops[id].depth = loops[id].parent.map_or(1, |parent| loops[parent].depth.saturating_add(1));
    }
    for (block, id) in graph.blocks.iter().zip(innermost) {
        for row in &mut rows[block.rows.clone()] {
            (row.innermost_loop, row.loop_depth) = (id, id.map_or(0, |id| loops[id].depth));
        }
    }
    loops
}
