//! Registers and spills, summed up by owner. Where no more is known of an owner than its line, they go by line.

use super::owners::OwnerId;
use super::{Insight, Owner, Purpose, SourceLine, Story};
use crate::analysis::Analysis;
use crate::sass::{Reg, RegSet};
use std::cmp::Reverse;
use std::collections::HashMap;

/// One owner's part of some registers or stories.
#[derive(Debug)]
pub struct Share<'a, T> {
    /// `None` if it has no name, and serves nothing that has one.
    pub owner: Option<&'a Owner>,
    /// The row that made the first of `items`.
    pub maker: Option<usize>,
    pub items: Vec<T>,
}

struct Claim<T> {
    owner: Option<OwnerId>,
    maker: Option<usize>,
    item: T,
}

/// A function that is inlined twice has two owners for each variable, which a summary need not tell apart.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Variable(&'a [String], Option<&'a SourceLine>),
    Temporary(&'a Purpose),
    Line(SourceLine),
    Row(Option<usize>),
}

impl Insight {
    /// Those of `registers` that are occupied at `row`, but for the stack pointer. The largest share first.
    pub fn register_shares(&self, analysis: &Analysis, row: usize, registers: RegSet) -> Vec<Share<'_, Reg>> {
        let wanted = registers - Reg::STACK_POINTER.into();
        let mut makers = Vec::from_iter(self.makers(analysis, row).filter(|&(reg, _)| wanted.contains(reg)));
        makers.sort_by_key(|&(_, maker)| maker.unwrap_or(usize::MAX));
        let claim = |(reg, maker)| Claim { owner: self.owners.of_register(row, reg), maker, item: reg };
        let mut shares = self.share_out(analysis, makers.into_iter().map(claim));
        shares.sort_by_key(|share| Reverse(share.items.len()));
        shares
    }

    /// Everything that is live at `row`.
    pub fn live_shares(&self, analysis: &Analysis, row: usize) -> Vec<Share<'_, Reg>> {
        self.register_shares(analysis, row, analysis.rows[row].occupied)
    }

    /// The costliest share first.
    pub fn story_shares<'a>(
        &'a self,
        analysis: &Analysis,
        stories: impl IntoIterator<Item = &'a Story>,
    ) -> Vec<Share<'a, &'a Story>> {
        let claim = |story: &'a Story| Claim { owner: self.spilled_owner(story), maker: story.subject(), item: story };
        let mut shares = self.share_out(analysis, stories.into_iter().map(claim));
        let cost = |share: &Share<&Story>| share.items.iter().map(|story| story.cost).sum::<f64>();
        shares.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        shares
    }

    fn share_out<T>(&self, analysis: &Analysis, claims: impl Iterator<Item = Claim<T>>) -> Vec<Share<'_, T>> {
        let mut shares = Vec::new();
        let mut positions = HashMap::new();
        for Claim { owner, maker, item } in claims {
            let owner = owner.map(|id| &self.owners.all[id]).filter(|owner| says_more_than_its_line(owner));
            let key = match owner {
                Some(owner) if owner.names().is_empty() => Key::Temporary(&owner.purpose),
                Some(owner) => Key::Variable(owner.names(), owner.line.as_ref().filter(|_| owner.is_inferred())),
                None => maker.and_then(|row| SourceLine::of(analysis, row)).map_or(Key::Row(maker), Key::Line),
            };
            let position = *positions.entry(key).or_insert(shares.len());
            if position == shares.len() {
                shares.push(Share { owner, maker, items: Vec::new() });
            }
            shares[position].items.push(item);
        }
        shares
    }
}

impl Share<'_, &Story> {
    /// Stored and loaded.
    pub fn bytes(&self) -> u32 {
        self.items.iter().map(|story| story.store_bytes + story.load_bytes).sum()
    }

    /// Every store and load, in order.
    pub fn rows(&self) -> Vec<usize> {
        let mut rows = Vec::from_iter(self.items.iter().flat_map(|story| story.rows()));
        rows.sort_unstable();
        rows
    }
}

impl Owner {
    /// As all are but a `-G` build's variables.
    pub const fn is_inferred(&self) -> bool {
        !matches!(self.purpose, Purpose::Declared(_))
    }
}

fn says_more_than_its_line(owner: &Owner) -> bool {
    match &owner.purpose {
        Purpose::Inferred(names)
        | Purpose::Declared(names)
        | Purpose::Towards(names)
        | Purpose::Address(names)
        | Purpose::Loaded(names)
        | Purpose::LoadedThrough(names)
        | Purpose::Stored(names) => !names.is_empty(),
        Purpose::Constant | Purpose::StackPointer | Purpose::Unnamed | Purpose::MadeBy(_) | Purpose::Unknown => false,
    }
}
