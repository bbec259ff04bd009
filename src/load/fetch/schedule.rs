//! Hands each worker the most useful task. Finishing kernels comes first, which frees memory and shows results.

use super::gather::{Gathered, Gatherer, Harvest};
use super::lexicon::Page;
use super::plan::Job;
use crate::toolchain::lock;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

pub enum Task<'a> {
    /// It needs no new words.
    Direct(Job<'a>),
    Gather(Gatherer<'a>),
    Decode(Arc<Page>),
    Rebuild(Gathered<'a>),
}

pub struct Schedule<'a> {
    queues: Mutex<Queues<'a>>,
    changed: Condvar,
}

struct Queues<'a> {
    direct: VecDeque<Job<'a>>,
    /// `None` while a worker has it, and once it is done.
    gatherer: Option<Gatherer<'a>>,
    pages: VecDeque<Arc<Page>>,
    gathered: VecDeque<Gathered<'a>>,
    /// Tasks under way that may lead to others.
    running: usize,
}

/// Wakes the other workers when its task ends, even by a panic.
pub struct Turn<'s, 'a>(&'s Schedule<'a>);

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        lock(&self.0.queues).running -= 1;
        self.0.changed.notify_all();
    }
}

impl<'a> Schedule<'a> {
    pub fn new(direct: Vec<Job<'a>>, gatherer: Gatherer<'a>) -> Self {
        let gatherer = Some(gatherer).filter(|gatherer| !gatherer.groups.is_empty());
        let queues =
            Queues { direct: direct.into(), gatherer, pages: VecDeque::new(), gathered: VecDeque::new(), running: 0 };
        Self { queues: Mutex::new(queues), changed: Condvar::new() }
    }

    /// Waits for one. `None` when all are done.
    pub fn next(&self) -> Option<(Task<'a>, Turn<'_, 'a>)> {
        let mut queues = lock(&self.queues);
        loop {
            if let Some(task) = queues.take() {
                queues.running += 1;
                return Some((task, Turn(self)));
            }
            if queues.running == 0 {
                return None;
            }
            queues = self.changed.wait(queues).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub fn add(&self, harvest: Harvest<'a>, gatherer: Gatherer<'a>) {
        let mut queues = lock(&self.queues);
        queues.pages.extend(harvest.pages);
        queues.gathered.extend(harvest.groups);
        queues.gatherer = Some(gatherer).filter(|gatherer| !gatherer.groups.is_empty());
    }
}

impl<'a> Queues<'a> {
    fn take(&mut self) -> Option<Task<'a>> {
        // Once all is gathered, the last pages are what every other task waits for.
        let is_last_lap = self.gatherer.is_none();
        if let Some(page) = self.pages.pop_front_if(|_| is_last_lap) {
            return Some(Task::Decode(page));
        }
        // What is cached is read before anything is written, which could evict it. One page is decoded meanwhile.
        if !self.direct.is_empty() {
            let decode = self.pages.pop_front().map(Task::Decode);
            let gather = || self.gatherer.take_if(|_| self.gathered.is_empty()).map(Task::Gather);
            return decode.or_else(gather).or_else(|| self.direct.pop_front().map(Task::Direct));
        }
        if let Some(ready) = self.gathered.iter().position(|gathered| gathered.book.is_ready()) {
            return self.gathered.remove(ready).map(Task::Rebuild);
        }
        self.pages.pop_front().map(Task::Decode).or_else(|| self.gatherer.take().map(Task::Gather))
    }
}
