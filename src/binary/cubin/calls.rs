//! Which functions can call which.

use crate::binary::{u32_at, u64_at};
use crate::sass::{Arch, INSTRUCTION_BYTES};
use std::collections::{BTreeSet, HashMap};

/// Each of the section's lists opens with a pair of zero and one of these.
const DIRECT_CALLS: u32 = -1_i32 as u32;
const ADDRESSES_TAKEN: u32 = -2_i32 as u32;
const INDIRECT_CALLS: u32 = -3_i32 as u32;

#[derive(Default)]
pub struct CallGraph(HashMap<u32, Vec<u32>>);

impl CallGraph {
    /// From `.nv.callgraph`, by symbols' indexes. A call through a pointer may reach every function of its prototype whose address is taken.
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

    /// The calls within one code section, which `.nv.callgraph` leaves out, by the functions' sorted `starts`.
    pub fn within(code: &[u8], starts: &[u32], arch: Arch) -> Self {
        let mut graph = Self::default();
        for (address, instruction) in (0_u32..).step_by(INSTRUCTION_BYTES).zip(code.chunks_exact(INSTRUCTION_BYTES)) {
            let Some(distance) = u64_at(instruction, 0).and_then(|word| call_distance(word, arch)) else { continue };
            let target = u32::try_from(i64::from(address) + INSTRUCTION_BYTES as i64 + distance).ok();
            let caller = starts[..starts.partition_point(|&start| start <= address)].last();
            if let Some((&caller, target)) = caller.zip(target.filter(|target| starts.binary_search(target).is_ok())) {
                graph.0.entry(caller).or_default().push(target);
            }
        }
        graph
    }

    pub fn called_by(&self, caller: u32) -> impl Iterator<Item = u32> {
        self.0.get(&caller).into_iter().flatten().copied()
    }

    /// Whether `caller` leads to a function that can call itself.
    pub fn recurses_from(&self, caller: u32) -> bool {
        self.reached_from(caller).into_iter().any(|callee| self.reached_from(callee).contains(&callee))
    }

    /// It holds `caller` only if that is recursive.
    pub fn reached_from(&self, caller: u32) -> BTreeSet<u32> {
        let mut reached = BTreeSet::new();
        let mut work = vec![caller];
        while let Some(function) = work.pop() {
            for callee in self.called_by(function) {
                let is_new = reached.insert(callee);
                if is_new {
                    work.push(callee);
                }
            }
        }
        reached
    }
}

/// From the next instruction to the target, if `word` is the low half of a `CALL.REL` that takes no register.
fn call_distance(word: u64, arch: Arch) -> Option<i64> {
    const CALL_RELATIVE: u64 = 0x944;
    if word & 0xfff != CALL_RELATIVE || arch.predates_volta() {
        return None;
    }
    let high = word.cast_signed() >> 34;
    // From sm_90, the lowest eight bits of the count of words stand apart.
    Some(4 * if arch.sm < 90 { high } else { high << 8 | (word >> 16 & 0xff).cast_signed() })
}
