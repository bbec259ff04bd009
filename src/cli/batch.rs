//! Loads and analyses many kernels for a command, in parallel but reported in order.

use super::output::{self, Progress};
use super::{Outcome, signals};
use crate::analysis::{Analysis, Launch};
use crate::listing::safe;
use crate::load::Entry;
use crate::problem::Problem;
use crate::sass::shorten;
use crate::toolchain::Cancel;
use crate::workbench::{Found, Request, Stage, Workbench};
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Arc, mpsc};

pub struct Batch {
    pub entries: Vec<Arc<Entry>>,
    workbench: Workbench,
    cancel: Cancel,
    /// One missing tool fails every kernel in the same words, which need saying once.
    errors: HashSet<String>,
}

impl Batch {
    /// Finds the kernels, and prints what went wrong on the way.
    pub fn index(request: Request) -> Self {
        let (workbench, cancel) = (Workbench::new(request), signals::job());
        let (mut entries, mut errors) = (Vec::new(), HashSet::new());
        let mut progress = Progress::new("Finding kernels");
        workbench.index(&cancel, &mut |found| match found {
            Found::Stage(stage) => {
                // The last bar leaves the screen before the next is drawn.
                progress = Progress::new("Finding kernels");
                match stage {
                    Stage::Building => progress = Progress::spinner("Building"),
                    Stage::Compiling => progress = Progress::spinner("Compiling"),
                    Stage::Reading => {}
                }
            }
            Found::Kernels(more) => entries.extend(more),
            Found::Error(problem) => fail(&mut errors, &progress, &problem),
            Found::Warning(problem) => progress.suspend(|| output::warning_about(&problem)),
            Found::Progress { done, total } => progress.set(done, total),
        });
        signals::yield_to_signal();
        Self { entries, workbench, cancel, errors }
    }

    /// Kernels that `workbench` has already found.
    pub fn of(workbench: Workbench, cancel: Cancel, entries: Vec<Arc<Entry>>) -> Self {
        Self { entries, workbench, cancel, errors: HashSet::new() }
    }

    /// Runs `work` on each kernel on any thread, and `emit` on the results in the order of `entries`.
    pub fn for_each<T: Send>(
        &mut self,
        work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
        mut emit: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { entries, workbench, cancel, errors } = self;
        let weight = |entry: &Entry| u64::from(entry.info.instruction_count.unwrap_or(1));
        let total = entries.iter().map(|entry| weight(entry)).sum();
        let (sender, results) = mpsc::sync_channel(4);
        std::thread::scope(|scope| {
            let (workbench, entries, cancel, work) = (&*workbench, &*entries, &*cancel, &work);
            scope.spawn(move || {
                workbench.fetch(entries, cancel, &|at, kernel| {
                    _ = sender.send((at, kernel.map(|kernel| work(&entries[at], Analysis::of(kernel)))));
                });
            });
            let (mut progress, mut done) = (Progress::new("Analysing"), 0);
            let (mut early, mut next) = (BTreeMap::new(), 0);
            for (at, result) in results {
                done += weight(&entries[at]);
                progress.set(done, total);
                early.insert(at, result);
                while let Some(result) = early.remove(&next) {
                    next += 1;
                    match result {
                        Ok(item) => progress.suspend(|| emit(item)).inspect_err(|_| cancel.cancel())?,
                        Err(problem) => fail(errors, &progress, &problem),
                    }
                }
            }
            signals::yield_to_signal();
            if let Some(warning) = workbench.take_warning() {
                progress.suspend(|| output::warning(&safe(&warning.to_string())));
            }
            Ok(())
        })
    }

    pub fn collect<T: Send>(&mut self, work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(work, |item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Occupancy is still worked out as asked, for a user who is about to change the bounds.
    pub fn warn_of_impossible(&self, launch: Launch) {
        let exceeded = self.entries.iter().find_map(|entry| {
            let (asked, most) = launch.block_size.zip(entry.info.block_size).filter(|(asked, most)| asked > most)?;
            let name = shorten(entry.demangled(), 60);
            Some(format!("{name} is built for at most {most} threads per block, so a launch with {asked} would fail"))
        });
        exceeded.iter().for_each(|warning| output::warning(&safe(warning)));
    }

    pub fn outcome(&self) -> Outcome {
        if self.errors.is_empty() { Outcome::Success } else { Outcome::Incomplete }
    }
}

fn fail(errors: &mut HashSet<String>, progress: &Progress, problem: &Problem) {
    let message = safe(&problem.to_string()).into_owned();
    if !errors.contains(&message) {
        progress.suspend(|| {
            output::log_of(problem);
            output::error(&message);
        });
        errors.insert(message);
    }
}
