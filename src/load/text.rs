//! Decodes the user's text files, and reads listings.

use super::Found;
use super::entry::Source;
use super::file::Reading;
use crate::parse;
use crate::problem::Problem;
use crate::sass::Kernel;
use encoding_rs_io::DecodeReaderBytes;
use std::hash::Hash;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use xxhash_rust::xxh3::Xxh3Default;

/// Unreadable lines past this many are counted, not listed.
const MAX_WARNINGS: usize = 50;
const MAX_SETTINGS_BYTES: u64 = 1 << 20;

/// UTF-16 becomes UTF-8, and a byte-order mark goes.
pub fn decoded(bytes: impl Read) -> impl BufRead {
    BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(bytes))
}

/// Whether this is PTX, or what cuobjdump prints for a fatbin entry of PTX.
pub fn mentions_ptx(head: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    has("Fatbin ptx code") || (has(".version ") && has(".target sm_"))
}

/// Returns how many kernels it holds, wanted or not.
pub fn read(bytes: impl Read, reading: &mut Reading) -> io::Result<usize> {
    let origin = reading.origin;
    let watched = Watched { bytes, done: 0, reading };
    let parsed = parse::parse(decoded(watched))?;
    let remedy = "Results leave that out; save the listing again from cuobjdump or nvdisasm.";
    let listed = parsed.diagnostics.iter().take(MAX_WARNINGS).map(|at| format!("line {}: {}", at.line, at.message));
    let rest = parsed.diagnostics.get(MAX_WARNINGS).map(|next| {
        format!("{} more lines could not be read, from line {}", parsed.diagnostics.len() - MAX_WARNINGS, next.line)
    });
    for cause in listed.chain(rest) {
        reading.report(origin.request.shortfall(Problem::new(origin.path, cause, remedy)));
    }
    // People trim the listings that they read, so this matters only where every kernel does.
    if let Some(cause) = parsed.omission.filter(|_| origin.request.is_strict) {
        reading.report(Found::Error(Problem::new(origin.path, cause, "Give the whole listing, or the cubin.")));
    }
    let count = parsed.kernels.len();
    let entries = parsed.kernels.into_iter().map(|kernel| {
        let fingerprint = fingerprint(&kernel);
        origin.entry(kernel.info, fingerprint, Source::Listing(Box::new(kernel.code)))
    });
    reading.add(origin.select(entries));
    Ok(count)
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
        if instruction.location != last_location {
            last_location = instruction.location;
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

/// A keymap or another small file that is read whole.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    read_text_up_to(path, MAX_SETTINGS_BYTES)
}

/// `limit` is a whole number of mebibytes. A pipe is read to its end, as for `<(git show ...)`.
pub fn read_text_up_to(path: &Path, limit: u64) -> Result<String, Problem> {
    let unreadable = |error| Problem::unreadable(path, &error);
    let too_long = || {
        Problem::new(path, format!("it is over the limit of {} MiB", limit >> 20), "Check that it is the right file.")
    };
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    if metadata.len() > limit {
        return Err(too_long());
    }
    // Files under /proc look regular and empty, and reading some never ends.
    let (mut raw, mut bytes) = (file.take(if metadata.is_file() { metadata.len() } else { limit + 1 }), Vec::new());
    decoded(&mut raw).read_to_end(&mut bytes).map_err(unreadable)?;
    if !metadata.is_file() && raw.limit() == 0 {
        return Err(too_long());
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}
