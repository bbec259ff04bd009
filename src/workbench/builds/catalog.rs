//! The kernels that the input holds, and what is known about each.

use crate::analysis::Figures;
use crate::diff::pair_kernels;
use crate::load::Entry;
use crate::problem::Problem;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// Shared, so that handing the list to a job costs nothing.
pub type Entries = Arc<Vec<Arc<Entry>>>;

/// What one pass over the input found.
#[derive(Default)]
pub struct Findings {
    pub entries: Entries,
    /// Not listed, as `entries` has the same kernels from other files.
    pub copies: Vec<Arc<Entry>>,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

#[derive(Default)]
pub struct Catalog {
    pub found: Findings,
    /// By fingerprint, so that they outlive a reload that leaves a kernel alone.
    pub figures: HashMap<u128, Figures>,
    pub failures: HashMap<u128, Problem>,
}

impl Catalog {
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.found.entries
    }

    /// The listed kernels and their copies.
    pub fn with_copies(&self) -> Vec<Arc<Entry>> {
        [self.entries(), &self.found.copies].concat()
    }

    pub fn figures_of(&self, entry: &Entry) -> Option<&Figures> {
        self.figures.get(&entry.fingerprint)
    }

    pub fn is_unexamined(&self, entry: &Entry) -> bool {
        self.figures_of(entry).is_none() && !self.failures.contains_key(&entry.fingerprint)
    }

    pub fn replace(&mut self, found: Findings) {
        let present: HashSet<u128> = found.entries.iter().map(|entry| entry.fingerprint).collect();
        self.figures.retain(|fingerprint, _| present.contains(fingerprint));
        self.failures.clear();
        self.found = found;
    }

    /// Where `entry` is, or else what it has become.
    pub fn position(&self, entry: &Entry) -> Option<usize> {
        let key = entry.key();
        let exact = self.entries().iter().position(|listed| listed.info.name == key.name && listed.key() == key);
        exact.or_else(|| self.successor(entry))
    }

    /// Why there is nothing to show, once every kernel has failed.
    pub fn reason_for_nothing(&self) -> Option<&Problem> {
        let failure = |entry: &Arc<Entry>| self.failures.get(&entry.fingerprint);
        // Kernels are mostly examined in order, so from the back this stops at once.
        if !self.figures.is_empty() || self.entries().iter().rev().any(|entry| failure(entry).is_none()) {
            return None;
        }
        self.entries().first().and_then(failure).or(self.found.errors.first())
    }

    /// Where the list has `old`: rebuilt in its own file, or the same in another.
    pub fn successor(&self, old: &Entry) -> Option<usize> {
        let entries = self.entries();
        let is_namesake = |&at: &usize| entries[at].info.name == old.info.name && entries[at].path == old.path;
        let namesakes = Vec::from_iter((0..entries.len()).filter(is_namesake));
        let identities = Vec::from_iter(namesakes.iter().map(|&at| entries[at].identity()));
        let rebuilt = pair_kernels(&[old.identity()], &identities).iter().position(Option::is_some);
        rebuilt.map(|at| namesakes[at]).or_else(|| entries.iter().position(|new| new.fingerprint == old.fingerprint))
    }
}
