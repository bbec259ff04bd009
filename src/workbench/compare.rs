//! Pairs the kernels of two inputs and compares each pair, holding only some at a time.

use super::{Notice, Workbench};
use crate::analysis::Analysis;
use crate::diff::{pair_kernels, pair_lone_kernels};
use crate::load::Entry;
use crate::toolchain::Cancel;
use rayon::prelude::*;
use std::sync::Arc;

/// Instructions held at once, from both inputs together.
const AT_ONCE: u64 = 600_000;

/// Kernels, and the workbench that listed them.
pub struct Input<'a> {
    pub workbench: &'a Workbench,
    pub entries: &'a [Arc<Entry>],
    pub cancel: &'a Cancel,
}

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// A kernel that was added has no `old`, and one that was removed no `new`.
struct Pair<'a> {
    old: Option<&'a Arc<Entry>>,
    new: Option<&'a Arc<Entry>>,
}

/// What `work` makes of each old kernel and its new one, in the new input's order and then those that are gone.
/// A pair with a kernel that cannot be read is left out, as that kernel is neither added nor removed.
pub fn compare<T: Send>(
    old: &Input,
    new: &Input,
    work: impl Fn(Option<(&Entry, &Analysis)>, Option<(&Entry, &Analysis)>) -> Option<T> + Sync,
    mut notify: impl FnMut(Side, Notice),
) -> Vec<T> {
    let mut results = Vec::new();
    for pairs in portions(pair(old.entries, new.entries)) {
        let olds = old.analyse(pairs.iter().map(|pair| pair.old).collect(), |notice| notify(Side::Old, notice));
        let news = new.analyse(pairs.iter().map(|pair| pair.new).collect(), |notice| notify(Side::New, notice));
        results.par_extend((&pairs, &olds, &news).into_par_iter().filter_map(|(pair, old, new)| {
            let is_read = pair.old.is_some() == old.is_some() && pair.new.is_some() == new.is_some();
            if !is_read {
                return None;
            }
            work(pair.old.map(Arc::as_ref).zip(old.as_ref()), pair.new.map(Arc::as_ref).zip(new.as_ref()))
        }));
    }
    results
}

fn pair<'a>(old: &'a [Arc<Entry>], new: &'a [Arc<Entry>]) -> Vec<Pair<'a>> {
    let old_identities: Vec<_> = old.iter().map(|entry| entry.identity()).collect();
    let new_identities: Vec<_> = new.iter().map(|entry| entry.identity()).collect();
    let positions = pair_lone_kernels(pair_kernels(&old_identities, &new_identities));
    positions
        .into_iter()
        .map(|(before, after)| Pair { old: before.map(|at| &old[at]), new: after.map(|at| &new[at]) })
        .collect()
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
