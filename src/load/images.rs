//! Lists the kernels of a binary's cubins, unpacking them in parallel.

use super::entry::{Place, Source, StoredBytes, StoredCubin, read_range};
use super::file::{Origin, Reading, Selection};
use super::{Found, Problem, worker_count};
use crate::binary::{Cubin, Image, MAX_CUBIN_BYTES, Unpacker};
use crate::sass::Variant;
use std::collections::BTreeMap;
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use xxhash_rust::xxh3::xxh3_128;

/// A file may unpack to this much, and `MAX_RATIO` times its size more.
const UNPACKED_ALLOWANCE: u64 = 2 * MAX_CUBIN_BYTES;
const MAX_RATIO: u64 = 200;

#[derive(Clone, Copy)]
pub enum Store<'a> {
    /// With `keep`, cubins stay in memory after they are read.
    File {
        file: &'a File,
        keep: bool,
    },
    Memory(&'a [u8]),
}

pub fn read(store: Store, mut images: Vec<Image>, reading: &mut Reading) {
    let (origin, cancel) = (reading.origin, reading.cancel);
    let is_other =
        |image: &mut Image| origin.request.arch.zip(image.arch).is_some_and(|(asked, own)| asked.sm != own.sm);
    reading.outcome.passed_over.archs.extend(images.extract_if(.., is_other).filter_map(|image| image.arch));

    let total: u64 = images.iter().map(|image| image.range.end - image.range.start).sum();
    let mut room = total.saturating_mul(MAX_RATIO).saturating_add(UNPACKED_ALLOWANCE);
    let too_many =
        images.iter().position(|image| room.checked_sub(image.packing.cost()).map(|left| room = left).is_none());
    if let Some(first) = too_many {
        let cause = format!(
            "its last {} cubins are not read: it would unpack to over the limit of 2 GiB plus {MAX_RATIO} times its size",
            images.drain(first..).count()
        );
        reading.report(Found::Error(Problem::new(
            origin.path,
            cause,
            "Choose one architecture with --arch, or open its objects.",
        )));
    }
    let (images, next) = (&images, &AtomicUsize::new(0));
    let (sender, results) = mpsc::channel();
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, worker_count().min(images.len())) {
            scope.spawn(move || {
                let (mut buffer, mut unpacker) = (Vec::new(), Unpacker::default());
                while !cancel.is_cancelled() {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(image) = images.get(index) else { break };
                    let _ = sender.send((index, list(store, image, origin, &mut buffer, &mut unpacker)));
                }
            });
        }
        let (mut early, mut delivered, mut done) = (BTreeMap::new(), 0, 0);
        for (index, listed) in results {
            early.insert(index, listed);
            while let Some(listed) = early.remove(&delivered) {
                match listed {
                    Ok(selection) => reading.add(selection),
                    Err(problem) => reading.report(Found::Error(problem)),
                }
                done += images[delivered].range.end - images[delivered].range.start;
                delivered += 1;
                reading.progress((done as f64 / total as f64 * origin.size as f64) as u64);
            }
        }
    });
}

fn list(
    store: Store,
    image: &Image,
    origin: &Origin,
    buffer: &mut Vec<u8>,
    unpacker: &mut Unpacker,
) -> Result<Selection, Problem> {
    let stored = match store {
        Store::Memory(bytes) => &bytes[image.range.start as usize..image.range.end as usize],
        Store::File { file, .. } => {
            read_range(file, &image.range, buffer).map_err(|error| Problem::unreadable(origin.path, &error))?;
            buffer
        }
    };
    let damaged = |damage: crate::binary::Damage| {
        let cause = match (image.range.start, image.arch) {
            (0, _) => damage.to_string(),
            (start, Some(arch)) => format!("cannot read the {arch} cubin at byte {start:#x}: {damage}"),
            (start, None) => format!("cannot read the cubin at byte {start:#x}: {damage}"),
        };
        Problem::damaged(origin.path, cause)
    };
    let cubin = Cubin::parse(unpacker.unpack(stored, image.packing).map_err(damaged)?).map_err(damaged)?;
    let bytes = match store {
        Store::File { keep: false, .. } => StoredBytes::OnDisk { hash: xxh3_128(stored) },
        _ => StoredBytes::Kept(stored.into()),
    };
    let stored = Arc::new(StoredCubin { image: image.clone(), relocatable: cubin.relocatable, bytes });
    let entries = cubin.functions().map_err(damaged)?.into_iter().map(|function| {
        let crate::binary::Function { mut info, section, symbol, code_key, fingerprint, outline } = function;
        // Only the fatbin is sure to record an `f` suffix.
        if let Some(arch) = &mut info.arch {
            arch.suffix = arch.suffix.or(image.arch.and_then(|outer| outer.suffix));
        }
        let place = Place { cubin: stored.clone(), section, symbol, code_key, outline };
        let mut entry = origin.entry(info, fingerprint, Source::Cubin(place));
        entry.variant = image.member.clone().map(Variant::Member).or(entry.variant);
        entry
    });
    Ok(origin.select(entries))
}
