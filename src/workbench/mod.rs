//! All that the front ends do that needs no terminal: loading and reloading, the builds seen, benchmarks, sweeps and trials.

mod analyse;
pub mod benchmark;
mod build_command;
mod build_sources;
pub mod builds;
mod compare;
mod inventory;
mod reload;
mod sweep;
#[cfg(test)]
mod tests;
mod trials;

pub use crate::load::{Found, Request, Stage};
pub use analyse::{Analysed, Notice};
pub use compare::{Input, Side, Sides, compare, pair};
pub use inventory::Inventory;
pub use sweep::SweptKernel;
pub use trials::{Basis, Reason, Siblings, TIME_LIMIT, Trial, TriedKernel};
#[cfg(test)]
pub use trials::{Build as TriedBuild, Reject};

use crate::load::{Cache, Compiler, Entry, Fetch, Memory, Overlay};
use crate::problem::Problem;
use crate::sass::Kernel;
use crate::toolchain::Cancel;
use crate::toolchain::nvdisasm::Nvdisasm;
use benchmark::{Benchmark, Run};
use build_command::BuildCommand;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// What a sweep or a run of trials is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The requested kernels of this input.
    Source(&'a Path),
    /// One kernel that was listed.
    Kernel(&'a Entry),
}

/// One request, and all that is kept across its reloads. Shared between threads. Its calls block.
pub struct Workbench {
    request: Request,
    memory: Memory,
    cache: Option<Cache>,
    nvdisasm: Nvdisasm,
    compiler: Compiler,
    build: Option<Arc<BuildCommand>>,
    benchmark: Option<Benchmark>,
    watches: OnceLock<reload::Watches>,
    overlay: Option<Overlay>,
}

impl Workbench {
    pub fn new(request: Request) -> Self {
        let build = request.build.clone().map(|command| Arc::new(BuildCommand::new(command, request.paths.clone())));
        let overlay = match &request.profile {
            Some(path) => Some(Overlay::new(path.clone())),
            None => request.demo.then(Overlay::of_demo),
        };
        Self {
            memory: Memory::default(),
            cache: if request.no_cache { None } else { Cache::of_user() },
            nvdisasm: Nvdisasm::from_environment(),
            compiler: Compiler::default(),
            build,
            benchmark: request.run.clone().map(|command| Benchmark::new(command, request.paths.clone())),
            watches: OnceLock::new(),
            overlay,
            request,
        }
    }

    /// Gets the code of `entries`, in parallel batches and earlier ones first. `done` receives each
    /// one's position in `entries`, on a worker thread, exactly once unless cancelled.
    pub fn fetch(
        &self,
        entries: &[Arc<Entry>],
        cancel: &Cancel,
        done: &(dyn Fn(usize, Result<Kernel, Problem>) + Sync),
    ) {
        self.fetch_without_profile(entries, cancel, &|position, mut kernel| {
            if let (Some(overlay), Ok(kernel)) = (&self.overlay, &mut kernel) {
                overlay.apply(&entries[position], kernel);
            }
            done(position, kernel);
        });
    }

    fn fetch_without_profile(
        &self,
        entries: &[Arc<Entry>],
        cancel: &Cancel,
        done: &(dyn Fn(usize, Result<Kernel, Problem>) + Sync),
    ) {
        let done = &|position, mut kernel: Result<Kernel, Problem>| {
            if let Ok(kernel) = &mut kernel {
                self.request.libraries.mark(&mut kernel.code.lines);
            }
            done(position, kernel);
        };
        Fetch { entries, cache: self.cache.as_ref(), disassembler: &self.nvdisasm, cancel, done }.run();
    }

    /// Runs the user's benchmark, if there is one, on the build that was loaded last.
    pub fn measure(&self, cancel: &Cancel) -> Option<Run> {
        self.benchmark.as_ref().map(|benchmark| benchmark.run(cancel))
    }

    /// What `fetch` worked around, such as a cache that cannot be written. It is returned only once.
    pub fn take_warning(&self) -> Option<Problem> {
        self.cache.as_ref()?.take_warning()
    }

    fn request_for<'a>(&self, subject: Subject<'a>) -> (Request, &'a Path) {
        match subject {
            Subject::Source(path) => (self.request.clone(), path),
            Subject::Kernel(entry) => {
                let kernel = regex::Regex::new(&format!("^{}$", regex::escape(&entry.info.name))).ok();
                (Request { kernel, arch: entry.info.arch, ..self.request.clone() }, &entry.path)
            }
        }
    }

    fn due_build(&self) -> Option<&BuildCommand> {
        self.build.as_deref().filter(|build| build.is_due())
    }
}
