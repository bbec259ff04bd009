//! The one rule that says which kernel is which, for `diff`, `check --baseline` and watching.
//!
//! Kernels with one name, architecture and Triton tuning are namesakes. Among them the nearest path decides, then the
//! size of the code. What is left is paired by resemblance, as a guess. Callers give it whole inputs, and filter after.

use super::Identity;
use crate::sass::{Arch, Tuning};
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

/// Names that only resemble each other are compared all against all, so their number is bounded.
const MAX_COMPARISONS: usize = 10_000;

/// An old kernel, and why it is taken for a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partner {
    pub old: usize,
    pub basis: Basis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    Known,
    /// It is one of these old namesakes, and nothing says which.
    OneOf(Arc<[usize]>),
    /// The name, the architecture or Triton's tuning differs.
    Resemblance,
}

impl Partner {
    pub fn is_guess(&self) -> bool {
        self.basis != Basis::Known
    }
}

/// For each new kernel, the old one that it was. No old kernel is given twice.
pub fn pair_kernels(old: &[Identity<'_>], new: &[Identity<'_>]) -> Vec<Option<Partner>> {
    let mut pairing = Pairing { old, new, partners: vec![None; new.len()], taken: vec![false; old.len()] };
    let all = Group { old: (0..old.len()).collect(), new: (0..new.len()).collect() };
    for namesakes in pairing.split(&all, |kernel| Some(family(kernel))) {
        pairing.by_place(&namesakes, false);
    }
    // One side may not give its architecture or Triton's settings.
    for group in pairing.split(&all, |kernel| Some(kernel.stable_name())) {
        if let ([before], [after]) = (&group.old[..], &group.new[..])
            && old[*before].is_namesake_of(&new[*after])
        {
            pairing.join(*before, *after, Basis::Known);
        }
    }
    let size = |kernel: &Identity<'_>| kernel.size.instructions.and(Some(kernel.size));
    pairing.by_resemblance(&all, |kernel| Some((kernel.stem(), kernel.sm(), size(kernel)?)));
    pairing.by_resemblance(&all, |kernel| Some((kernel.sm(), size(kernel)?)));
    pairing.by_resemblance(&all, |kernel| Some((kernel.stem(), kernel.sm())));
    // Across architectures only if the builds share none; otherwise one was added and another dropped.
    let old_architectures: HashSet<_> = old.iter().filter_map(Identity::sm).collect();
    if !new.iter().filter_map(Identity::sm).any(|sm| old_architectures.contains(&sm)) {
        pairing.by_resemblance(&all, |kernel| Some(kernel.stable_name()));
        pairing.by_resemblance(&all, |kernel| Some(kernel.stem()));
    }
    pairing.partners
}

/// What namesakes share.
fn family(kernel: &Identity<'_>) -> (String, Option<u16>, Option<Tuning>) {
    (kernel.stable_name(), kernel.sm(), kernel.tuning())
}

/// Positions in the two builds, in order.
#[derive(Default)]
struct Group {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// How much of two paths must agree.
#[derive(Clone, Copy)]
enum Nearness {
    SamePath,
    Tail(usize),
    Anywhere,
}

/// What else must agree. Each asks for all that those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Nothing,
    ArchSuffix,
    SharedMemory,
    Variant,
    Symbol,
    PathUnderInput,
}

const DETAILS: [Detail; 6] = [
    Detail::PathUnderInput,
    Detail::Symbol,
    Detail::Variant,
    Detail::SharedMemory,
    Detail::ArchSuffix,
    Detail::Nothing,
];

#[derive(PartialEq, Eq, Hash)]
struct Address {
    path: PathBuf,
    arch: Option<Arch>,
    shared_memory: Option<u32>,
    variant: Option<String>,
    symbol: Option<String>,
    under_input: Option<PathBuf>,
}

impl Address {
    fn of(kernel: &Identity<'_>, nearness: Nearness, detail: Detail) -> Option<Self> {
        let path = match nearness {
            Nearness::SamePath => kernel.place.path.clone(),
            Nearness::Tail(length) => kernel.place.tail(length)?,
            Nearness::Anywhere => PathBuf::new(),
        };
        let variant = |from: Detail| kernel.variant.as_ref().filter(|_| detail >= from);
        Some(Self {
            path,
            arch: kernel.arch.filter(|_| detail >= Detail::ArchSuffix),
            shared_memory: variant(Detail::SharedMemory).and_then(|variant| Some(variant.triton()?.shared)),
            variant: variant(Detail::Variant).map(ToString::to_string),
            symbol: (detail >= Detail::Symbol).then(|| kernel.name.to_owned()),
            under_input: if detail == Detail::PathUnderInput { Some(kernel.place.under_input.clone()?) } else { None },
        })
    }
}

struct Pairing<'a> {
    old: &'a [Identity<'a>],
    new: &'a [Identity<'a>],
    partners: Vec<Option<Partner>>,
    taken: Vec<bool>,
}

impl Pairing<'_> {
    fn join(&mut self, old: usize, new: usize, basis: Basis) {
        self.taken[old] = true;
        self.partners[new] = Some(Partner { old, basis });
    }

    fn unpaired(&self, group: &Group) -> Group {
        Group {
            old: group.old.iter().copied().filter(|&at| !self.taken[at]).collect(),
            new: group.new.iter().copied().filter(|&at| self.partners[at].is_none()).collect(),
        }
    }

    /// The unpaired kernels that share a key, where both builds have some.
    fn split<K: Hash + Eq>(&self, group: &Group, key: impl Fn(&Identity<'_>) -> Option<K>) -> Vec<Group> {
        let Group { old, new } = self.unpaired(group);
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        let mut groups: HashMap<K, Group> = HashMap::new();
        for (key, at) in old.into_iter().filter_map(|at| Some((key(&self.old[at])?, at))) {
            groups.entry(key).or_default().old.push(at);
        }
        for (key, at) in new.into_iter().filter_map(|at| Some((key(&self.new[at])?, at))) {
            groups.entry(key).or_default().new.push(at);
        }
        groups.into_values().filter(|group| !group.old.is_empty() && !group.new.is_empty()).collect()
    }

    /// Pairs namesakes, or kernels that are guessed to have been.
    fn by_place(&mut self, namesakes: &Group, is_guess: bool) {
        if namesakes.old.len() > 1 || namesakes.new.len() > 1 {
            let depths = namesakes.old.iter().map(|&at| self.old[at].place.whole.components().count());
            let tails = (2..=depths.max().unwrap_or(0)).rev().map(Nearness::Tail);
            for nearness in [Nearness::SamePath].into_iter().chain(tails) {
                self.at_addresses(namesakes, nearness, &DETAILS, is_guess, Self::settle);
            }
            self.at_addresses(namesakes, Nearness::Tail(1), &[Detail::PathUnderInput], is_guess, Self::settle);
            // A file's name alone says less than the size of the code does.
            for step in [Self::by_size, Self::settle] {
                for nearness in [Nearness::Tail(1), Nearness::Anywhere] {
                    self.at_addresses(namesakes, nearness, &DETAILS, is_guess, step);
                }
            }
        }
        self.in_order(&self.unpaired(namesakes), is_guess);
    }

    fn at_addresses(
        &mut self,
        namesakes: &Group,
        nearness: Nearness,
        details: &[Detail],
        is_guess: bool,
        step: fn(&mut Self, &Group, bool),
    ) {
        for &detail in details {
            for neighbours in self.split(namesakes, |kernel| Address::of(kernel, nearness, detail)) {
                step(self, &neighbours, is_guess);
            }
        }
    }

    fn by_size(&mut self, neighbours: &Group, is_guess: bool) {
        for alike in self.split(neighbours, |kernel| Some(kernel.size)) {
            self.in_order(&alike, is_guess);
        }
    }

    /// Pairs those of one address that can be told apart.
    fn settle(&mut self, neighbours: &Group, is_guess: bool) {
        self.by_size(neighbours, is_guess);
        let rest = self.unpaired(neighbours);
        if self.has_an_order(&rest) {
            self.in_order(&rest, is_guess);
        }
    }

    /// Namesakes in one file keep their order, as long as none comes or goes.
    fn has_an_order(&self, group: &Group) -> bool {
        let is_one_file = |kernels: &[Identity<'_>], positions: &[usize]| {
            positions.windows(2).all(|two| kernels[two[0]].place.path == kernels[two[1]].place.path)
        };
        group.old.len() == group.new.len() && is_one_file(self.old, &group.old) && is_one_file(self.new, &group.new)
    }

    fn in_order(&mut self, group: &Group, is_guess: bool) {
        let basis = if is_guess {
            Basis::Resemblance
        } else if group.old.len() == 1 || self.has_an_order(group) {
            Basis::Known
        } else {
            Basis::OneOf(group.old.as_slice().into())
        };
        for (&old, &new) in group.old.iter().zip(&group.new) {
            self.join(old, new, basis.clone());
        }
    }

    /// Takes the names that differ least for each other, and then goes by place as for namesakes.
    fn by_resemblance<K: Hash + Eq>(&mut self, all: &Group, key: impl Fn(&Identity<'_>) -> Option<K>) {
        let left = self.unpaired(all);
        let mut candidates = Vec::new();
        for group in self.split(&left, key).iter().filter(|group| group.old.len() * group.new.len() <= MAX_COMPARISONS)
        {
            for &old in &group.old {
                candidates.extend(group.new.iter().map(|&new| (differences(&self.old[old], &self.new[new]), old, new)));
            }
        }
        if candidates.is_empty() {
            return;
        }
        candidates.sort_unstable();
        let by_family = |kernels: &[Identity<'_>], positions: &[usize]| {
            let mut families: HashMap<_, Vec<usize>> = HashMap::new();
            for &at in positions {
                families.entry(family(&kernels[at])).or_default().push(at);
            }
            families
        };
        let old_families = by_family(self.old, &left.old);
        let new_families = by_family(self.new, &left.new);
        for (_, old, new) in candidates {
            if !self.taken[old] && self.partners[new].is_none() {
                let old = old_families[&family(&self.old[old])].clone();
                let new = new_families[&family(&self.new[new])].clone();
                self.by_place(&Group { old, new }, true);
            }
        }
    }
}

/// The template arguments and parameters that differ, and then whether the file does.
fn differences(old: &Identity<'_>, new: &Identity<'_>) -> (usize, bool) {
    const MARKS: [char; 5] = ['<', '>', ',', '(', ')'];
    let before = old.demangled.split(MARKS);
    let after = new.demangled.split(MARKS);
    let added = before.clone().count().abs_diff(after.clone().count());
    (before.zip(after).filter(|(a, b)| a != b).count() + added, old.place.tail(1) != new.place.tail(1))
}
