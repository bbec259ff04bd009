//! The changes that helped the kernel in view, each as a build.

use super::Build;
use crate::analysis::Launch;
use crate::load::{Entry, Sources};
use crate::problem::Problem;
use crate::report::Tried;
use crate::toolchain::{Cancel, lock};
use crate::workbench::builds::Named;
use crate::workbench::{Notice, Subject, TIME_LIMIT, TriedKernel, Workbench};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(500);

pub struct Trials {
    pub launch: Launch,
    pub report: Tried,
    /// What the trials were measured against.
    pub base: Arc<Build>,
    /// One for each of the report's trials.
    pub builds: Vec<Arc<Build>>,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// In compiles. The total grows as more become worth trying.
    pub done: u64,
    pub total: u64,
    pub elapsed: Duration,
}

impl Trials {
    /// Blocks while it compiles, and calls `progress` at every tick.
    pub fn compile(
        entry: &Entry,
        launch: Launch,
        workbench: &Workbench,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<TriedKernel, Problem> {
        let started = Instant::now();
        let latest = &Mutex::new(Progress::default());
        let first_unread = OnceLock::new();
        let notify = |notice| match notice {
            Notice::Compiling { done, total } => *lock(latest) = Progress { done, total, ..Progress::default() },
            Notice::Unread(problem) => _ = first_unread.set(problem),
            Notice::Analysing { .. } | Notice::Warning(_) => {}
        };
        let tried = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let counts = *lock(latest);
                    progress(Progress { elapsed: started.elapsed(), ..counts });
                }
            });
            workbench.try_fixes(Subject::Kernel(entry), launch, TIME_LIMIT, cancel, &notify)
        });
        let lost = || Problem::new(&entry.path, "the trials lost this kernel", "Run `sasscope try` on it to see why.");
        let kernel = tried?.and_then(|kernels| kernels.into_iter().next());
        kernel.ok_or_else(|| first_unread.into_inner().unwrap_or_else(lost))
    }

    /// `shown` is a build of the same kernel.
    pub fn of(kernel: TriedKernel, shown: &Arc<Build>, launch: Launch, sources: &Sources) -> Self {
        let report = Tried::of(&kernel, launch);
        let build = |name: String, entry: Arc<Entry>, analysis| {
            let named = Named::of(analysis, &entry, sources);
            Arc::new(shown.alternative(name, entry, named))
        };
        let base = match shown.entry.has_code_of(&kernel.base.entry) {
            Some(false) => build("base".to_owned(), kernel.base.entry, kernel.base.analysis),
            Some(true) | None => shown.clone(),
        };
        let numbered = (1..).zip(kernel.trials);
        let builds = numbered.map(|(number, it)| build(format!("trial {number}"), it.build.entry, it.build.analysis));
        Self { launch, report, base, builds: builds.collect() }
    }
}
