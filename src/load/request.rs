//! What a load is asked for, and what it reports.

use super::Entry;
use crate::problem::Problem;
use crate::sass::Arch;
use crate::source::Libraries;
use crate::toolchain::compiler::Language;
use std::path::{Path, PathBuf};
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
    /// Where else to look for source files.
    pub source_roots: Vec<PathBuf>,
    pub libraries: Libraries,
    /// For nvcc or ptxas, which compile the `.cu` and `.ptx` files among `paths`.
    pub compiler_arguments: Vec<String>,
    /// A `compile_commands.json`, or its folder.
    pub compile_commands: Option<PathBuf>,
    /// A shell command that makes `paths`.
    pub build: Option<String>,
    /// A shell command that measures a build.
    pub run: Option<String>,
    /// Nsight Compute's measurements of these kernels.
    pub profile: Option<PathBuf>,
    /// Whatever might hide a kernel, or part of one, is an error.
    pub is_strict: bool,
}

impl Request {
    /// `None` unless naming this path has it compiled.
    pub fn language_of(&self, path: &Path) -> Option<Language> {
        if self.compile_commands.is_some() { Language::in_project(path) } else { Language::of(path) }
    }

    /// Part of an input could not be read, and the rest is of use without it.
    pub(super) fn shortfall(&self, problem: Problem) -> Found {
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

#[derive(Clone, Debug)]
pub enum Found {
    Stage(Stage),
    Kernels(Vec<Arc<Entry>>),
    /// Not listed, as an earlier file of their directory holds the same kernels.
    Copies(Vec<Arc<Entry>>),
    /// Something was not read, so kernels may be missing.
    Error(Problem),
    Warning(Problem),
    /// In bytes of input.
    Progress {
        done: u64,
        total: u64,
    },
}
