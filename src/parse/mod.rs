//! Every text form of SASS, read into kernels and diagnostics.

use crate::sass::Kernel;

#[derive(Debug, Default)]
pub struct Parsed {
    pub kernels: Vec<Kernel>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A line that looks like an instruction and could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// Reads decoded text from `reader`, line by line.
pub fn parse(_reader: impl std::io::BufRead) -> std::io::Result<Parsed> {
    todo!()
}
