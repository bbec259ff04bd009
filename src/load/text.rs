//! Reads listings.

use super::entry::Source;
use super::file::Reading;
use super::{Found, Problem};
use crate::parse;
use crate::sass::Kernel;
use encoding_rs_io::DecodeReaderBytes;
use std::hash::Hash;
use std::io::{self, BufReader, Read};
use std::path::Path;
use xxhash_rust::xxh3::Xxh3Default;

/// Unreadable lines past this many are counted, not listed.
const MAX_WARNINGS: usize = 50;
/// Above a report on all of cuBLAS. It keeps a device such as /dev/zero from filling memory.
const MAX_SETTINGS_BYTES: u64 = 256 << 20;

/// Whether this is PTX, or what cuobjdump prints for a fatbin entry of PTX.
pub fn mentions_ptx(head: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    has("Fatbin ptx code") || (has(".version ") && has(".target sm_"))
}

pub fn read(bytes: impl Read, reading: &mut Reading) -> io::Result<()> {
    let watched = Watched { bytes, done: 0, reading };
    let parsed = parse::parse(BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(watched)))?;
    let remedy = "Results leave that out; save the listing again from cuobjdump or nvdisasm.";
    let listed = parsed.diagnostics.iter().take(MAX_WARNINGS).map(|at| format!("line {}: {}", at.line, at.message));
    let rest = parsed.diagnostics.get(MAX_WARNINGS).map(|next| {
        format!("{} more lines could not be read, from line {}", parsed.diagnostics.len() - MAX_WARNINGS, next.line)
    });
    for cause in listed.chain(rest) {
        reading.report(Found::Warning(Problem::new(reading.origin.path, cause, remedy)));
    }
    let origin = reading.origin;
    let entries = parsed.kernels.into_iter().map(|kernel| {
        let fingerprint = fingerprint(&kernel);
        origin.entry(kernel.info, fingerprint, Source::Listing(Box::new(kernel.code)))
    });
    reading.add(origin.select(entries));
    Ok(())
}

fn fingerprint(Kernel { info, code }: &Kernel) -> u128 {
    let mut hasher = Xxh3Default::new();
    (info, &code.caveats, code.profile.as_ref().map(|profile| (profile.total.samples, profile.total.executed)))
        .hash(&mut hasher);
    let mut last_location = None;
    for instruction in &code.instructions {
        let place = u64::from(instruction.address) << 1 | u64::from(instruction.spill_tag);
        (place, &instruction.text, instruction.encoding).hash(&mut hasher);
        instruction.written_control.iter().for_each(|code| code.hash(&mut hasher));
        instruction.targets.iter().for_each(|target| target.hash(&mut hasher));
        if std::mem::replace(&mut last_location, instruction.location) != instruction.location {
            (instruction.location, instruction.location.map(|id| code.lines.get(id))).hash(&mut hasher);
        }
    }
    hasher.digest128()
}

/// Reports progress through a long listing, and stops it when cancelled.
struct Watched<'a, 'b, R> {
    bytes: R,
    done: u64,
    reading: &'a mut Reading<'b>,
}

impl<R: Read> Read for Watched<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.reading.cancel.is_cancelled() {
            return Err(io::Error::other("cancelled"));
        }
        self.reading.progress(self.done);
        let count = self.bytes.read(buffer)?;
        self.done += count as u64;
        Ok(count)
    }
}

/// A keymap, a baseline or another file that is read whole.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let mut text = String::new();
    let read = std::fs::File::open(path)
        .and_then(|file| DecodeReaderBytes::new(file.take(MAX_SETTINGS_BYTES)).read_to_string(&mut text));
    read.map(|_| text).map_err(|error| Problem::unreadable(path, &error))
}
