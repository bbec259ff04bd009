//! Which kernel of a new listing is the one that was in view.

use super::catalog::Catalog;
use crate::diff::pair_kernels;
use crate::load::Entry;
use crate::problem::Problem;
use std::cmp::Reverse;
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
    let entries = catalog.with_copies();
    let errors = &catalog.found.errors;
    let its_error = errors.iter().find(|error| old.path.starts_with(&error.path));
    let successor =
        newest_variant(old, before, &entries).or_else(|| successor(old, before, &entries, its_error.is_none()));
    let is_same_place = |new: &Entry| new.path == old.path && new.info.arch == old.info.arch;
    match successor.filter(|new| its_error.is_none() || is_same_place(new)) {
        Some(new) if new.fingerprint == old.fingerprint => Fate::Unchanged(new.clone()),
        Some(new) => Fate::Rebuilt(new.clone()),
        None => Fate::Gone(its_error.or(errors.first().filter(|_| entries.is_empty()))),
    }
}

/// Triton compiles an edited kernel into a new folder, and leaves the old one as it was.
fn newest_variant<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>]) -> Option<&'a Arc<Entry>> {
    let is_variant = |entry: &&Arc<Entry>| entry.info.name == old.info.name && entry.is_tritons();
    let known: HashSet<_> = before.iter().filter(is_variant).map(|entry| (&entry.path, entry.modified)).collect();
    let mut fresh = Vec::from_iter(now.iter().filter(is_variant));
    fresh.retain(|entry| !known.contains(&(&entry.path, entry.modified)));
    fresh.sort_by_key(|entry| Reverse(entry.modified));
    let partners = pair_kernels(&[old.identity()], &Vec::from_iter(fresh.iter().map(|entry| entry.identity())));
    Some(fresh[partners.iter().position(Option::is_some)?])
}

/// A guess counts only within `old`'s own file, and a kernel in another file only if it is no older.
fn successor<'a>(old: &Entry, before: &[Arc<Entry>], now: &'a [Arc<Entry>], may_guess: bool) -> Option<&'a Arc<Entry>> {
    // These are all that it could be taken for, and there is no time to demangle a whole library.
    let own_file = |entries: &[Arc<Entry>]| -> HashSet<String> {
        entries.iter().filter(|entry| entry.path == old.path).map(|entry| entry.info.name.clone()).collect()
    };
    let old_names = own_file(before);
    let new_names = own_file(now);
    let matters = |entry: &&Arc<Entry>| {
        let name = &entry.info.name;
        *name == old.info.name || (entry.path == old.path && old_names.contains(name) != new_names.contains(name))
    };
    let key = old.key();
    let others = before.iter().filter(matters).filter(|entry| entry.key() != key);
    let earlier = Vec::from_iter(others.map(|entry| entry.identity()));
    let position = before.iter().filter(matters).position(|entry| entry.key() == key).unwrap_or(0);
    let earlier = [&earlier[..position], &[old.identity()], &earlier[position..]].concat();
    let later = Vec::from_iter(now.iter().filter(matters));
    let partners = pair_kernels(&earlier, &Vec::from_iter(later.iter().map(|entry| entry.identity())));

    let is_neighbour = |new: &Entry| may_guess && new.path == old.path && new.info.arch == old.info.arch;
    let found = later
        .iter()
        .zip(&partners)
        .find_map(|(&new, partner)| Some((new, partner.as_ref().filter(|partner| partner.old == position)?)));
    match found {
        Some((new, _)) if new.path == old.path && new.info.name == old.info.name => Some(new),
        Some((new, partner)) if partner.is_guess() => is_neighbour(new).then_some(new),
        Some((new, _)) => (new.path == old.path || new.modified >= old.modified).then_some(new),
        // The one kernel of a file is followed, whatever it is called now.
        None if old_names.len() == 1 && new_names.len() == 1 => {
            let mut unpaired = later.into_iter().zip(&partners).filter(|(_, partner)| partner.is_none());
            unpaired.find_map(|(new, _)| is_neighbour(new).then_some(new))
        }
        None => None,
    }
}
