//! Compiles one source many times, each with a change. nvcc's front end runs only once.

use super::{Compilation, Compiled, Language, arguments, find, has_several_targets, operand};
use crate::problem::Problem;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

/// What to do differently from the user's own compile.
pub struct Change {
    pub ptxas_arguments: Vec<String>,
    /// Options of ptxas that take a value, to leave out of the user's.
    pub replaces: &'static [&'static str],
}

impl Change {
    pub fn register_cap(cap: u32) -> Self {
        // Launch bounds outrank the cap unless they are overridden. They still give the block size.
        let ptxas_arguments = vec![format!("-maxrregcount={cap}"), "--override-directive-values".to_owned()];
        Self { ptxas_arguments, replaces: &["-maxrregcount", "--maxrregcount"] }
    }
}

/// ptxas, ready to run on one PTX file.
pub struct Assembler<'a> {
    /// What nvcc printed as it made the PTX.
    pub log: Vec<String>,
    compilation: &'a Compilation<'a>,
    ptxas: PathBuf,
    options: Vec<String>,
    ptx: PathBuf,
    runs: AtomicU64,
}

impl<'a> Assembler<'a> {
    pub fn prepare(compilation: &'a Compilation<'a>) -> Result<Self, Problem> {
        match compilation.language {
            Language::Ptx => Ok(Self::of_ptx(compilation)),
            Language::Cuda => Self::of_cuda(compilation),
        }
    }

    fn of_ptx(compilation: &'a Compilation<'a>) -> Self {
        let options = std::iter::once("-lineinfo".to_owned()).chain(compilation.arguments.clone()).collect();
        let ptxas = compilation.compiler.clone();
        Self { log: Vec::new(), compilation, ptxas, options, ptx: operand(compilation.path), runs: AtomicU64::new(0) }
    }

    fn of_cuda(compilation: &'a Compilation<'a>) -> Result<Self, Problem> {
        let plan = compilation.run(compilation.command(&["--dryrun", "-cubin"])).map_err(|failure| {
            let mut problem = compilation.problem(&compilation.compiler, &failure);
            if has_several_targets(&failure) {
                problem.remedy = "A sweep is for one target: choose it with --arch.".to_owned();
            }
            problem
        })?;
        let options = arguments::ptxas_options(&plan).ok_or_else(|| {
            Problem::new(compilation.path, "with these arguments nvcc makes no SASS", "Choose a target with --arch.")
        })?;
        let ptx = compilation.file("source.ptx");
        let mut command = compilation.command(&["-ptx", "-o"]);
        command.arg(&ptx);
        let log = compilation.run(command).map_err(|failure| compilation.problem(&compilation.compiler, &failure))?;
        // Only nvcc's own ptxas is sure to know its version of PTX.
        let nvcc_folder = plan.iter().find_map(|line| line.strip_prefix("#$ _HERE_="));
        let ptxas = match nvcc_folder.map(|folder| Path::new(folder).join("ptxas")) {
            Some(beside_nvcc) if beside_nvcc.is_file() => beside_nvcc,
            _ => find("ptxas", compilation.path)?,
        };
        Ok(Self { log, compilation, ptxas, options, ptx, runs: AtomicU64::new(0) })
    }

    /// Builds the kernels in `only`, or all if it is empty.
    pub fn assemble(&self, change: &Change, only: &[&str]) -> Result<Compiled, Problem> {
        let run = self.runs.fetch_add(1, Ordering::Relaxed);
        let output = self.compilation.file(&format!("{run}.cubin"));
        let (_, options) = arguments::take(&self.options, change.replaces);
        let mut command = Command::new(&self.ptxas);
        command.args(options).args(&change.ptxas_arguments);
        command.args(only.iter().flat_map(|name| ["-e", name])).arg(&self.ptx).arg("-o").arg(&output);
        let mut log =
            self.compilation.run(command).map_err(|failure| self.compilation.problem(&self.ptxas, &failure))?;
        // ptxas remarks on each directive that the change overrides.
        log.retain(|line| !line.contains("Overriding"));
        Ok(Compiled { binary: self.compilation.read(&output)?, log })
    }
}
