//! Which of a baseline's kernels each kernel is held to.

use super::baseline::{Baseline, Earlier, Location};
use crate::diff::{Basis, pair_kernels};
use crate::load::Entry;
use crate::sass::Arch;
use crate::workbench::Inventory;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub enum Counterpart<'a> {
    Known(&'a Earlier),
    /// Paired with the first, though it could as well be any of the others.
    OneOf(&'a Earlier, Arc<[&'a Earlier]>),
    /// The baseline has nothing that is known to be it.
    New {
        resembles: Option<&'a Earlier>,
        /// It may be a copy of one of these.
        namesakes: Arc<[&'a Earlier]>,
    },
}

impl<'a> Counterpart<'a> {
    fn partner(&self) -> Option<&'a Earlier> {
        match self {
            Self::Known(earlier) | Self::OneOf(earlier, _) => Some(earlier),
            Self::New { resembles, .. } => *resembles,
        }
    }
}

pub struct Counterparts<'a> {
    /// The kernels to check: those listed, and each copy that the baseline holds to other figures.
    pub pairs: Vec<(Arc<Entry>, Counterpart<'a>)>,
    /// Those of the baseline that no kernel is known to be.
    gone: Vec<&'a Earlier>,
}

/// A kernel that is paired only by a guess counts as both.
#[derive(Clone, Copy, Default)]
pub struct Turnover {
    pub gone: usize,
    pub new: usize,
}

impl Counterparts<'_> {
    /// Leaves out what `--kernel` and `--arch` do not select.
    pub fn select(&mut self, pattern: Option<&Regex>, arch: Option<Arch>) {
        self.gone.retain(|earlier| arch.zip(earlier.arch()).is_none_or(|(asked, built_for)| asked.selects(built_for)));
        if let Some(pattern) = pattern {
            self.pairs.retain(|(entry, _)| entry.matches(pattern));
            self.gone.retain(|earlier| Entry::name_matches(pattern, &earlier.name, || earlier.demangled()));
        }
    }

    pub fn turnover(&self) -> Turnover {
        let new = self.pairs.iter().filter(|(_, counterpart)| matches!(counterpart, Counterpart::New { .. }));
        Turnover { gone: self.gone.len(), new: new.count() }
    }
}

/// `None` if the baseline is of something else altogether.
pub fn counterparts<'a>(baseline: &'a Baseline, now: &Inventory) -> Option<Counterparts<'a>> {
    let scope = Scope::of(&now.inputs);
    let (left_out, old): (Vec<_>, Vec<_>) = baseline.locations().partition(|location| scope.leaves_out(location));
    let partners = pair_kernels(&Vec::from_iter(old.iter().map(Location::identity)), &now.identities());
    if left_out.is_empty() && partners.iter().all(Option::is_none) {
        return None;
    }

    let mut by_name: HashMap<&str, Vec<&Earlier>> = HashMap::new();
    for earlier in &baseline.kernels {
        by_name.entry(&earlier.name).or_default().push(earlier);
    }
    let by_name: HashMap<&str, Arc<[&Earlier]>> = by_name.into_iter().map(|(name, all)| (name, all.into())).collect();
    let mut rivals: HashMap<Arc<[usize]>, Arc<[&Earlier]>> = HashMap::new();
    let mut paired = Vec::new();
    for (entry, partner) in now.all().zip(partners) {
        let namesakes = by_name.get(&*entry.info.name).cloned().unwrap_or_default();
        paired.push(match partner.map(|partner| (old[partner.old].kernel, partner.basis)) {
            Some((earlier, Basis::Known)) => Counterpart::Known(earlier),
            Some((earlier, Basis::OneOf(all))) => {
                let all = rivals.entry(all).or_insert_with_key(|all| all.iter().map(|&at| old[at].kernel).collect());
                Counterpart::OneOf(earlier, all.clone())
            }
            Some((earlier, Basis::Resemblance)) => Counterpart::New { resembles: Some(earlier), namesakes },
            None => Counterpart::New { resembles: None, namesakes },
        });
    }

    // A kernel with no partner of its own goes with an identical one that has.
    let mut of_twin = HashMap::new();
    for (entry, counterpart) in now.all().zip(&paired).filter(|(_, counterpart)| counterpart.partner().is_some()) {
        of_twin.entry(entry.fingerprint).or_insert(counterpart);
    }
    let mut seen = HashSet::new();
    let mut checked = Vec::new();
    for (position, (entry, counterpart)) in now.all().zip(&paired).enumerate() {
        let twin = of_twin.get(&entry.fingerprint).copied().filter(|_| counterpart.partner().is_none());
        let counterpart = twin.unwrap_or(counterpart);
        let is_first = seen.insert((entry.fingerprint, counterpart.partner().map(std::ptr::from_ref)));
        if is_first || !now.is_copy(position) {
            checked.push((entry.clone(), counterpart.clone()));
        }
    }

    let known = paired.iter().filter(|counterpart| !matches!(counterpart, Counterpart::New { .. }));
    let elsewhere = left_out.iter().map(|location| location.kernel);
    let kept: HashSet<_> = known.filter_map(Counterpart::partner).chain(elsewhere).map(std::ptr::from_ref).collect();
    let gone = baseline.kernels.iter().filter(|&earlier| !kept.contains(&std::ptr::from_ref(earlier))).collect();
    Some(Counterparts { pairs: checked, gone })
}

/// The files and directories being checked.
struct Scope(Vec<PathBuf>);

impl Scope {
    fn of(inputs: &[PathBuf]) -> Self {
        Self(inputs.iter().filter_map(|input| input.canonicalize().ok()).collect())
    }

    /// Whether only a part of the baseline's input is being checked, and this file is still there in another part.
    fn leaves_out(&self, location: &Location<'_>) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let Some((input, file)) = location.kernel.input.as_deref().and_then(real).zip(real(location.path)) else {
            return false;
        };
        let Self(checked) = self;
        checked.iter().any(|part| part.starts_with(&input)) && !checked.iter().any(|part| file.starts_with(part))
    }
}
