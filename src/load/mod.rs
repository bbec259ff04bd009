//! Files, NVIDIA's programs, the cache and watching: the first module that does I/O.

use crate::sass::{Arch, Kernel, KernelInfo};
use std::path::PathBuf;
use std::sync::Arc;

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
}

/// A kernel that has been found, and perhaps not yet disassembled.
#[derive(Debug)]
pub struct Entry {
    pub info: KernelInfo,
    pub path: PathBuf,
    /// Tells kernels of one name and architecture apart: a Triton variant's settings, an archive member.
    pub variant: Option<String>,
    /// Equal only for kernels with equal code, resources and line info.
    pub fingerprint: u128,
    pub modified: Option<std::time::SystemTime>,
}

impl Entry {
    /// Worked out on first use.
    pub fn demangled(&self) -> &str {
        todo!()
    }
}

/// Something wrong with an input or a tool. Displays as one message: file, cause, remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}. {remedy}", path.display())]
pub struct Problem {
    pub path: PathBuf,
    pub cause: String,
    pub remedy: String,
}

pub enum Found {
    Kernels(Vec<Arc<Entry>>),
    /// Something was not read, so kernels may be missing.
    Error(Problem),
    Warning(Problem),
    Progress {
        done: u64,
        total: u64,
    },
}

/// Stops a job from another thread, and with it any child process.
#[derive(Clone, Debug, Default)]
pub struct Cancel;

impl Cancel {
    pub fn cancel(&self) {
        todo!()
    }
}

/// Shared between threads, and kept across reloads. Its calls block.
pub struct Loader;

impl Loader {
    pub fn new(_request: Request) -> Self {
        todo!()
    }

    /// Lists the requested kernels in a stable order, in batches, without disassembling. Finding
    /// none ends with an error that says why. Call it again to reload.
    pub fn index(&self, _cancel: &Cancel, _found: &mut dyn FnMut(Found)) {
        todo!()
    }

    /// Gets the code of `entries`, in parallel batches and earlier ones first. `done` receives each
    /// one's position in `entries`, on a worker thread.
    pub fn fetch(
        &self,
        _entries: &[Arc<Entry>],
        _cancel: &Cancel,
        _done: &(dyn Fn(usize, Result<Kernel, Problem>) + Sync),
    ) {
        todo!()
    }
}

/// Watches until dropped.
pub struct Watch;

impl Watch {
    /// Calls `changed` once a burst of writes under `paths` has settled, or with a later failure.
    pub fn start(_paths: &[PathBuf], _changed: impl Fn(Result<(), Problem>) + Send + 'static) -> Result<Self, Problem> {
        todo!()
    }
}
