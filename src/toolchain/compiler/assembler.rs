//! Compiles one source many times, each with a change. nvcc's front end runs only once.

use super::{Compilation, Compiled, Language, arguments, find, has_several_targets, operand};
use crate::problem::Problem;
use crate::sass::{demangle, without_hashes};
use crate::toolchain::process::Failure;
use regex::bytes::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Launch bounds outrank a cap unless they are overridden. They still give the block size. New in CUDA 12.4.
const OVERRIDE: &str = "override-directive-values";

/// What to do differently from the user's own compile.
#[derive(Default)]
pub struct Change {
    pub ptxas_arguments: Vec<String>,
    /// Options of ptxas that take a value, to leave out of the user's.
    pub replaces: &'static [&'static str],
    /// For every kernel, whatever its own directives say.
    pub register_cap: Option<u32>,
}

impl Change {
    pub fn register_cap(cap: u32) -> Self {
        let ptxas_arguments = vec![format!("-maxrregcount={cap}")];
        Self { ptxas_arguments, replaces: &["-maxrregcount", "--maxrregcount"], register_cap: Some(cap) }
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
                problem.remedy = "Choose one target with --arch.".to_owned();
            }
            problem
        })?;
        let options = arguments::ptxas_options(&plan).ok_or_else(|| {
            Problem::new(compilation.path, "with these arguments nvcc makes no SASS", "Choose a target with --arch.")
        })?;
        let ptx = compilation.file("source.ptx");
        let mut command = compilation.command(&["-ptx", "-MD", "-MF"]);
        command.arg(compilation.file("headers")).arg("-o").arg(&ptx);
        let log = compilation.run(command).map_err(|failure| compilation.problem(&compilation.compiler, &failure))?;
        // Only nvcc's own ptxas is sure to know its version of PTX.
        let nvcc_folder = plan.iter().find_map(|line| line.strip_prefix("#$ _HERE_="));
        let ptxas = match nvcc_folder.map(|folder| Path::new(folder).join("ptxas")) {
            Some(beside_nvcc) if beside_nvcc.is_file() => beside_nvcc,
            _ => find("ptxas", compilation.path)?,
        };
        Ok(Self { log, compilation, ptxas, options, ptx, runs: AtomicU64::new(0) })
    }

    /// Its kernels that have these symbols, but for the hashes of a file's path that nvcc puts in some.
    pub fn namesakes<'n>(&self, symbols: impl Iterator<Item = &'n str>) -> Vec<String> {
        static ENTRY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.entry\s+([\w$%]+)").expect("a valid pattern"));
        let stable = |symbol: &str| without_hashes(&demangle(symbol));
        let wanted = Vec::from_iter(symbols.map(stable));
        let ptx = fs::read(&self.ptx).unwrap_or_default();
        let all = ENTRY.captures_iter(&ptx).map(|found| String::from_utf8_lossy(&found[1]).into_owned());
        all.filter(|symbol| wanted.contains(&stable(symbol))).collect()
    }

    /// Builds the kernels in `only`, or all if it is empty.
    pub fn assemble(&self, change: &Change, only: &[&str]) -> Result<Compiled, Problem> {
        let run = self.runs.fetch_add(1, Ordering::Relaxed);
        let output = self.compilation.file(&format!("{run}.cubin"));
        let (_, options) = arguments::take(&self.options, change.replaces);
        let assemble = |ptx: &Path, more: Option<String>| {
            let mut command = Command::new(&self.ptxas);
            command.args(&options).args(&change.ptxas_arguments).args(more);
            command.args(only.iter().flat_map(|name| ["-e", name])).arg(ptx).arg("-o").arg(&output);
            self.compilation.run(command)
        };
        let mut result = assemble(&self.ptx, change.register_cap.map(|_| format!("--{OVERRIDE}")));
        if let (Some(cap), Err(Failure::Failed { stderr, .. })) = (change.register_cap, &result)
            && stderr.contains(OVERRIDE)
        {
            let capped = output.with_extension("ptx");
            let written = fs::read(&self.ptx).and_then(|ptx| fs::write(&capped, with_register_cap(&ptx, cap)));
            result = written.map_err(Failure::NoTemporaryFile).and_then(|()| assemble(&capped, None));
        }
        let mut log = result.map_err(|failure| self.compilation.problem(&self.ptxas, &failure))?;
        // ptxas remarks on each directive that the change overrides.
        log.retain(|line| !line.contains("Overriding"));
        Ok(Compiled { binary: self.compilation.read(&output)?, log })
    }
}

/// Writes the cap into the PTX, for a ptxas that cannot override what is there.
pub fn with_register_cap(ptx: &[u8], cap: u32) -> Vec<u8> {
    static LIMIT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.(?:maxnreg|minnctapersm|maxnctapersm)[ \t]+\w+").expect("a valid pattern"));
    static KERNEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.entry\s+[\w$%]+(?:\s*\([^)]*\))?").expect("a valid pattern"));
    let unlimited = LIMIT.replace_all(ptx, b"");
    KERNEL.replace_all(&unlimited, format!("$0 .maxnreg {cap}").as_bytes()).into_owned()
}
