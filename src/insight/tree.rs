//! What is live at a row, by owner and by inlined function.

use super::owners::{Inlined, OwnerId, Path};
use super::{Group, Insight};
use crate::analysis::Analysis;
use crate::sass::{Reg, RegFile};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// What one owner has at a row.
#[derive(Debug, PartialEq, Eq)]
pub struct Holding {
    pub owner: OwnerId,
    /// It can be empty, if all of it is spilled.
    pub group: Group,
    pub spill_slots: u32,
}

/// A function, with all that was inlined into it. Largest first, in both lists.
#[derive(Debug)]
#[expect(dead_code)]
pub struct Branch {
    /// Ends with this function.
    pub path: Path,
    pub registers: u32,
    pub spill_slots: u32,
    pub holdings: Vec<Holding>,
    pub callees: Vec<Branch>,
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
        let mut slots: BTreeMap<OwnerId, u32> = BTreeMap::new();
        for owner in self.spilled_makers(row).filter_map(|maker| self.owners.of_result(maker)) {
            *slots.entry(owner).or_default() += 1;
            by_owner.entry(owner).or_default();
        }
        let mut holdings = Vec::from_iter(by_owner.into_iter().map(|(owner, values)| {
            let mut group = self.group(analysis, row, &values);
            group.line.clone_from(&self.owners.all[owner].line);
            Holding { owner, group, spill_slots: slots.get(&owner).copied().unwrap_or(0) }
        }));
        holdings.sort_by_key(|it| (Reverse(it.group.registers.len() + it.spill_slots), it.group.is_stack_pointer()));
        holdings
    }

    /// A variable stands under the function that declares it, and a temporary under the one that makes it.
    #[expect(dead_code)]
    pub fn tree(&self, analysis: &Analysis, row: usize) -> Option<Branch> {
        let holdings = self.holdings(analysis, row);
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
        Branch { path, registers, spill_slots, holdings, callees }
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
