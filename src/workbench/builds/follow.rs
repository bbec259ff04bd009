//! Which kernel of a new listing is the one that was in view.

use super::catalog::Catalog;
use crate::diff::pair_kernels;
use crate::load::Entry;
use crate::problem::Problem;
use crate::sass::Variant;
use std::collections::HashSet;
use std::sync::Arc;

pub enum Fate<'a> {
    Unchanged(Arc<Entry>),
    Rebuilt(Arc<Entry>),
    /// With the error that explains it, if one does.
    Gone(Option<&'a Problem>),
}

/// What became of `old`, which was last found among the kernels `before`.
pub fn fate<'a>(old: &Entry, before: &[Arc<Entry>], catalog: &'a Catalog) -> Fate<'a> {
    let entries = catalog.entries();
    let errors = &catalog.found.errors;
    let its_error = errors.iter().find(|error| old.path.starts_with(&error.path));
    let successor = newest_variant(old, before, entries)
        .or_else(|| catalog.successor(old).map(|position| &entries[position]))
        .or_else(|| renamed(old, before, entries).filter(|_| its_error.is_none()));
    let is_same_place = |new: &Entry| new.path == old.path && new.info.arch == old.info.arch;
    match successor.filter(|new| its_error.is_none() || is_same_place(new)) {
        Some(new) if new.fingerprint == old.fingerprint => Fate::Unchanged(new.clone()),
        Some(new) => Fate::Rebuilt(new.clone()),
        None => Fate::Gone(its_error.or(errors.first().filter(|_| entries.is_empty()))),
    }
}

fn is_triton_variant(entry: &Entry) -> bool {
    match &entry.variant {
        Some(Variant::Repeat { of, .. }) => matches!(of.as_deref(), Some(Variant::Triton(_))),
        variant => matches!(variant, Some(Variant::Triton(_))),
    }
}

/// Triton compiles an edited kernel into a new folder, and leaves the old one as it was.
fn newest_variant<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>]) -> Option<&'a Arc<Entry>> {
    let is_variant = |entry: &&Arc<Entry>| entry.info.name == old.info.name && is_triton_variant(entry);
    let known: HashSet<_> = before.iter().filter(is_variant).map(|entry| (&entry.path, entry.modified)).collect();
    let fresh = now.iter().filter(is_variant).filter(|entry| !known.contains(&(&entry.path, entry.modified)));
    fresh.max_by_key(|entry| entry.modified)
}

/// The kernel that `old` became when a template argument, a parameter or a hash in its name changed.
fn renamed<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>]) -> Option<&'a Arc<Entry>> {
    let neighbours = |entry: &&Arc<Entry>| entry.path == old.path && entry.info.arch == old.info.arch;
    let names = |entries: &[Arc<Entry>]| -> HashSet<String> {
        entries.iter().filter(neighbours).map(|entry| entry.info.name.clone()).collect()
    };
    let old_names = names(before);
    let new_names = names(now);
    let gone = Vec::from_iter(before.iter().filter(neighbours).filter(|entry| !new_names.contains(&entry.info.name)));
    let come = Vec::from_iter(now.iter().filter(neighbours).filter(|entry| !old_names.contains(&entry.info.name)));
    if let ([only], 1, 1) = (&come[..], old_names.len(), new_names.len()) {
        return Some(only);
    }
    let position = gone.iter().position(|entry| entry.info.name == old.info.name)?;
    let pairs = pair_kernels(
        &Vec::from_iter(gone.iter().map(|entry| entry.identity())),
        &Vec::from_iter(come.iter().map(|entry| entry.identity())),
    );
    Some(come[pairs.into_iter().find(|(old, _)| *old == Some(position))?.1?])
}
