//! Splits a stream into lines without copying them, in bounded memory.

use std::io::{self, BufRead};

/// Far more than the longest template name, which is what makes a line of SASS long.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// What has no line end for this long is not text, and may have no end at all.
pub const MAX_SKIPPED_BYTES: usize = 64 << 20;

pub enum Line<'a> {
    /// Without its line ending.
    Text(&'a [u8]),
    TooLong,
    /// Nothing after it is read.
    Endless,
}

/// Calls `visit` with each line and its number, counted from 1. A line ends at LF, CRLF or CR.
pub fn for_each(mut input: impl BufRead, mut visit: impl FnMut(usize, Line<'_>)) -> io::Result<()> {
    let mut number = 0;
    let mut emit = |line: &[u8]| {
        number += 1;
        visit(number, if line.len() > MAX_LINE_BYTES { Line::TooLong } else { Line::Text(line) });
    };
    // The start of a line that the buffer cut in two. One byte past the limit marks it as too long.
    let mut held = Vec::new();
    let hold = |held: &mut Vec<u8>, part: &[u8]| {
        held.extend_from_slice(&part[..part.len().min(MAX_LINE_BYTES + 1 - held.len())]);
    };
    let (mut after_return, mut unended) = (false, 0);
    loop {
        let buffer = match input.fill_buf() {
            Ok([]) => break,
            Ok(buffer) => buffer,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', buffer) {
            let part = &buffer[start..end];
            if !held.is_empty() {
                hold(&mut held, part);
                emit(&held);
                held.clear();
            } else if !(after_return && part.is_empty() && buffer[end] == b'\n') {
                emit(part);
            }
            after_return = buffer[end] == b'\r';
            start = end + 1;
        }
        hold(&mut held, &buffer[start..]);
        let length = buffer.len();
        unended = if start == 0 { unended + length } else { length - start };
        if unended > MAX_SKIPPED_BYTES {
            visit(number + 1, Line::Endless);
            return Ok(());
        }
        input.consume(length);
    }
    if !held.is_empty() {
        emit(&held);
    }
    Ok(())
}
