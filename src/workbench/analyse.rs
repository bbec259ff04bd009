//! Fetches and analyses many kernels, in parallel but delivered in order.

use super::Workbench;
use crate::analysis::Analysis;
use crate::load::{Entry, InOrder};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use std::convert::Infallible;
use std::sync::{Arc, mpsc};

/// Workers wait once this many results are unread, which bounds memory under a slow reader.
const MAX_UNREAD: usize = 4;

/// What a long job has to say on its way.
pub enum Notice {
    /// In compiles.
    Compiling {
        done: u64,
        total: u64,
    },
    /// In instructions.
    Analysing {
        done: u64,
        total: u64,
    },
    /// A kernel's code could not be had.
    Unread(Problem),
    Warning(Problem),
}

pub enum Analysed<T> {
    /// The result for the entry at this position.
    Kernel(usize, T),
    Notice(Notice),
}

impl Workbench {
    /// Runs `work` on each kernel on any thread. `receive` gets the results on this one, in the order of
    /// `entries`. An error from it cancels the job.
    pub fn analyse_each<T: Send, E>(
        &self,
        entries: &[Arc<Entry>],
        cancel: &Cancel,
        work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
        mut receive: impl FnMut(Analysed<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (sender, results) = mpsc::sync_channel(MAX_UNREAD);
        let work = &work;
        std::thread::scope(|scope| {
            scope.spawn(move || {
                self.fetch(entries, cancel, &|position, kernel| {
                    let result = kernel.map(|kernel| work(&entries[position], Analysis::of(kernel)));
                    _ = sender.send((position, result));
                });
            });
            let delivered = deliver_in_order(entries, results, &mut receive);
            if delivered.is_err() {
                cancel.cancel();
            }
            delivered
        })
    }

    /// One result for each entry: `None` if it could not be read, or the job was cancelled.
    pub fn analyse_all<T: Send>(
        &self,
        entries: &[Arc<Entry>],
        cancel: &Cancel,
        work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
        mut notify: impl FnMut(Notice),
    ) -> Vec<Option<T>> {
        let mut results: Vec<Option<T>> = entries.iter().map(|_| None).collect();
        let Ok(()) = self.analyse_each::<T, Infallible>(entries, cancel, work, |analysed| {
            match analysed {
                Analysed::Kernel(position, result) => results[position] = Some(result),
                Analysed::Notice(notice) => notify(notice),
            }
            Ok(())
        });
        results
    }
}

fn deliver_in_order<T, E>(
    entries: &[Arc<Entry>],
    results: mpsc::Receiver<(usize, Result<T, Problem>)>,
    receive: &mut impl FnMut(Analysed<T>) -> Result<(), E>,
) -> Result<(), E> {
    let weight = |entry: &Arc<Entry>| u64::from(entry.info.instruction_count.unwrap_or(1));
    let total = entries.iter().map(weight).sum();
    let mut done = 0;
    let mut in_order = InOrder::default();
    receive(Analysed::Notice(Notice::Analysing { done, total }))?;
    for (position, result) in results {
        done += weight(&entries[position]);
        receive(Analysed::Notice(Notice::Analysing { done, total }))?;
        in_order.put(position, result);
        while let Some((position, result)) = in_order.take_next() {
            receive(match result {
                Ok(result) => Analysed::Kernel(position, result),
                Err(problem) => Analysed::Notice(Notice::Unread(problem)),
            })?;
        }
    }
    Ok(())
}
