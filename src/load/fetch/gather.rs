//! Reads ahead through the cubins, and collects their new words into pages of a good size for nvdisasm.

use super::lexicon::{Book, Lexicon, Page};
use super::plan::Wanted;
use crate::binary::{Cubin, Target};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

/// Fewer words cost more in nvdisasm's start-up than a second core saves.
pub const MIN_PAGE: usize = 6_000;
/// Bounds nvdisasm's memory, and the wait for a page's first kernel.
const MAX_PAGE: usize = 200_000;
/// About one of a library's instructions in this many is new.
const REPETITION: usize = 4;
/// These bound memory: the words of a lexicon before it starts afresh, and the instructions that wait for a page.
const MAX_WORDS: usize = 3_500_000;
const MAX_WAITING: usize = 4_000_000;

/// Kernels of one cubin, with the numbers of their words.
pub struct Gathered<'a> {
    pub group: Vec<Wanted<'a>>,
    /// For each kernel. `None` where only its whole cubin can be disassembled.
    pub numbers: Vec<Option<Vec<u32>>>,
    pub book: Book,
}

#[derive(Default)]
pub struct Harvest<'a> {
    pub pages: Vec<Arc<Page>>,
    pub groups: Vec<Gathered<'a>>,
}

#[derive(Default)]
struct Pile<'a> {
    lexicon: Lexicon,
    waiting: Vec<Gathered<'a>>,
    waiting_instructions: usize,
}

pub struct Gatherer<'a> {
    pub groups: VecDeque<Vec<Wanted<'a>>>,
    piles: HashMap<Target, Pile<'a>>,
    page_size: usize,
    workers: usize,
}

impl<'a> Gatherer<'a> {
    pub fn new(groups: Vec<Vec<Wanted<'a>>>, workers: usize) -> Self {
        let instructions: usize = groups.iter().flatten().map(|wanted| wanted.instructions() as usize).sum();
        // A small load is gathered whole, so that its pages come out even.
        let page_size = Some(instructions / REPETITION / workers).filter(|&size| size > MAX_PAGE / 8);
        Self {
            groups: groups.into(),
            piles: HashMap::new(),
            page_size: page_size.map_or(MAX_PAGE, |it| it.min(MAX_PAGE)),
            workers,
        }
    }

    /// For a group that has been taken from `groups`.
    pub fn add(&mut self, group: Vec<Wanted<'a>>, cubin: &Cubin, harvest: &mut Harvest<'a>) {
        let pile = self.piles.entry(cubin.target).or_default();
        let enter = |wanted: &Wanted| Some(pile.lexicon.enter(cubin.bare_code(wanted.place.section)?));
        let numbers = Vec::from_iter(group.iter().map(enter));
        pile.waiting_instructions += numbers.iter().flatten().map(Vec::len).sum::<usize>();
        pile.waiting.push(Gathered { group, numbers, book: Book::default() });
        let pages = pile.lexicon.fresh_words() / self.page_size;
        if !self.groups.is_empty() && (pages > 0 || pile.waiting_instructions > MAX_WAITING) {
            pile.release(cubin.target, pages.max(1), harvest);
        }
    }

    /// The last words are spread over all the workers.
    pub fn finish(&mut self, harvest: &mut Harvest<'a>) {
        let share = self.workers.div_ceil(self.piles.len().max(1));
        for (target, mut pile) in self.piles.drain() {
            let words = pile.lexicon.fresh_words();
            pile.release(target, (words / MIN_PAGE).clamp(1, share).max(words.div_ceil(MAX_PAGE)), harvest);
        }
    }
}

impl<'a> Pile<'a> {
    fn release(&mut self, target: Target, pages: usize, harvest: &mut Harvest<'a>) {
        harvest.pages.extend(self.lexicon.turn(target, pages));
        let book = &self.lexicon.book;
        harvest.groups.extend(self.waiting.drain(..).map(|gathered| Gathered { book: book.clone(), ..gathered }));
        self.waiting_instructions = 0;
        if self.lexicon.len() > MAX_WORDS {
            self.lexicon = Lexicon::default();
        }
    }
}
