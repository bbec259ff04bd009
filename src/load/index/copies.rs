//! A build tree holds one kernel many times: in an object, an archive and an executable. It is listed once.

use crate::load::entry::{Entry, Source};
use std::collections::HashSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Copies {
    /// Fingerprints. A file's own repeats are all listed.
    in_earlier_files: HashSet<u128>,
    in_this_file: Vec<u128>,
    linked_outlines: HashSet<u64>,
    /// With their outlines. They wait for the end, as a linked form may yet turn up.
    unlinked: Vec<(u64, Arc<Entry>)>,
    repeated: Vec<Arc<Entry>>,
}

impl Copies {
    /// Notes all of `entries`, and returns those to list now.
    pub fn sift(&mut self, entries: Vec<Arc<Entry>>) -> Vec<Arc<Entry>> {
        let mut listed = Vec::new();
        for entry in entries {
            self.in_this_file.push(entry.fingerprint);
            let is_new = !self.in_earlier_files.contains(&entry.fingerprint);
            if !is_new {
                self.repeated.push(entry.clone());
            }
            if let Source::Cubin(place) = &entry.source {
                if place.cubin.relocatable {
                    if is_new {
                        self.unlinked.push((place.outline, entry.clone()));
                    }
                    continue;
                }
                self.linked_outlines.insert(place.outline);
            }
            if is_new {
                listed.push(entry);
            }
        }
        listed
    }

    pub fn end_file(&mut self) {
        self.in_earlier_files.extend(self.in_this_file.drain(..));
    }

    /// The copies of the kernels that are listed.
    pub fn passed_over(&self) -> Vec<Arc<Entry>> {
        let is_superseded = |entry: &Entry| matches!(&entry.source, Source::Cubin(place) if place.cubin.relocatable && self.linked_outlines.contains(&place.outline));
        self.repeated.iter().filter(|entry| !is_superseded(entry)).cloned().collect()
    }

    /// Linking changes the code a little, and the linked form is the one that runs. These have none.
    pub fn never_linked(self) -> Vec<Arc<Entry>> {
        let alone = self.unlinked.into_iter().filter(|(outline, _)| !self.linked_outlines.contains(outline));
        alone.map(|(_, entry)| entry).collect()
    }
}
