//! `.nv.callgraph`: which functions can call which, by their symbols' indexes.

use crate::binary::u32_at;
use std::collections::{BTreeSet, HashMap};

/// Each of the section's lists opens with a pair of zero and one of these.
const DIRECT_CALLS: u32 = -1_i32 as u32;
const ADDRESSES_TAKEN: u32 = -2_i32 as u32;
const INDIRECT_CALLS: u32 = -3_i32 as u32;

#[derive(Default)]
pub struct CallGraph(HashMap<u32, Vec<u32>>);

impl CallGraph {
    /// A call through a pointer may reach every function of its prototype whose address is taken.
    pub fn read(section: &[u8]) -> Self {
        let mut graph = Self::default();
        let mut by_prototype = HashMap::<u32, Vec<u32>>::new();
        let mut list = DIRECT_CALLS;
        for (function, other) in section.chunks_exact(8).filter_map(|pair| u32_at(pair, 0).zip(u32_at(pair, 4))) {
            match list {
                _ if function == 0 => list = other,
                DIRECT_CALLS => graph.0.entry(function).or_default().push(other),
                ADDRESSES_TAKEN => by_prototype.entry(other).or_default().push(function),
                INDIRECT_CALLS => {
                    // A node for the prototype, numbered from the top, keeps the graph as small as the section.
                    let hub = !other;
                    if let Some(targets) = by_prototype.remove(&other) {
                        graph.0.insert(hub, targets);
                    }
                    graph.0.entry(function).or_default().push(hub);
                }
                _ => {}
            }
        }
        graph
    }

    /// It holds `caller` only if that is recursive.
    pub fn reached_from(&self, caller: u32) -> BTreeSet<u32> {
        let mut reached = BTreeSet::new();
        let mut work = vec![caller];
        while let Some(function) = work.pop() {
            for &callee in self.0.get(&function).into_iter().flatten() {
                let is_new = reached.insert(callee);
                if is_new {
                    work.push(callee);
                }
            }
        }
        reached
    }
}
