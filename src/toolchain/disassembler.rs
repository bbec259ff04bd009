//! What turns a cubin's functions into instruction text.

use super::Cancel;
use crate::binary::Target;
use crate::problem::Problem;
use crate::sass::{Code, Syntax, Word, ends_with_relative_address};
use std::ops::Range;
use std::path::Path;

pub trait Disassembler: Sync {
    /// One result for each function, in the order given. The code holds instructions and labels
    /// only, and a caveat if it is in doubt. It reads the same whatever else was asked for with it.
    fn disassemble(&self, batch: &Batch, cancel: &Cancel) -> Vec<Result<Code, Problem>>;

    /// One text for each word, at the least. `None` for any failure, which `disassemble` can then put into words.
    fn decode(&self, target: Target, words: &[Word], cancel: &Cancel) -> Option<Texts>;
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

/// What a word says wherever it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded<'a> {
    /// Up to the address of code that it ends with, if it does.
    pub text: &'a str,
    /// That address, less its own.
    pub reach: Option<i32>,
}

impl<'a> Decoded<'a> {
    pub fn of(text: &'a str, address: u32) -> Self {
        let relative = || {
            let (_, last) = text.rsplit_once(' ')?;
            let magnitude = u64::from_str_radix(last.trim_start_matches('-').strip_prefix("0x")?, 16).ok()? as u32;
            let target = if last.starts_with('-') { magnitude.wrapping_neg() } else { magnitude };
            let reach = Some(target.wrapping_sub(address).cast_signed());
            ends_with_relative_address(&Syntax::of(text))
                .then_some(Self { text: &text[..text.len() - last.len()], reach })
        };
        relative().unwrap_or(Self { text, reach: None })
    }
}

/// Many words' texts, in one allocation.
#[derive(Default)]
pub struct Texts {
    letters: String,
    entries: Vec<(Range<u32>, Option<i32>)>,
}

impl Texts {
    pub fn push(&mut self, Decoded { text, reach }: Decoded<'_>) {
        let start = self.letters.len() as u32;
        self.letters.push_str(text);
        self.entries.push((start..self.letters.len() as u32, reach));
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, index: usize) -> Decoded<'_> {
        let (range, reach) = &self.entries[index];
        Decoded { text: &self.letters[range.start as usize..range.end as usize], reach: *reach }
    }
}
