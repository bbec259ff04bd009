//! Which loads read one address for the whole warp. Those take one pass of the cache, and other warps have fetched it.

use crate::analysis::graph::{Graph, record};
use crate::analysis::values::Body;
use crate::sass::{Class, Operation, RegFile, RegSet};
use std::collections::HashSet;

/// For each row. A value differs by lane if the lane's number went into it. Divergent branches are left out.
pub fn broadcasts(body: &Body, graph: &Graph) -> Vec<bool> {
    let mut is_broadcast = vec![false; body.rows.len()];
    let mut differing_after = graph.per_block(RegSet::EMPTY);
    let mut differing_slots = HashSet::new();
    graph.solve_forward(|id| {
        let block = &graph.blocks[id];
        let earlier = block.predecessors.iter().chain(&block.callers);
        let mut differing = earlier.fold(RegSet::EMPTY, |all, &other| all | differing_after[other]);
        for at in block.rows.clone() {
            let row = &body.rows[at];
            let reads_differing = !(row.effects.reads & differing).is_empty();
            is_broadcast[at] =
                row.effects.operation == Operation::Load && (row.effects.reads & differing).only(RegFile::R).is_empty();
            let differs = match row.memory.filter(|access| access.is_spill()) {
                Some(store) if store.is_store => {
                    differing_slots.extend(store.words().filter(|_| reads_differing));
                    continue;
                }
                Some(load) => load.words().any(|word| differing_slots.contains(&word)),
                None => reads_differing || starts_differing(body, at),
            };
            if differs {
                differing |= row.effects.writes;
            } else if row.guard.is_none() {
                differing -= row.effects.writes;
            }
        }
        record(&mut differing_after[id], differing)
    });
    is_broadcast
}

fn starts_differing(body: &Body, at: usize) -> bool {
    let effects = &body.rows[at].effects;
    let text = &body.code.instructions[at].text;
    effects.class == Class::LocalMemory
        || effects.operation == Operation::Access
        || (effects.reads.is_empty() && ["SR_TID", "SR_LANEID", "MASK"].iter().any(|name| text.contains(name)))
}
