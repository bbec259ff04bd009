//! Files, NVIDIA's programs, the cache and watching: the first module that does I/O.

mod cache;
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

pub use entry::Entry;
pub use problem::Problem;
pub use process::Cancel;
pub use sources::{SourceFile, Sources};
pub use text::read_text;
pub use watch::Watch;

use crate::sass::{Arch, Kernel};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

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
}

#[derive(Clone, Debug)]
pub enum Found {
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
}

impl Loader {
    pub fn new(request: Request) -> Self {
        let cache = (!request.no_cache).then(cache::Cache::of_user).flatten();
        Self { request, memory: file::Memory::default(), cache, nvdisasm: nvdisasm::Nvdisasm::from_environment() }
    }

    /// Lists the requested kernels in a stable order, in batches, without disassembling. Finding
    /// none ends with an error that says why. Call it again to reload.
    pub fn index(&self, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
        index::run(&self.request, &self.memory, cancel, found);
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
