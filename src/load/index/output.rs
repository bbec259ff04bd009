//! Gathers kernels into batches, so that the receiver is not woken for each cubin.

use crate::load::{Entry, Found};
use crate::toolchain::Cancel;
use std::sync::Arc;
use std::time::{Duration, Instant};

const BATCH_INTERVAL: Duration = Duration::from_millis(30);

/// How much has been reported.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub kernels: usize,
    errors: usize,
}

pub struct Output<'a> {
    pub tally: Tally,
    found: &'a mut dyn FnMut(Found),
    cancel: &'a Cancel,
    batch: Vec<Arc<Entry>>,
    sent_at: Option<Instant>,
    /// The bytes of the files before the current one.
    done: u64,
    total: u64,
}

impl<'a> Output<'a> {
    pub fn new(found: &'a mut dyn FnMut(Found), cancel: &'a Cancel, total: u64) -> Self {
        Self { tally: Tally::default(), found, cancel, batch: Vec::new(), sent_at: None, done: 0, total }
    }

    /// Progress counts from the start of the current file.
    pub fn send(&mut self, found: Found) {
        if self.cancel.is_cancelled() {
            return;
        }
        match found {
            Found::Kernels(entries) => {
                // The first kernels go out with the next report of progress.
                if self.tally.kernels == 0 && !entries.is_empty() {
                    self.sent_at = None;
                }
                self.tally.kernels += entries.len();
                self.batch.extend(entries);
            }
            Found::Progress { done, .. } => self.flush_if_due(done),
            Found::Error(_) => {
                self.tally.errors += 1;
                (self.found)(found);
            }
            Found::Warning(_) | Found::Stage(_) | Found::Copies(_) => (self.found)(found),
        }
    }

    pub fn end_file(&mut self, size: u64) {
        self.done = self.done.saturating_add(size);
        self.flush_if_due(0);
    }

    fn flush_if_due(&mut self, done_in_file: u64) {
        if self.sent_at.is_none_or(|at| at.elapsed() >= BATCH_INTERVAL) {
            self.flush(done_in_file);
        }
    }

    pub fn flush(&mut self, done_in_file: u64) {
        if self.cancel.is_cancelled() {
            return;
        }
        if !self.batch.is_empty() {
            (self.found)(Found::Kernels(std::mem::take(&mut self.batch)));
        }
        if self.total > 0 {
            (self.found)(Found::Progress { done: self.done.saturating_add(done_in_file), total: self.total });
        }
        self.sent_at = Some(Instant::now());
    }
}
