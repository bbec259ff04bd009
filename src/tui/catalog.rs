//! The kernels that the input holds, and what is known about each.

use crate::analysis::{Analysis, Figure, Spills};
use crate::load::Entry;
use crate::problem::Problem;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// Shared, so that handing the list to a job costs nothing.
pub type Entries = Arc<Vec<Arc<Entry>>>;

/// The little that is kept of an analysis once its kernel is out of view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub peak: u8,
    pub spills: Figure<Spills>,
    pub instructions: usize,
    pub approximate: bool,
}

impl Summary {
    pub fn of(analysis: &Analysis) -> Self {
        Self {
            peak: analysis.peaks.first().map_or(0, |peak| peak.live),
            spills: analysis.spills,
            instructions: analysis.rows.len(),
            approximate: !analysis.approximate.is_empty(),
        }
    }

    pub fn peak_text(&self) -> String {
        format!("{}{}", if self.approximate { "~" } else { "" }, self.peak)
    }

    /// `440/380`: bytes stored and loaded, in local and shared memory.
    pub fn spill_text(&self) -> String {
        self.spills.map(Spills::total).to_string()
    }

    /// Stores and loads, to local and shared memory.
    pub fn spill_bytes(&self) -> u64 {
        self.spills.unmarked().total().bytes().into()
    }
}

/// What one pass over the input found.
#[derive(Default)]
pub struct Findings {
    pub entries: Entries,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

#[derive(Default)]
pub struct Catalog {
    pub found: Findings,
    /// By fingerprint, so that they outlive a reload that leaves a kernel alone.
    pub summaries: HashMap<u128, Summary>,
    pub failures: HashMap<u128, Problem>,
}

impl Catalog {
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.found.entries
    }

    pub fn summary(&self, entry: &Entry) -> Option<&Summary> {
        self.summaries.get(&entry.fingerprint)
    }

    pub fn is_unexamined(&self, entry: &Entry) -> bool {
        self.summary(entry).is_none() && !self.failures.contains_key(&entry.fingerprint)
    }

    pub fn replace(&mut self, found: Findings) {
        let present: HashSet<u128> = found.entries.iter().map(|entry| entry.fingerprint).collect();
        self.summaries.retain(|fingerprint, _| present.contains(fingerprint));
        self.failures.clear();
        self.found = found;
    }

    /// The position of the kernel that `old` has become. A namesake in another file counts only if it is newer.
    pub fn successor(&self, old: &Entry) -> Option<usize> {
        let namesakes =
            self.entries().iter().enumerate().filter(|(_, new)| {
                new.info.name == old.info.name && (new.path == old.path || new.modified > old.modified)
            });
        let likeness = |new: &Entry| {
            let same_place = (new.path == old.path, new.info.arch == old.info.arch, new.variant == old.variant);
            (same_place, new.fingerprint == old.fingerprint, new.modified)
        };
        namesakes.rev().max_by_key(|(_, new)| likeness(new)).map(|(position, _)| position)
    }
}
