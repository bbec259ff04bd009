//! Loads and analyses many kernels for a command, in parallel but reported in order.

use super::output::{self, Progress};
use super::{Outcome, signals};
use crate::analysis::{Analysis, Launch};
use crate::listing::safe;
use crate::load::{Entry, no_such_kernel};
use crate::problem::Problem;
use crate::sass::shorten;
use crate::toolchain::Cancel;
use crate::workbench::{Analysed, Found, Inventory, Notice, Request, Stage, Workbench};
use regex::Regex;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub struct Batch {
    /// The kernels to work on.
    pub entries: Vec<Arc<Entry>>,
    copies: Vec<Arc<Entry>>,
    inputs: Vec<PathBuf>,
    pub workbench: Workbench,
    pub cancel: Cancel,
    pub messages: Messages,
}

impl Batch {
    /// Finds the kernels, and prints what went wrong on the way.
    pub fn index(request: Request) -> Self {
        let batch = Self::index_for_table(request);
        Entry::name_apart(&batch.entries);
        batch
    }

    /// A table shortens names to its own width.
    pub fn index_for_table(request: Request) -> Self {
        let inputs = request.paths.clone();
        let mut copies = Vec::new();
        let workbench = Workbench::new(request);
        let cancel = signals::job();
        let mut entries = Vec::new();
        let mut messages = Messages::default();
        messages.begin(Activity::Load(Stage::Reading));
        workbench.index(&cancel, &mut |found| match found {
            Found::Stage(stage) => _ = messages.begin(Activity::Load(stage)),
            Found::Kernels(more) => entries.extend(more),
            Found::Copies(more) => copies.extend(more),
            Found::Error(problem) => messages.error(&problem),
            Found::Warning(problem) => messages.show(Notice::Warning(problem)),
            Found::Progress { done, total } => messages.begin(Activity::Load(Stage::Reading)).set(done, total),
        });
        signals::yield_to_signal();
        messages.clear_bar();
        Self { entries, copies, inputs, workbench, cancel, messages }
    }

    pub fn inventory(&self) -> Inventory {
        Inventory { inputs: self.inputs.clone(), listed: self.entries.clone(), copies: self.copies.clone() }
    }

    /// For a command that applies `--kernel` itself, after pairing.
    pub fn report_no_match(&mut self, pattern: &Regex) {
        if let Some(example) = self.entries.first() {
            let input = self.inputs.first().map_or(Path::new("--demo"), PathBuf::as_path);
            self.messages.error(&no_such_kernel(input, pattern, &example.info.name));
        }
    }

    /// Runs `work` on each kernel on any thread, and `emit` on the results in the order of `entries`.
    pub fn for_each<T: Send>(
        &mut self,
        work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
        mut emit: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let emitted = self.workbench.analyse_each(&self.entries, &self.cancel, work, |analysed| match analysed {
            Analysed::Kernel(_, item) => self.messages.suspend(|| emit(item)),
            Analysed::Notice(notice) => {
                self.messages.show(notice);
                Ok(())
            }
        });
        self.messages.clear_bar();
        emitted?;
        self.messages.end_job(&self.workbench);
        Ok(())
    }

    pub fn collect<T: Send>(&mut self, work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync) -> io::Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(work, |item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Runs `work` on the kernels at these positions, and returns each position that could be read with its result.
    /// The command can do without the `optional` ones, so a failure to read only those is a warning.
    pub fn analyse_some<T: Send>(
        &mut self,
        required: &[usize],
        optional: &[usize],
        work: impl Fn(&Arc<Entry>, Analysis) -> T + Sync,
    ) -> Vec<(usize, T)> {
        // Kernels of one cubin are fetched together if they are neighbours.
        let mut positions = [required, optional].concat();
        positions.sort_unstable();
        let entries = Vec::from_iter(positions.iter().map(|&position| self.entries[position].clone()));
        let mut problems = Vec::new();
        let results = self.workbench.analyse_all(&entries, &self.cancel, work, |notice| match notice {
            Notice::Unread(problem) => problems.push(problem),
            other => self.messages.show(other),
        });
        self.messages.end_job(&self.workbench);
        let read = Vec::from_iter(positions.into_iter().zip(results).filter_map(|(at, result)| Some((at, result?))));
        let is_read = |position: &usize| read.binary_search_by_key(position, |&(at, _)| at).is_ok();
        let has_required = required.iter().all(is_read);
        let mut said = HashSet::new();
        for problem in problems.into_iter().filter(|problem| said.insert(problem.to_string())) {
            self.messages.show(if has_required { Notice::Warning(problem) } else { Notice::Unread(problem) });
        }
        read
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
        self.messages.outcome()
    }
}

/// What a job says on standard error: its progress, errors and warnings.
#[derive(Default)]
pub struct Messages {
    bar: Option<(Activity, Progress)>,
    start: Option<Instant>,
    /// One missing tool fails every kernel in the same words, which need saying once.
    errors: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Load(Stage),
    Sweeping,
    Analysing,
}

impl Messages {
    pub fn show(&mut self, notice: Notice) {
        match notice {
            Notice::Compiling { done, total } => self.begin(Activity::Sweeping).set(done, total),
            Notice::Analysing { done, total } => self.begin(Activity::Analysing).set(done, total),
            Notice::Unread(problem) => self.error(&problem),
            Notice::Warning(problem) => self.suspend(|| output::warning_about(&problem)),
        }
    }

    /// Says what the workbench worked around, and takes the bar away.
    pub fn end_job(&mut self, workbench: &Workbench) {
        signals::yield_to_signal();
        self.clear_bar();
        if let Some(warning) = workbench.take_warning() {
            output::warning_about(&warning);
        }
    }

    pub fn clear_bar(&mut self) {
        self.bar = None;
    }

    /// The bar for `activity`, in place of any other.
    fn begin(&mut self, activity: Activity) -> &mut Progress {
        // The last bar leaves the screen before the next is drawn.
        if self.bar.as_ref().is_some_and(|(shown, _)| *shown != activity) {
            self.clear_bar();
        }
        let start = *self.start.get_or_insert_with(Instant::now);
        let new_bar = || match activity {
            Activity::Load(Stage::Building) => Progress::spinner("Building"),
            Activity::Load(Stage::Compiling) => Progress::spinner("Compiling"),
            Activity::Load(Stage::Reading) => Progress::new("Finding kernels"),
            Activity::Sweeping => Progress::counter("Compiling", start),
            Activity::Analysing => Progress::new("Analysing"),
        };
        &mut self.bar.get_or_insert_with(|| (activity, new_bar())).1
    }

    fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some((_, progress)) => progress.suspend(print),
            None => print(),
        }
    }

    fn error(&mut self, problem: &Problem) {
        let message = safe(&problem.to_string()).into_owned();
        if self.errors.contains(&message) {
            return;
        }
        self.suspend(|| {
            output::log_of(problem);
            output::error(&message);
        });
        self.errors.insert(message);
    }

    pub fn outcome(&self) -> Outcome {
        if self.errors.is_empty() { Outcome::Success } else { Outcome::Incomplete }
    }
}
