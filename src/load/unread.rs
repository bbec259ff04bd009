//! Device code that gives no SASS: signs of it outside the formats that are read, and what to say of it.

use super::scan;
use crate::binary::{self, MAX_CUBIN_BYTES, Unread};
use crate::problem::Problem;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

/// More than the longest mark of device code.
const OVERLAP_BYTES: usize = 32;

/// What a file that is neither a listing nor a container seems to hold.
pub fn suspected(path: &Path, head: &[u8]) -> Option<Unread> {
    let has = |text: &str| memchr::memmem::find(head, text.as_bytes()).is_some();
    let is_compressed = ["gz", "zst", "xz", "bz2", "lz4", "zip"].iter().any(|known| has_extension(path, known));
    if is_compressed && scan::is_named_as_device_code(&path.with_extension("")) {
        Some(Unread::Compressed)
    } else if has_extension(path, "ltoir") {
        Some(Unread::Lto)
    } else if scan::is_bitcode(head) && (has("nvptx") || has("__cuda_fatbin_wrapper")) {
        Some(Unread::Bitcode)
    } else {
        binary::mentions_device_code(head).then_some(Unread::Embedded)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Whether a cubin or a fatbin starts anywhere in it.
pub fn mentions_device_code(mut file: &File) -> io::Result<bool> {
    file.rewind()?;
    let mut file = file.take(MAX_CUBIN_BYTES);
    let mut window = Vec::new();
    loop {
        let piece = scan::read_head(&mut file)?;
        window.drain(..window.len().saturating_sub(OVERLAP_BYTES));
        window.extend(&piece);
        if piece.is_empty() || binary::mentions_device_code(&window) {
            return Ok(!piece.is_empty());
        }
    }
}

/// `is_all`: the file holds no cubin besides.
pub fn problem(path: &Path, unread: Unread, is_all: bool) -> Problem {
    const GIVE_THE_CUBIN: &str = "Extract the cubin, as `cuobjdump -xelf all` does, and open that.";
    let (what, remedy) = match unread {
        Unread::Ptx => (
            "only PTX, and no SASS".to_owned(),
            "Build it with a real architecture, such as -arch=sm_90 or -gencode arch=compute_90,code=sm_90.",
        ),
        Unread::Lto => (
            "only LTO IR, which becomes SASS at link time".to_owned(),
            "Open the program linked with -dlto, or build with -gencode arch=compute_90,code=sm_90 \
             (for your GPU) in place of code=lto_90.",
        ),
        Unread::Bitcode => (
            "only LLVM bitcode, which becomes SASS at link time".to_owned(),
            "Open the linked program, or build without link-time optimisation.",
        ),
        Unread::FatbinEntry(kind) => (format!("a fatbin entry of kind {kind:#x}, which is not read"), GIVE_THE_CUBIN),
        Unread::OffloadImage => (
            "an offload image that is not read".to_owned(),
            "If it is for an NVIDIA GPU, open the linked program or its cubin.",
        ),
        Unread::Embedded => (
            "a cubin or a fatbin as plain data, which is not read".to_owned(),
            "Open the file that was embedded in it.",
        ),
        Unread::Compressed => ("compressed device code, which is not read".to_owned(), "Unpack it first."),
    };
    let subject = if is_all { "it" } else { "part of it" };
    Problem::new(path, format!("{subject} holds {what}"), remedy)
}
