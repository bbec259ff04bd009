//! Files, NVIDIA's programs, the cache and watching: the first module that does I/O.

mod behind;
mod build;
mod cache;
mod compile;
mod demo;
mod entry;
mod fetch;
mod file;
mod images;
mod index;
mod nvdisasm;
mod problem;
mod process;
mod scan;
mod sources;
#[cfg(test)]
mod tests;
mod text;
mod toolkit;
mod triton;
mod watch;

pub use compile::{Sweep, SweptKernel};
pub use entry::Entry;
pub use problem::Problem;
pub use process::Cancel;
pub use sources::{SourceFile, Sources};
pub use text::read_text;

use crate::analysis::Launch;
use crate::sass::{Arch, Kernel};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;
use watch::Watch;

/// What the user asked to open.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files and directories; `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// Open the embedded samples.
    pub demo: bool,
    /// Matched against the mangled and the demangled name.
    pub kernel: Option<regex::Regex>,
    pub arch: Option<Arch>,
    pub no_cache: bool,
    /// Where else to look for source files.
    pub source_roots: Vec<PathBuf>,
    /// For nvcc or ptxas, which compile the `.cu` and `.ptx` files among `paths`.
    pub compiler_arguments: Vec<String>,
    /// A shell command that makes `paths`.
    pub build: Option<String>,
}

/// What a load is busy with. It starts out reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Building,
    Compiling,
    Reading,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Building => "Building",
            Self::Compiling => "Compiling",
            Self::Reading => "Reading",
        })
    }
}

/// Whether naming this path has it compiled.
pub fn is_source(path: &Path) -> bool {
    compile::Language::of(path).is_some()
}

#[derive(Clone, Debug)]
pub enum Found {
    Stage(Stage),
    Kernels(Vec<Arc<Entry>>),
    /// Something was not read, so kernels may be missing.
    Error(Problem),
    Warning(Problem),
    /// In bytes of input.
    Progress {
        done: u64,
        total: u64,
    },
}

/// Shared between threads, and kept across reloads. Its calls block.
pub struct Loader {
    request: Request,
    memory: file::Memory,
    cache: Option<cache::Cache>,
    nvdisasm: nvdisasm::Nvdisasm,
    compiler: compile::Compiler,
    build: Option<Arc<build::Build>>,
    watches: OnceLock<Watches>,
}

struct Watches {
    _inputs: Watch,
    headers: Watch,
    /// Those behind the build's kernels.
    sources: Watch,
}

impl Loader {
    pub fn new(request: Request) -> Self {
        let cache = (!request.no_cache).then(cache::Cache::of_user).flatten();
        let build = request.build.clone().map(|command| Arc::new(build::Build::new(command, request.paths.clone())));
        let (nvdisasm, compiler) = (nvdisasm::Nvdisasm::from_environment(), compile::Compiler::default());
        Self { request, memory: file::Memory::default(), cache, nvdisasm, compiler, build, watches: OnceLock::new() }
    }

    /// From now on, calls `changed` when another load is due: an input, a header that it includes or a
    /// source of the build has changed. `polls` and errors are as for [`Watch::start`].
    pub fn watch(
        &self,
        polls: bool,
        changed: impl Fn(Result<(), Problem>) + Clone + Send + 'static,
    ) -> Result<(), Problem> {
        let provided = |counts: fn(&build::Build) -> bool| {
            let (build, changed) = (self.build.clone(), changed.clone());
            move |change: Result<(), Problem>| {
                if change.is_err() || build.as_deref().is_none_or(counts) {
                    changed(change);
                }
            }
        };
        _ = self.watches.set(Watches {
            _inputs: Watch::start(&self.request.paths, polls, provided(build::Build::has_foreign_outputs))?,
            sources: Watch::of(Vec::new(), polls, provided(build::Build::notice_edits)),
            headers: Watch::of(Vec::new(), polls, changed),
        });
        Ok(())
    }

    /// Builds and compiles what is due, then lists the requested kernels in a stable order, in batches,
    /// without disassembling. Finding none ends with an error that says why. Call it again to reload.
    pub fn index(&self, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
        let started = SystemTime::now();
        let watched_build = self.build.as_ref().zip(self.watches.get());
        let follow = |sources: std::collections::BTreeSet<PathBuf>| {
            if let Some((build, watches)) = watched_build {
                build.set_sources(sources.clone());
                watches.sources.follow(sources, started);
            }
        };
        // Until there are kernels to ask, the edit that matters could be to any source.
        let follow_any = || {
            if let Some((build, _)) = watched_build {
                follow(&build.sources() | &behind::nearby(&self.request));
            }
        };
        if let Some(build) = self.build.as_ref().filter(|build| build.is_due()) {
            found(Found::Stage(Stage::Building));
            if build.sources().is_empty() {
                follow_any();
            }
            match build.run(cancel) {
                _ if cancel.is_cancelled() => return,
                Ok(warning) => warning.into_iter().for_each(|warning| found(Found::Warning(warning))),
                Err(problem) => {
                    follow_any();
                    return found(Found::Error(problem));
                }
            }
            found(Found::Stage(Stage::Reading));
        }
        let mut entries = Vec::new();
        index::run(&self.request, &self.memory, &self.compiler, cancel, &mut |news| {
            if let (Found::Kernels(more), Some(_)) = (&news, watched_build) {
                entries.extend(more.iter().cloned());
            }
            found(news);
        });
        let Some(watches) = self.watches.get().filter(|_| !cancel.is_cancelled()) else { return };
        watches.headers.follow(self.compiler.headers(), started);
        if entries.is_empty() {
            return follow_any();
        }
        let (sources, warning) = behind::sources(&self.request, &entries);
        follow(sources);
        warning.into_iter().for_each(|warning| found(Found::Warning(warning)));
    }

    /// Compiles the source at `path` at each register cap that matters: the requested kernels, or `only`
    /// one that was listed from it. `fetch` serves each step. `progress` gets compiles done and their total.
    pub fn sweep(
        &self,
        path: &Path,
        only: Option<&Entry>,
        launch: Launch,
        cancel: &Cancel,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Sweep, Problem> {
        let mut request = self.request.clone();
        if let Some(entry) = only {
            request.kernel = regex::Regex::new(&format!("^{}$", regex::escape(&entry.info.name))).ok();
            request.arch = entry.info.arch;
        }
        let build = self.build.as_ref().filter(|build| build.is_due());
        let warning = build.map(|build| build.run(cancel)).transpose()?.flatten();
        let mut sweep = Sweep::of(&request, path, launch, cancel, progress)?;
        sweep.warnings.extend(warning);
        Ok(sweep)
    }

    /// Gets the code of `entries`, in parallel batches and earlier ones first. `done` receives each
    /// one's position in `entries`, on a worker thread, exactly once unless cancelled.
    pub fn fetch(
        &self,
        entries: &[Arc<Entry>],
        cancel: &Cancel,
        done: &(dyn Fn(usize, Result<Kernel, Problem>) + Sync),
    ) {
        fetch::Fetch { entries, cache: self.cache.as_ref(), nvdisasm: &self.nvdisasm, cancel, done }.run();
    }

    /// What `fetch` worked around, such as a cache that cannot be written. It is returned only once.
    pub fn take_warning(&self) -> Option<Problem> {
        self.cache.as_ref()?.take_warning()
    }
}

/// Each worker may hold a whole cubin and an nvdisasm, so many cores are not all used.
fn worker_count() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8))
}

/// A panic elsewhere is reported there, and leaves nothing here half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
