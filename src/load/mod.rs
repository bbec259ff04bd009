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
pub mod inventory;
mod nvdisasm;
mod profile;
mod reload;
mod scan;
mod sources;
#[cfg(test)]
mod tests;
mod text;
mod triton;
mod watch;

use crate::problem::Problem;
use crate::toolchain::{Cancel, lock, process, toolkit};
pub use compile::{Sweep, SweptKernel};
pub use entry::{Entry, KernelKey};
pub use sources::{SourceFile, Sources};
pub use text::{line_at, read_text, read_text_up_to};

use crate::analysis::Launch;
use crate::sass::{Arch, Kernel};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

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
    /// Nsight Compute's measurements of these kernels.
    pub profile: Option<PathBuf>,
    /// Whatever might hide a kernel, or part of one, is an error.
    pub is_strict: bool,
}

impl Request {
    /// Part of an input could not be read, and the rest is of use without it.
    fn shortfall(&self, problem: Problem) -> Found {
        if self.is_strict { Found::Error(problem) } else { Found::Warning(problem) }
    }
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
    watches: OnceLock<reload::Watches>,
    overlay: Option<profile::Overlay>,
}

impl Loader {
    pub fn new(request: Request) -> Self {
        let cache = (!request.no_cache).then(cache::Cache::of_user).flatten();
        let build = request.build.clone().map(|command| Arc::new(build::Build::new(command, request.paths.clone())));
        let (nvdisasm, compiler) = (nvdisasm::Nvdisasm::from_environment(), compile::Compiler::default());
        let overlay =
            request.profile.clone().map(profile::Overlay::new).or_else(|| request.demo.then(profile::Overlay::of_demo));
        Self {
            overlay,
            request,
            memory: file::Memory::default(),
            cache,
            nvdisasm,
            compiler,
            build,
            watches: OnceLock::new(),
        }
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
        let done = &|at: usize, mut kernel: Result<Kernel, Problem>| {
            if let (Some(overlay), Ok(kernel)) = (&self.overlay, &mut kernel) {
                overlay.apply(&entries[at], kernel);
            }
            done(at, kernel);
        };
        fetch::Fetch { entries, cache: self.cache.as_ref(), nvdisasm: &self.nvdisasm, cancel, done }.run();
    }

    /// In any order, and without the profile.
    fn fetch_all(&self, entries: &[Arc<Entry>], cancel: &Cancel) -> Result<Vec<Kernel>, Problem> {
        let kernels = Mutex::new(Vec::new());
        let done = &|_, kernel| lock(&kernels).push(kernel);
        fetch::Fetch { entries, cache: self.cache.as_ref(), nvdisasm: &self.nvdisasm, cancel, done }.run();
        std::mem::take(&mut *lock(&kernels)).into_iter().collect()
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
