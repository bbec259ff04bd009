//! Which source files the line info of some kernels names, without disassembling them.

use super::entry::{Entry, Source};
use crate::binary::{Cubin, Unpacker};
use std::collections::BTreeSet;
use std::sync::Arc;

/// For each cubin or listed kernel among `entries`: its first entry, and the files that it names.
pub fn named_sources(entries: &[Arc<Entry>]) -> impl Iterator<Item = (&Entry, BTreeSet<Arc<str>>)> {
    let cubins = entries.chunk_by(|one, other| one.shares_cubin_with(other));
    cubins.map(|same| (&*same[0], named_files(same).unwrap_or_default()))
}

/// The files in the line info of one listing, or of some kernels of one cubin.
fn named_files(entries: &[Arc<Entry>]) -> Option<BTreeSet<Arc<str>>> {
    let stored = match &entries[0].source {
        Source::Cubin(place) => &place.cubin,
        Source::Listing(code) => {
            let locations = code.instructions.iter().filter_map(|instruction| instruction.location);
            return Some(locations.flat_map(|id| code.lines.chain(id)).map(|location| location.file.clone()).collect());
        }
    };
    let packed = stored.read(&entries[0].path).ok()?;
    let mut unpacker = Unpacker::default();
    let cubin = Cubin::parse(unpacker.unpack(&packed, &stored.image).ok()?).ok()?;
    let sections = entries.iter().filter_map(|entry| match &entry.source {
        Source::Cubin(place) => Some(place.section),
        Source::Listing(_) => None,
    });
    Some(sections.flat_map(|section| cubin.source_files(section)).cloned().collect())
}
