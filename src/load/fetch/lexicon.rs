//! The distinct instruction words of one target, numbered as they are met, and their texts once those are decoded.

use crate::binary::Target;
use crate::sass::{INSTRUCTION_BYTES, Word, without_schedule};
use crate::toolchain::disassembler::{Decoded, Texts};
use std::sync::{Arc, OnceLock};

/// The words with a run of numbers, for one run of the disassembler.
pub struct Page {
    pub target: Target,
    first: u32,
    pub words: Vec<Word>,
    /// `None` if they could not be decoded apart from their cubins.
    pub texts: OnceLock<Option<Texts>>,
}

/// All the pages that some numbers can be on, in order.
#[derive(Clone, Default)]
pub struct Book(Vec<Arc<Page>>);

impl Book {
    pub fn is_ready(&self) -> bool {
        self.0.iter().all(|page| page.texts.get().is_some())
    }

    /// `None` if a page that it needs could not be decoded.
    pub fn look_up(&self, numbers: &[u32]) -> Option<Vec<Decoded<'_>>> {
        let pages = Vec::from_iter(self.0.iter().map(|page| (page.first, page.texts.get().and_then(Option::as_ref))));
        let one = |&number: &u32| {
            let (first, texts) = pages[pages.partition_point(|&(first, _)| first <= number) - 1];
            Some(texts?.get((number - first) as usize))
        };
        numbers.iter().map(one).collect()
    }
}

#[derive(Default)]
pub struct Lexicon {
    numbers: foldhash::HashMap<[u64; 2], u32>,
    /// Those that are on no page yet.
    fresh: Vec<Word>,
    pub book: Book,
}

impl Lexicon {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn fresh_words(&self) -> usize {
        self.fresh.len()
    }

    /// The number of each word of some code.
    pub fn enter(&mut self, code: &[u8]) -> Vec<u32> {
        let number = |&bytes: &[u8; INSTRUCTION_BYTES]| {
            let word = Word::from_le_bytes(bytes);
            let next = self.numbers.len() as u32;
            let key = without_schedule(word);
            let number = *self.numbers.entry([key as u64, (key >> 64) as u64]).or_insert(next);
            if number == next {
                self.fresh.push(word);
            }
            number
        };
        code.as_chunks().0.iter().map(number).collect()
    }

    /// Shares the fresh words out over this many new pages.
    pub fn turn(&mut self, target: Target, pages: usize) -> Vec<Arc<Page>> {
        let fresh = std::mem::take(&mut self.fresh);
        let size = fresh.len().div_ceil(pages).max(1);
        let firsts = (self.numbers.len() - fresh.len()..).step_by(size);
        let page = |(words, first): (&[Word], usize)| {
            Arc::new(Page { target, first: first as u32, words: words.to_vec(), texts: OnceLock::new() })
        };
        let new = Vec::from_iter(fresh.chunks(size).zip(firsts).map(page));
        self.book.0.extend(new.iter().cloned());
        new
    }
}
