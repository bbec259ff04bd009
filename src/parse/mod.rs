//! Every text form of SASS, read into kernels and diagnostics.
//!
//! One pass over the lines: [`reader`] decides what each line is, [`statement`] takes an
//! instruction line apart, and a [`draft`] becomes a kernel once its last line has been read.

mod bare;
mod draft;
mod lines;
mod measures;
mod ncu;
mod paste;
mod reader;
mod resources;
mod source;
mod statement;
#[cfg(test)]
mod tests;

use crate::sass::Kernel;
use lines::{Line, MAX_LINE_BYTES, MAX_SKIPPED_BYTES};
use std::io::{self, BufRead, Read};

/// How the name starts of a kernel that its listing does not name.
pub const UNNAMED: &str = "excerpt";

#[derive(Debug, Default)]
pub struct Parsed {
    pub kernels: Vec<Kernel>,
    /// In order of line.
    pub diagnostics: Vec<Diagnostic>,
    /// The first sign that the disassembler printed more than this, as when a file is cut off.
    pub omission: Option<String>,
}

/// A line that looks like an instruction and could not be read, or is past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// Reads decoded text from `input`, line by line. Text that is not SASS gives no kernels.
pub fn parse(input: impl BufRead) -> io::Result<Parsed> {
    let mut reader = reader::Reader::default();
    lines::for_each(input, |number, line| match line {
        Line::Text(text) => reader.read(number, text),
        Line::TooLong => reader.refuse(number, format!("skipped a line longer than {} MiB", MAX_LINE_BYTES >> 20)),
        Line::Endless => {
            reader.refuse(number, format!("stopped at a line longer than {} MiB", MAX_SKIPPED_BYTES >> 20))
        }
    })?;
    Ok(reader.finish())
}

/// Gives the address and the text of each instruction that `nvdisasm --binary` printed.
pub fn instructions(input: impl BufRead, mut receive: impl FnMut(u64, &str)) -> io::Result<()> {
    let mut text = Vec::new();
    lines::for_each(input, |_, line| {
        let Line::Text(line) = line else { return };
        if let Some((address, rest)) = statement::address_comment(statement::skip_blanks(line))
            && statement::read(rest, &mut text).is_some_and(|statement| statement.terminated)
            && let Ok(text) = str::from_utf8(&text)
        {
            receive(address, text);
        }
    })
}

/// Whether a file that begins with these undecoded bytes is worth parsing in a directory scan: it has
/// a disassembler's header, or is largely instructions. A document that quotes a few is not.
pub fn looks_like_sass(head: &[u8]) -> bool {
    let mut text = Vec::new();
    if encoding_rs_io::DecodeReaderBytes::new(head).read_to_end(&mut text).is_err() || text.contains(&0) {
        return false;
    }
    let text = String::from_utf8_lossy(&text);
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    // These come before data sections or fatbin entries that may fill the whole head.
    let opens_a_dump = |line: &str| {
        [
            "Fatbin elf code:",
            "Fatbin ptx code:",
            "64-bit ELF: type=",
            "64bit elf: type=",
            "code for sm_",
            ".elftype",
            ".__elf_ident",
        ]
        .iter()
        .any(|header| line.starts_with(header))
    };
    if lines().take(12).any(|line| opens_a_dump(line) || line == "Resource usage:") {
        return true;
    }
    let kernels = parse(text.as_bytes()).unwrap_or_default().kernels;
    let instructions: usize = kernels.iter().map(|kernel| kernel.code.instructions.len()).sum();
    instructions > 0 && instructions * 4 >= lines().count()
}

/// The start of a name or a path that fits in `limit` bytes, and a message if that is not all of it.
fn bounded<'a>(noun: &str, text: &'a str, limit: usize) -> (&'a str, Option<String>) {
    let excess = (text.len() > limit).then(|| format!("cut a {noun} at the limit of {} KiB", limit >> 10));
    (&text[..text.floor_char_boundary(limit)], excess)
}
