//! Pairs the kernels of two inputs and compares each pair, holding only some at a time.

use super::{Inventory, Notice, Workbench};
use crate::analysis::Analysis;
use crate::diff::pair_kernels;
use crate::load::Entry;
use crate::toolchain::Cancel;
use rayon::prelude::*;
use regex::Regex;
use std::collections::HashSet;
use std::sync::Arc;

/// Instructions held at once, from both inputs together.
const AT_ONCE: u64 = 600_000;

/// The workbench that listed one side's kernels.
pub struct Input<'a> {
    pub workbench: &'a Workbench,
    pub cancel: &'a Cancel,
}

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// A kernel that was added has no `old`, and one that was removed no `new`.
pub struct Pair<'a> {
    pub old: Option<&'a Arc<Entry>>,
    pub new: Option<&'a Arc<Entry>>,
    is_guess: bool,
}

/// A pair, analysed.
pub struct Sides<'a> {
    pub old: Option<(&'a Entry, &'a Analysis)>,
    pub new: Option<(&'a Entry, &'a Analysis)>,
    pub is_guess: bool,
}

/// What `work` makes of each old kernel and its new one.
/// A pair with a kernel that cannot be read is left out, as that kernel is neither added nor removed.
pub fn compare<T: Send>(
    old: &Input,
    new: &Input,
    pairs: Vec<Pair>,
    work: impl Fn(Sides) -> Option<T> + Sync,
    mut notify: impl FnMut(Side, Notice),
) -> Vec<T> {
    let mut results = Vec::new();
    for pairs in portions(pairs) {
        let olds = old.analyse(pairs.iter().map(|pair| pair.old).collect(), |notice| notify(Side::Old, notice));
        let news = new.analyse(pairs.iter().map(|pair| pair.new).collect(), |notice| notify(Side::New, notice));
        results.par_extend((&pairs, &olds, &news).into_par_iter().filter_map(|(pair, old, new)| {
            let is_read = pair.old.is_some() == old.is_some() && pair.new.is_some() == new.is_some();
            if !is_read {
                return None;
            }
            work(Sides {
                old: pair.old.map(Arc::as_ref).zip(old.as_ref()),
                new: pair.new.map(Arc::as_ref).zip(new.as_ref()),
                is_guess: pair.is_guess,
            })
        }));
    }
    results
}

/// The pairs with a kernel that `wanted` matches, in the new input's order and then those that are gone.
pub fn pair<'a>(old: &'a Inventory, new: &'a Inventory, wanted: Option<&Regex>) -> Vec<Pair<'a>> {
    let partners = pair_kernels(&old.identities(), &new.identities());
    let mut pairs = Vec::new();
    let mut seen = HashSet::new();
    for (position, (entry, partner)) in new.all().zip(&partners).enumerate() {
        let earlier = partner.as_ref().map(|partner| old.get(partner.old));
        let is_first = seen.insert((earlier.map(|earlier| earlier.fingerprint), entry.fingerprint));
        // A copy is of interest only if it was something else than its original was.
        if !new.is_copy(position) || (is_first && earlier.is_some()) {
            let is_guess = partner.as_ref().is_some_and(|partner| partner.is_guess());
            pairs.push(Pair { old: earlier, new: Some(entry), is_guess });
        }
    }
    let kept: HashSet<usize> = partners.iter().flatten().map(|partner| partner.old).collect();
    let kept_copies: HashSet<u128> =
        kept.iter().filter(|&&at| old.is_copy(at)).map(|&at| old.get(at).fingerprint).collect();
    let gone = old
        .listed
        .iter()
        .enumerate()
        .filter(|(at, entry)| !kept.contains(at) && !kept_copies.contains(&entry.fingerprint));
    pairs.extend(gone.map(|(_, entry)| Pair { old: Some(entry), new: None, is_guess: false }));
    if let Some(pattern) = wanted {
        pairs.retain(|pair| pair.old.iter().chain(&pair.new).any(|entry| entry.matches(pattern)));
    }
    // Two inputs of one kernel each are meant to be compared, whatever the kernels are called.
    if let [Pair { old: None, new, .. }, Pair { old, new: None, .. }] = pairs[..] {
        return vec![Pair { old, new, is_guess: true }];
    }
    pairs
}

/// Runs of pairs, each ending with the pair that takes it past `AT_ONCE`.
fn portions(pairs: Vec<Pair>) -> Vec<Vec<Pair>> {
    let mut portions = Vec::new();
    let mut portion = Vec::new();
    let mut held = 0;
    for pair in pairs {
        for entry in pair.old.into_iter().chain(pair.new) {
            held += u64::from(entry.info.instruction_count.unwrap_or(0));
        }
        portion.push(pair);
        if held > AT_ONCE {
            portions.push(std::mem::take(&mut portion));
            held = 0;
        }
    }
    if !portion.is_empty() {
        portions.push(portion);
    }
    portions
}

impl Input<'_> {
    /// One result for each of `wanted`.
    fn analyse(&self, wanted: Vec<Option<&Arc<Entry>>>, mut notify: impl FnMut(Notice)) -> Vec<Option<Analysis>> {
        let entries: Vec<Arc<Entry>> = wanted.iter().flatten().copied().cloned().collect();
        let analyses = self.workbench.analyse_all(&entries, self.cancel, |_, analysis| analysis, &mut notify);
        if let Some(warning) = self.workbench.take_warning() {
            notify(Notice::Warning(warning));
        }
        let mut analyses = analyses.into_iter();
        let mut results = Vec::new();
        for entry in wanted {
            results.push(if entry.is_some() { analyses.next().flatten() } else { None });
        }
        results
    }
}
