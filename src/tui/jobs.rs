//! Work that is too slow for the thread that reads keys.

use super::builds::{Progress, Sweep, Trials};
use super::ranking::rank;
use super::study::{Files, Study, read_files};
use super::wording::Wording;
use crate::analysis::{Analysis, Figures, Launch};
use crate::explain::Note;
use crate::listing::Listing;
use crate::load::{Entry, Sources};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use crate::workbench::benchmark::Run;
use crate::workbench::builds::{Build, Comparison, Entries, Named};
use crate::workbench::{Found, Workbench};
use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

/// How long quitting waits for cancelled jobs to end, once their children have. One that is reading a pipe may never end.
const GRACE: Duration = Duration::from_millis(500);

/// Tells a job's results from those of the job that it replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generation(pub u64);

pub enum Message {
    Input(crossterm::event::Event),
    Job(Generation, Report),
    /// A watched file changed, or watching failed.
    Changed(Result<(), Problem>),
    /// Something that the loader worked around.
    Warning(Problem),
    /// The editor has closed, or this is why it could not be used.
    Edited(Result<(), String>),
    /// Where a patch was written.
    Saved(std::io::Result<std::path::PathBuf>),
}

impl Message {
    /// Whether it is one of a stream, and need not be drawn the moment that it comes.
    pub const fn can_wait(&self) -> bool {
        matches!(self, Self::Job(_, Report::Found(_) | Report::Summary(..)))
    }
}

pub struct Job {
    pub generation: Generation,
    pub task: Task,
}

pub enum Task {
    Index {
        rebuilds: bool,
    },
    /// With the build in view, if the cursor is to be carried over from it.
    Open(Arc<Entry>, Option<Arc<Build>>),
    /// Show the first build in place of the second.
    Recall(Arc<Build>, Arc<Build>),
    /// Name the values of the build in view again.
    Rename(Arc<Entry>, Arc<Analysis>),
    /// Old, then new.
    Compare([Arc<Build>; 2]),
    /// Analyse another kernel, to compare with.
    OtherKernel(Arc<Entry>),
    Sweep {
        entry: Arc<Entry>,
        shown: Arc<Build>,
        launch: Launch,
    },
    Try {
        entry: Arc<Entry>,
        shown: Arc<Build>,
        launch: Launch,
    },
    /// Run the user's benchmark.
    Measure,
    /// Read the source files of these names.
    Sources(Arc<Entry>, Vec<Arc<str>>),
    Notes(Wording),
    Summarise(Vec<Arc<Entry>>),
    Match {
        query: String,
        entries: Entries,
    },
}

/// At most one job of each kind runs: starting another cancels it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Index,
    Open,
    Rename,
    Compare,
    OtherKernel,
    Sweep,
    Try,
    Measure,
    Sources,
    Notes,
    Summarise,
    Match,
}

/// A build that is ready to show.
pub struct Opened {
    pub listing: Listing,
    pub study: Study,
    /// From the build that it replaces.
    pub comparison: Option<Comparison>,
}

impl Opened {
    fn of(named: Named, replaced: Option<&Build>, cancel: &Cancel) -> Box<Self> {
        let (listing, study) = Study::with_listing(named.clone());
        let replaced = replaced.filter(|_| !named.analysis.rows.is_empty() && !cancel.is_cancelled());
        let comparison = replaced.map(|old| Comparison::of([old.named(), named]));
        Box::new(Self { listing, study, comparison })
    }

    pub fn named(&self) -> Named {
        Named { analysis: self.listing.analysis.clone(), insight: self.study.insight.clone() }
    }
}

pub enum Report {
    Found(Found),
    /// Seconds since the load began.
    Waited(u64),
    Indexed,
    Opened(Result<Box<Opened>, Problem>),
    Renamed(Box<Opened>),
    Compared(Box<Comparison>),
    OtherKernel(Result<Named, Problem>),
    /// Compiles done, and their total.
    Sweeping(u64, u64),
    Swept(Result<Sweep, Problem>),
    Trying(Progress),
    Tried(Result<Arc<Trials>, Problem>),
    Measured(Run),
    Sources(Files),
    Notes(Vec<Note>),
    /// For the kernel with this fingerprint.
    Summary(u128, Result<Box<Figures>, Problem>),
    Summarised,
    /// Positions in the entries, best match first.
    Matched(Vec<usize>),
}

impl Job {
    pub const fn kind(&self) -> Kind {
        match self.task {
            Task::Index { .. } => Kind::Index,
            Task::Open(..) | Task::Recall(..) => Kind::Open,
            Task::Rename(..) => Kind::Rename,
            Task::Compare(_) => Kind::Compare,
            Task::OtherKernel(_) => Kind::OtherKernel,
            Task::Sweep { .. } => Kind::Sweep,
            Task::Try { .. } => Kind::Try,
            Task::Measure => Kind::Measure,
            Task::Sources(..) => Kind::Sources,
            Task::Notes(_) => Kind::Notes,
            Task::Summarise(_) => Kind::Summarise,
            Task::Match { .. } => Kind::Match,
        }
    }

    /// Blocks until done. Once cancelled it reports nothing, so a killed tool is not taken for a failure.
    pub fn perform(self, workbench: &Workbench, sources: &Sources, cancel: &Cancel, post: &(dyn Fn(Message) + Sync)) {
        let report = |report| {
            if !cancel.is_cancelled() {
                post(Message::Job(self.generation, report));
            }
        };
        let name = |kernel, entry: &Entry| Named::of(Analysis::of(kernel), entry, sources);
        match self.task {
            Task::Index { rebuilds } => {
                if rebuilds {
                    workbench.make_build_due();
                }
                let index = || workbench.index(cancel, &mut |found| report(Report::Found(found)));
                with_clock(index, |seconds| report(Report::Waited(seconds)));
                report(Report::Indexed);
            }
            Task::Open(entry, replaced) => workbench.fetch(std::slice::from_ref(&entry), cancel, &|_, kernel| {
                let open = |kernel| Opened::of(name(kernel, &entry), replaced.as_deref(), cancel);
                report(Report::Opened(kernel.map(open)));
            }),
            Task::Recall(build, replaced) => {
                report(Report::Opened(Ok(Opened::of(build.named(), Some(&replaced), cancel))))
            }
            Task::Rename(entry, analysis) => {
                report(Report::Renamed(Opened::of(Named::of(analysis, &entry, sources), None, cancel)))
            }
            Task::Compare(sides) => {
                report(Report::Compared(Box::new(Comparison::of(sides.map(|build| build.named())))))
            }
            Task::OtherKernel(entry) => workbench.fetch(std::slice::from_ref(&entry), cancel, &|_, kernel| {
                report(Report::OtherKernel(kernel.map(|kernel| name(kernel, &entry))));
            }),
            Task::Sweep { entry, shown, launch } => {
                let progress = |done, total| report(Report::Sweeping(done, total));
                report(Report::Swept(Sweep::run(&entry, &shown, launch, workbench, sources, cancel, &progress)));
            }
            Task::Try { entry, shown, launch } => {
                let tried = Trials::compile(&entry, launch, workbench, cancel, &|now| report(Report::Trying(now)));
                report(Report::Tried(tried.map(|kernel| Arc::new(Trials::of(kernel, &shown, launch, sources)))));
            }
            Task::Measure => {
                if let Some(run) = workbench.measure(cancel) {
                    report(Report::Measured(run));
                }
            }
            Task::Sources(entry, names) => report(Report::Sources(read_files(names, &entry, sources, cancel))),
            Task::Notes(wording) => report(Report::Notes(wording.notes())),
            Task::Summarise(entries) => {
                workbench.fetch(&entries, cancel, &|at, kernel| {
                    let figures = kernel.map(|kernel| Figures::untimed(&Analysis::of(kernel), Launch::default()));
                    report(Report::Summary(entries[at].fingerprint, figures.map(Box::new)));
                });
                report(Report::Summarised);
            }
            Task::Match { query, entries } => report(Report::Matched(rank(&query, &entries, cancel))),
        }
        if let Some(warning) = workbench.take_warning() {
            post(Message::Warning(warning));
        }
    }
}

/// Calls `tick` with the seconds so far, once a second while `work` runs.
fn with_clock(work: impl FnOnce(), tick: impl Fn(u64) + Send) {
    let (running, ended) = mpsc::channel::<()>();
    let started = std::time::Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_secs(1)) == Err(mpsc::RecvTimeoutError::Timeout) {
                tick(started.elapsed().as_secs());
            }
        });
        work();
        drop(running);
    });
}

pub struct Jobs {
    workbench: Arc<Workbench>,
    sources: Arc<Sources>,
    post: Arc<dyn Fn(Message) + Send + Sync>,
    running: HashMap<Kind, Cancel>,
    /// The threads that are ending the children of cancelled jobs.
    reapers: Vec<JoinHandle<()>>,
    /// Each thread holds a sender, so the channel closes when the last one ends.
    alive: (mpsc::Sender<()>, mpsc::Receiver<()>),
}

impl Jobs {
    pub fn new(workbench: Workbench, sources: Sources, post: impl Fn(Message) + Send + Sync + 'static) -> Self {
        Self {
            workbench: Arc::new(workbench),
            sources: Arc::new(sources),
            post: Arc::new(post),
            running: HashMap::new(),
            reapers: Vec::new(),
            alive: mpsc::channel(),
        }
    }

    pub fn start(&mut self, job: Job) {
        self.cancel(job.kind());
        let cancel = self.running.entry(job.kind()).or_default().clone();
        let workbench = self.workbench.clone();
        let post = self.post.clone();
        let alive = self.alive.0.clone();
        let sources = self.sources.clone();
        std::thread::spawn(move || {
            job.perform(&workbench, &sources, &cancel, &*post);
            drop((workbench, alive));
        });
    }

    /// Never waits: a compiler can take a moment to die, and keys are handled on this thread.
    pub fn cancel(&mut self, kind: Kind) {
        let Some(running) = self.running.remove(&kind) else { return };
        running.announce();
        self.reapers.retain(|reaper| !reaper.is_finished());
        self.reapers.push(std::thread::spawn(move || running.cancel()));
    }

    /// Every child is dead when this returns, also those of jobs that were cancelled earlier.
    pub fn stop(mut self) {
        for kind in Vec::from_iter(self.running.keys().copied()) {
            self.cancel(kind);
        }
        for reaper in self.reapers {
            _ = reaper.join();
        }
        drop(self.alive.0);
        _ = self.alive.1.recv_timeout(GRACE);
    }
}
