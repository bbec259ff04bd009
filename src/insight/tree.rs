//! What is live at a row, by owner and by inlined function.

use super::owners::{Inlined, OwnerId, Path};
use super::{Group, Insight, Owner, SourceLine};
use crate::analysis::Analysis;
use crate::sass::{Author, Reg, RegFile};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What one owner has at a row.
#[derive(Debug, PartialEq, Eq)]
pub struct Holding {
    pub owner: OwnerId,
    /// It can be empty, if all of it is spilled.
    pub group: Group,
    pub spill_slots: u32,
    pub making: Option<Making>,
}

/// Where all of a holding's values were made, if that is not where its owner is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Making {
    In(Arc<str>),
    /// Another line of the same file.
    At(u32),
}

/// A function, with all that was inlined into it. Largest first, in both lists.
#[derive(Debug)]
pub struct Branch {
    /// Ends with this function.
    pub path: Path,
    /// The earliest of this function's and its callees', as a library may call the user's lambda.
    pub author: Author,
    pub registers: u32,
    pub spill_slots: u32,
    pub holdings: Vec<Holding>,
    pub callees: Vec<Branch>,
}

impl Branch {
    /// At any depth, largest first.
    pub fn all_holdings(&self) -> Vec<&Holding> {
        let mut all = Vec::from_iter(self.holdings.iter().chain(self.callees.iter().flat_map(Self::all_holdings)));
        all.sort_by_key(|holding| Reverse(holding.group.registers.len() + holding.spill_slots));
        all
    }
}

/// What the code of a function, and of those inlined into it, has made and is still live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Made {
    pub registers: u32,
    pub spill_slots: u32,
}

impl Insight {
    /// Each general register that is occupied at `row` is in one of these. Largest first.
    pub fn holdings(&self, analysis: &Analysis, row: usize) -> Vec<Holding> {
        let mut by_owner: BTreeMap<OwnerId, Vec<(Reg, Option<usize>)>> = BTreeMap::new();
        for (reg, maker) in self.makers(analysis, row) {
            by_owner
                .entry(self.owners.of_register(row, reg).unwrap_or(OwnerId::new(0)))
                .or_default()
                .push((reg, maker));
        }
        let mut spilled: BTreeMap<OwnerId, Vec<usize>> = BTreeMap::new();
        for maker in self.spilled_makers(row) {
            let Some(owner) = self.owners.of_result(maker) else { continue };
            spilled.entry(owner).or_default().push(maker);
            by_owner.entry(owner).or_default();
        }
        let mut holdings = Vec::from_iter(by_owner.into_iter().map(|(id, values)| {
            let owner = &self.owners.all[id];
            let mut makers = spilled.remove(&id).unwrap_or_default();
            let spill_slots = makers.len() as u32;
            makers.extend(values.iter().filter_map(|&(_, maker)| maker));
            let definition = makers.iter().copied().min();
            let group = Group { line: owner.line.clone(), definition, ..self.group(analysis, row, &values) };
            Holding { owner: id, group, spill_slots, making: self.making(analysis, owner, &makers) }
        }));
        holdings.sort_by_key(|it| (Reverse(it.group.registers.len() + it.spill_slots), it.group.is_stack_pointer()));
        holdings
    }

    fn making(&self, analysis: &Analysis, owner: &Owner, makers: &[usize]) -> Option<Making> {
        let function = |maker: usize| {
            let inlined = self.owners.made_in(maker)?.get(owner.path.len()..)?;
            let innermost_own = inlined.iter().rfind(|function| function.author == Author::User);
            let function = innermost_own.or_else(|| inlined.iter().find(|it| it.author == Author::Library))?;
            Some(Making::In(function.name.clone())).filter(|_| owner.path.last() != Some(function))
        };
        let line = |maker: usize| {
            let declared = owner.line.as_ref().filter(|_| owner.is_inferred())?;
            let made = SourceLine::of(analysis, maker)?;
            (made.file == declared.file && made.line != declared.line).then_some(Making::At(made.line))
        };
        let mut makings = makers.iter().map(|&maker| function(maker).or_else(|| line(maker)));
        let first = makings.next()??;
        makings.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    /// A variable stands under the function that declares it, and a temporary under the one that makes it.
    pub fn tree(&self, holdings: Vec<Holding>) -> Option<Branch> {
        let root = self.owners.all[holdings.first()?.owner].path[..1].into();
        Some(self.branch(root, holdings))
    }

    fn branch(&self, path: Path, all: Vec<Holding>) -> Branch {
        let registers = all.iter().map(|holding| holding.group.registers.len()).sum();
        let spill_slots = all.iter().map(|holding| holding.spill_slots).sum();
        let mut holdings = Vec::new();
        let mut deeper: BTreeMap<&Inlined, Vec<Holding>> = BTreeMap::new();
        for holding in all {
            match self.owners.all[holding.owner].path.get(path.len()) {
                Some(callee) => deeper.entry(callee).or_default().push(holding),
                None => holdings.push(holding),
            }
        }
        let with = |callee: &Inlined| path.iter().chain([callee]).cloned().collect();
        let mut callees = Vec::from_iter(deeper.into_iter().map(|(callee, held)| self.branch(with(callee), held)));
        callees.sort_by_key(|callee| Reverse(callee.registers + callee.spill_slots));
        let authors = path.last().map(|function| function.author).into_iter();
        let author = authors.chain(callees.iter().map(|callee| callee.author)).min().unwrap_or_default();
        Branch { path, author, registers, spill_slots, holdings, callees }
    }

    /// By the names on the path to each function, outermost first.
    pub fn made_by_function(&self, analysis: &Analysis, row: usize) -> BTreeMap<Vec<&str>, Made> {
        let root = &self.owners.all[OwnerId::new(0)].path;
        let path = |maker: Option<usize>| maker.and_then(|maker| self.owners.made_in(maker)).unwrap_or(root);
        let mut totals: BTreeMap<Vec<&str>, Made> = BTreeMap::new();
        let in_registers = self.makers(analysis, row).map(|(_, maker)| (maker, false));
        for (maker, is_spilled) in in_registers.chain(self.spilled_makers(row).map(|maker| (Some(maker), true))) {
            let names = Vec::from_iter(path(maker).iter().map(|function| &*function.name));
            for depth in 1..=names.len() {
                let total = totals.entry(names[..depth].to_vec()).or_default();
                total.registers += u32::from(!is_spilled);
                total.spill_slots += u32::from(is_spilled);
            }
        }
        totals
    }

    /// Each occupied general register, with the row that made its value.
    pub(super) fn makers(&self, analysis: &Analysis, row: usize) -> impl Iterator<Item = (Reg, Option<usize>)> {
        let mut state = self.origins.before(analysis, &self.moves, row);
        if !analysis.rows[row].is_call() {
            super::origins::step(analysis, &self.moves, row, &mut state);
        }
        analysis.rows[row].occupied.only(RegFile::R).iter().map(move |reg| (reg, state[reg.index()].row()))
    }

    /// For each live spill slot, the row that made its value.
    fn spilled_makers(&self, row: usize) -> impl Iterator<Item = usize> {
        let stays = self.stays.iter().filter(move |stay| stay.rows.contains(&row));
        stays.filter_map(|stay| self.stories[stay.story].origin)
    }
}
