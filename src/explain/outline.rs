//! Which functions of the Live tree are folded, and the lines that this leaves.

use crate::insight::{Branch, Holding, Inlined, OwnerId};
use crate::listing::Fill;
use crate::sass::Author;
use std::cmp::Reverse;
use std::collections::HashMap;

/// The reader's choices. They go by the functions' names, and so hold from row to row and from build to build.
#[derive(Clone, Default)]
pub struct Folds {
    pub opens_all: bool,
    is_open: HashMap<Vec<Inlined>, bool>,
}

/// A function's line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// Without the kernel.
    path: Vec<Inlined>,
    pub is_open: bool,
}

impl Folds {
    pub fn all_open() -> Self {
        Self { opens_all: true, ..Self::default() }
    }

    pub fn toggle(&mut self, fold: &Fold) {
        self.is_open.insert(fold.path.clone(), !fold.is_open);
    }
}

/// How the tree is to look.
#[derive(Clone, Default)]
pub struct Outline {
    pub folds: Folds,
    /// The owners that have a fill in the bars.
    pub bands: Vec<(Fill, OwnerId)>,
}

pub(super) struct Line<'a> {
    pub depth: usize,
    pub item: Item<'a>,
}

pub(super) enum Item<'a> {
    Owner(&'a Holding),
    /// A function, then any that hold all that it holds, each inlined into the last.
    Functions(Vec<&'a Branch>, Fold),
    /// Those past the limit.
    More {
        items: usize,
        registers: u32,
        spill_slots: u32,
    },
}

#[derive(Clone, Copy)]
enum Child<'a> {
    Owner(&'a Holding),
    Function(&'a Branch),
}

impl Child<'_> {
    fn registers(self) -> u32 {
        match self {
            Self::Owner(holding) => holding.group.registers.len(),
            Self::Function(branch) => branch.registers,
        }
    }

    const fn spill_slots(self) -> u32 {
        match self {
            Self::Owner(holding) => holding.spill_slots,
            Self::Function(branch) => branch.spill_slots,
        }
    }
}

pub(super) struct Unfolding<'a> {
    pub folds: &'a Folds,
    /// The most lines directly under one function.
    pub limit: usize,
}

impl Unfolding<'_> {
    /// What is under `branch`, largest first. Unless the reader chose, code by a later author than `shown` is folded.
    pub fn lines<'a>(&self, branch: &'a Branch, shown: Author, depth: usize) -> Vec<Line<'a>> {
        let owners = branch.holdings.iter().map(Child::Owner);
        let mut children = Vec::from_iter(branch.callees.iter().map(Child::Function).chain(owners));
        children.sort_by_key(|child| Reverse((child.registers() + child.spill_slots(), child.registers())));
        // One line is no longer than the line that would count it.
        let listed = if children.len() - 1 <= self.limit { children.len() } else { self.limit };
        let (listed, others) = children.split_at(listed);
        let mut lines = Vec::new();
        for &child in listed {
            match child {
                Child::Owner(holding) => lines.push(Line { depth, item: Item::Owner(holding) }),
                Child::Function(callee) => lines.extend(self.function(callee, shown, depth)),
            }
        }
        if !others.is_empty() {
            let registers = others.iter().map(|child| child.registers()).sum();
            let spill_slots = others.iter().map(|child| child.spill_slots()).sum();
            lines.push(Line { depth, item: Item::More { items: others.len(), registers, spill_slots } });
        }
        lines
    }

    fn function<'a>(&self, branch: &'a Branch, shown: Author, depth: usize) -> Vec<Line<'a>> {
        let fold = Fold { path: branch.path[1..].to_vec(), is_open: self.is_open(branch, shown) };
        if !fold.is_open {
            return vec![Line { depth, item: Item::Functions(vec![branch], fold) }];
        }
        // Opening a library's function opens the rest of that library under it.
        let mut shown = shown.max(branch.author);
        let mut last = branch;
        let mut chain = vec![branch];
        while let ([], [only]) = (&last.holdings[..], &last.callees[..])
            && self.is_open(only, shown)
        {
            shown = shown.max(only.author);
            last = only;
            chain.push(only);
        }
        let mut lines = vec![Line { depth, item: Item::Functions(chain, fold) }];
        lines.extend(self.lines(last, shown, depth + 1));
        lines
    }

    fn is_open(&self, branch: &Branch, shown: Author) -> bool {
        let chosen = self.folds.is_open.get(&branch.path[1..]).copied();
        chosen.unwrap_or(self.folds.opens_all || branch.author <= shown)
    }
}
