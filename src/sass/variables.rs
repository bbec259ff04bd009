//! The source variables that registers hold, which only `-G` builds record.

use super::Reg;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// A register holds a variable, or a part of it, over some addresses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Holding {
    pub reg: Reg,
    pub addresses: Range<u32>,
    pub name: Arc<str>,
    /// How many scopes enclose the variable.
    pub depth: u32,
}

/// In order of register and start, each with the furthest end so far among that register's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables(Arc<[(Holding, u32)]>);

impl Variables {
    pub fn new(mut holdings: Vec<Holding>) -> Self {
        holdings.sort_by_key(|holding| (holding.reg, holding.addresses.start));
        let mut furthest = (Reg::STACK_POINTER, 0);
        let with_reach = holdings.into_iter().map(|holding| {
            let before = if furthest.0 == holding.reg { furthest.1 } else { 0 };
            furthest = (holding.reg, before.max(holding.addresses.end));
            (holding, furthest.1)
        });
        Self(with_reach.collect())
    }

    /// The variables in `reg` on the row at `address`, innermost scope first. Where that
    /// instruction writes `reg`, they are those of the new value.
    pub fn names(&self, address: u32, reg: Reg) -> Vec<&str> {
        let begun = self.0.partition_point(|(holding, _)| (holding.reg, holding.addresses.start) <= (reg, address));
        let near = self.0[..begun].iter().rev().take_while(|(holding, reach)| holding.reg == reg && *reach > address);
        let mut held: Vec<_> =
            near.map(|(holding, _)| holding).filter(|holding| holding.addresses.end > address).collect();
        held.sort_by_key(|holding| (&holding.name, Reverse(holding.depth)));
        held.dedup_by_key(|holding| &holding.name);
        held.sort_by_key(|holding| Reverse(holding.depth));
        held.into_iter().map(|holding| &*holding.name).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
