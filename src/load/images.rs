//! Lists the kernels of a binary's cubins, unpacking them in parallel.

use super::entry::{CubinId, Place, Source, StoredBytes, StoredCubin, read_range};
use super::file::Reading;
use super::origin::{Origin, Selection};
use super::{Found, workers};
use crate::binary::{Cubin, Image, MAX_CUBIN_BYTES, Unpacker};
use crate::problem::Problem;
use crate::sass::Variant;
use std::fs::File;
use std::sync::Arc;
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

/// What a worker uses again for each cubin.
#[derive(Default)]
struct Buffers {
    stored: Vec<u8>,
    unpacker: Unpacker,
}

pub fn read(store: Store, mut images: Vec<Image>, reading: &mut Reading) {
    let origin = reading.origin;
    if let Some(asked) = origin.request.arch {
        let is_wanted = |image: &Image| image.arch.is_none_or(|arch| arch.sm == asked.sm);
        let others = images.iter().filter(|image| !is_wanted(image));
        reading.outcome.passed_over.archs.extend(others.filter_map(|image| image.arch));
        images.retain(is_wanted);
    }
    let total: u64 = images.iter().map(stored_size).sum();
    let allowed = count_within(&images, total.saturating_mul(MAX_RATIO).saturating_add(UNPACKED_ALLOWANCE));
    if allowed < images.len() {
        let cause = format!(
            "its last {} cubins are not read: it would unpack to over the limit of 2 GiB plus {MAX_RATIO} times its size",
            images.len() - allowed
        );
        let remedy = "Choose one architecture with --arch, or open its objects.";
        reading.report(Found::Error(Problem::new(origin.path, cause, remedy)));
    }
    let mut done = 0;
    let work = |buffers: &mut Buffers, image: &Image| list(store, image, origin, buffers);
    workers::map_in_order(&images[..allowed], reading.cancel, work, |image, listed| {
        match listed {
            Ok(selection) => reading.add(selection),
            Err(problem) => reading.report(Found::Error(problem)),
        }
        done += stored_size(image);
        reading.progress((done as f64 / total as f64 * origin.size as f64) as u64);
    });
}

fn stored_size(image: &Image) -> u64 {
    image.range.end - image.range.start
}

/// How many of the first images unpack to no more than `room` bytes.
fn count_within(images: &[Image], mut room: u64) -> usize {
    for (position, image) in images.iter().enumerate() {
        let cost = image.packing.cost();
        if cost > room {
            return position;
        }
        room -= cost;
    }
    images.len()
}

fn list(store: Store, image: &Image, origin: &Origin, buffers: &mut Buffers) -> Result<Selection, Problem> {
    let Buffers { stored: buffer, unpacker } = buffers;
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
    let cubin = Cubin::parse(unpacker.unpack(stored, image).map_err(damaged)?).map_err(damaged)?;
    let bytes = match store {
        Store::File { keep: false, .. } => StoredBytes::OnDisk { hash: xxh3_128(stored) },
        _ => StoredBytes::Kept(stored.into()),
    };
    let stored =
        Arc::new(StoredCubin { id: CubinId::fresh(), image: image.clone(), relocatable: cubin.relocatable, bytes });
    let entries = cubin.functions().map_err(damaged)?.into_iter().map(|function| {
        let crate::binary::Function { mut info, section, symbol, code_key, fingerprint, outline, reach } = function;
        // Only the fatbin is sure to record an `f` suffix.
        if let Some(arch) = &mut info.arch {
            arch.suffix = arch.suffix.or(image.arch.and_then(|outer| outer.suffix));
        }
        let place = Place { cubin: stored.clone(), section, symbol, code_key, outline, reach };
        let mut entry = origin.entry(info, fingerprint, Source::Cubin(place));
        entry.variant = image.member.clone().map(Variant::Member).or(entry.variant);
        entry
    });
    Ok(origin.select(entries))
}
