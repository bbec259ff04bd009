//! Compiles one source many times, each with a change. nvcc's front end runs only once.

use super::outline::Outline;
use super::{Compilation, Compiled, Language, arguments, find, has_several_targets, operand, targets};
use crate::problem::Problem;
use crate::sass::{Arch, demangle, without_hashes};
use crate::toolchain::process::Failure;
use regex::bytes::Regex;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};

/// Launch bounds outrank a cap unless they are overridden. They still give the block size. New in CUDA 12.4.
const OVERRIDE: &str = "override-directive-values";
/// With these, device functions stand by themselves in the cubin.
const SEPARATE_FUNCTIONS: [&str; 6] =
    ["-c", "--compile-only", "-g", "--device-debug", "-ewp", "--extensible-whole-program"];
/// A command line has room for no more.
const MAX_NAME_BYTES: usize = 1 << 20;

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

/// What a compilation has done of its two steps, so that none is done twice.
#[derive(Default)]
pub(super) struct Steps {
    plan: OnceLock<Result<Plan, Problem>>,
    /// What it printed.
    front_end: OnceLock<Result<Vec<String>, Problem>>,
    outline: OnceLock<Outline>,
    runs: AtomicU64,
}

/// How nvcc would run ptxas.
#[derive(Clone)]
struct Plan {
    ptxas: PathBuf,
    options: Vec<String>,
}

impl Compilation<'_> {
    /// Whether an [`Assembler`] can do the work of [`Self::compile`]. It takes one target.
    pub fn has_steps(&self) -> bool {
        self.language == Language::Ptx || self.plan().is_ok()
    }

    fn plan(&self) -> Result<Plan, Problem> {
        let ask_nvcc = || {
            let lines = self.run(self.command(&["--dryrun", "-cubin"])).map_err(|failure| {
                let mut problem = self.problem(&self.compiler, &failure);
                if has_several_targets(&failure) {
                    problem.remedy = "Choose one target with --arch.".to_owned();
                }
                problem
            })?;
            let options = arguments::ptxas_options(&lines).ok_or_else(|| {
                Problem::new(self.path, "with these arguments nvcc makes no SASS", "Choose a target with --arch.")
            })?;
            // Only nvcc's own ptxas is sure to know its version of PTX.
            let nvcc_folder = lines.iter().find_map(|line| line.strip_prefix("#$ _HERE_="));
            let ptxas = match nvcc_folder.map(|folder| Path::new(folder).join("ptxas")) {
                Some(beside_nvcc) if beside_nvcc.is_file() => beside_nvcc,
                _ => find("ptxas", self.path)?,
            };
            Ok(Plan { ptxas, options })
        };
        self.steps.plan.get_or_init(ask_nvcc).clone()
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
}

impl<'a> Assembler<'a> {
    pub fn prepare(compilation: &'a Compilation<'a>) -> Result<Self, Problem> {
        match compilation.language {
            Language::Ptx => Ok(Self::of_ptx(compilation)),
            Language::Cuda => Self::of_cuda(compilation),
        }
    }

    fn of_ptx(compilation: &'a Compilation<'a>) -> Self {
        let options =
            compilation.line_info().map(str::to_owned).into_iter().chain(compilation.arguments.clone()).collect();
        let ptxas = compilation.compiler.clone();
        Self { log: Vec::new(), compilation, ptxas, options, ptx: operand(compilation.path) }
    }

    fn of_cuda(compilation: &'a Compilation<'a>) -> Result<Self, Problem> {
        let Plan { ptxas, options } = compilation.plan()?;
        let ptx = compilation.file("source.ptx");
        let front_end = || {
            let mut command = compilation.command(&["-ptx", "-MD", "-MF"]);
            command.arg(compilation.file("headers")).arg("-o").arg(&ptx);
            compilation.run(command).map_err(|failure| compilation.problem(&compilation.compiler, &failure))
        };
        let log = compilation.steps.front_end.get_or_init(front_end).clone()?;
        Ok(Self { log, compilation, ptxas, options, ptx })
    }

    pub fn outline(&self) -> &Outline {
        self.compilation.steps.outline.get_or_init(|| Outline::of(&fs::read(&self.ptx).unwrap_or_default()))
    }

    pub fn arch(&self) -> Option<Arch> {
        targets::built(&self.options).pop()
    }

    /// Whether device functions are listed beside the kernels.
    pub fn keeps_functions(&self) -> bool {
        self.options.iter().any(|option| SEPARATE_FUNCTIONS.contains(&option.as_str()))
    }

    fn can_build_alone(&self, symbols: &[&str]) -> bool {
        let user_chose = !arguments::take(&self.options, &["-e", "--entry"]).0.is_empty();
        let fits = symbols.iter().map(|symbol| symbol.len()).sum::<usize>() <= MAX_NAME_BYTES;
        fits && !symbols.is_empty() && !user_chose && !self.keeps_functions() && !self.outline().has_function_pointers
    }

    /// Its kernels that have these symbols, but for the hashes of a file's path that nvcc puts in some.
    pub fn namesakes<'n>(&self, symbols: impl Iterator<Item = &'n str>) -> Vec<String> {
        let stable = |symbol: &str| without_hashes(&demangle(symbol));
        let wanted = Vec::from_iter(symbols.map(stable));
        let all = self.outline().kernels().map(|kernel| kernel.symbol.clone());
        all.filter(|symbol| wanted.contains(&stable(symbol))).collect()
    }

    /// Builds the kernels in `only`. It builds all if that is empty, or if they would come out otherwise alone.
    pub fn assemble(&self, change: &Change, only: &[&str]) -> Result<Compiled, Problem> {
        let only = if self.can_build_alone(only) { only } else { &[] };
        let run = self.compilation.steps.runs.fetch_add(1, Ordering::Relaxed);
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
