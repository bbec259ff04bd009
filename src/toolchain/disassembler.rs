//! What turns a cubin's functions into instruction text.

use super::Cancel;
use crate::binary::Target;
use crate::problem::Problem;
use crate::sass::Code;
use std::path::Path;

pub trait Disassembler: Sync {
    /// One result for each function of each batch, in the order given. The code holds instructions and labels
    /// only, and a caveat if it is in doubt. It reads the same whatever else was asked for with it.
    fn disassemble(&self, batches: &[Batch], cancel: &Cancel) -> Vec<Result<Code, Problem>>;
}

/// Some functions of one cubin.
pub struct Batch<'a> {
    /// The file to name in a message.
    pub path: &'a Path,
    pub cubin: &'a [u8],
    pub target: Target,
    /// In the order of their sections, and each section once.
    pub functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    /// Its place in the symbol table.
    pub symbol: u32,
    /// How many its section holds.
    pub instructions: u32,
}
