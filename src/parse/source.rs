//! Follows nvdisasm's `//## File` comments: source lines, inline chains and PTX lines.

use super::bounded;
use crate::binary::unescape_path;
use crate::sass::limits::{MAX_INLINE_DEPTH, MAX_PATH_BYTES};
use crate::sass::{LineTable, Location, LocationId, printable};
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

/// The place that the next instruction of a kernel comes from.
#[derive(Default)]
pub struct Position {
    files: HashMap<String, Arc<str>>,
    /// The frames announced since the last instruction, innermost first.
    frames: Vec<(Arc<str>, u32)>,
    /// The last comment named a caller, which the next comment may name again.
    expects_caller: bool,
    location: Option<LocationId>,
    pub ptx_line: Option<NonZeroU32>,
    /// A limit that a comment went past, until that is reported.
    pub excess: Option<String>,
}

impl Position {
    /// Reads `"a.cu", line 12 inlined at "a.cu", line 31`. CUDA.jl writes the first as `a.jl:12`.
    pub fn read_comment(&mut self, comment: &str) {
        let mut frames = comment.split(" inlined at ").map_while(file_and_line).peekable();
        let Some((file, line)) = frames.next() else { return };
        if file.starts_with(".nv_debug_ptx_txt") {
            self.ptx_line = NonZeroU32::new(line);
            return;
        }
        let repeats_caller = self.frames.last().is_some_and(|last| *last.0 == shown(file) && last.1 == line);
        if !(self.expects_caller && repeats_caller) {
            self.move_to(file, line);
        }
        self.expects_caller = frames.peek().is_some();
        frames.for_each(|(file, line)| self.push(file, line));
    }

    pub fn move_to(&mut self, file: &str, line: u32) {
        self.frames.clear();
        self.push(file, line);
    }

    pub fn forget(&mut self) {
        self.frames.clear();
        (self.location, self.ptx_line) = (None, None);
    }

    fn push(&mut self, file: &str, line: u32) {
        if self.frames.len() == MAX_INLINE_DEPTH {
            self.excess
                .get_or_insert_with(|| format!("cut a chain of inlined calls at the limit of {MAX_INLINE_DEPTH}"));
            return;
        }
        let (file, excess) = bounded("path", file, MAX_PATH_BYTES);
        self.excess = self.excess.take().or(excess);
        let file = match self.files.get(file) {
            Some(known) => known.clone(),
            None => self.files.entry(file.to_owned()).or_insert(shown(file).into()).clone(),
        };
        self.frames.push((file, line));
    }

    /// A location holds until the next comment.
    pub fn location(&mut self, table: &mut LineTable) -> Option<LocationId> {
        if !self.frames.is_empty() {
            let outermost_first = self.frames.drain(..).rev();
            self.location = outermost_first
                .fold(None, |inlined_at, (file, line)| Some(table.intern(Location::new(file, line, inlined_at))));
        }
        self.location
    }
}

fn shown(path: &str) -> String {
    printable(&*unescape_path(path))
}

fn file_and_line(frame: &str) -> Option<(&str, u32)> {
    let frame = frame.trim_ascii_start();
    let (file, after) = match frame.strip_prefix('"') {
        Some(quoted) => quoted.rsplit_once("\", line ")?,
        None => frame.rsplit_once(':')?,
    };
    Some((file, after.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?))
}
