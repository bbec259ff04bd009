//! Which kernel of a new listing is the one that was in view.

use crate::diff::pair_kernels;
use crate::load::Entry;
use std::collections::HashSet;
use std::sync::Arc;

/// Only Triton's metadata gives this.
fn is_triton_variant(entry: &Entry) -> bool {
    entry.info.dynamic_shared_bytes.is_some()
}

/// Triton compiles an edited kernel into a new folder, and leaves the old one as it was.
pub fn newest_variant<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>]) -> Option<&'a Arc<Entry>> {
    let is_variant = |entry: &&Arc<Entry>| entry.info.name == old.info.name && is_triton_variant(entry);
    let known: HashSet<_> = before.iter().filter(is_variant).map(|entry| (&entry.path, entry.modified)).collect();
    let fresh = now.iter().filter(is_variant).filter(|entry| !known.contains(&(&entry.path, entry.modified)));
    fresh.max_by_key(|entry| entry.modified)
}

/// The kernel that `old` became when a template argument, a parameter or a hash in its name changed.
pub fn renamed<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>]) -> Option<&'a Arc<Entry>> {
    let neighbours = |entry: &&Arc<Entry>| entry.path == old.path && entry.info.arch == old.info.arch;
    let names = |entries: &[Arc<Entry>]| -> HashSet<String> {
        entries.iter().filter(neighbours).map(|entry| entry.info.name.clone()).collect()
    };
    let (old_names, new_names) = (names(before), names(now));
    let gone = Vec::from_iter(before.iter().filter(neighbours).filter(|entry| !new_names.contains(&entry.info.name)));
    let come = Vec::from_iter(now.iter().filter(neighbours).filter(|entry| !old_names.contains(&entry.info.name)));
    if let ([only], 1, 1) = (&come[..], old_names.len(), new_names.len()) {
        return Some(only);
    }
    let own = gone.iter().position(|entry| entry.info.name == old.info.name)?;
    let pairs = pair_kernels(
        &Vec::from_iter(gone.iter().map(|entry| entry.identity())),
        &Vec::from_iter(come.iter().map(|entry| entry.identity())),
    );
    Some(come[pairs.into_iter().find(|(old, _)| *old == Some(own))?.1?])
}
