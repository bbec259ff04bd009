//! Every command and flag. These names are promised to users.

use crate::analysis::Launch;
use crate::check::{Budget, deniable};
use crate::insight::diagnoses::Kind;
use crate::listing::{Filter, Theme};
use crate::sass::Arch;
use crate::source::Libraries;
use crate::workbench::{Request, TIME_LIMIT};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};
use glob::Pattern;
use regex::Regex;
use std::path::PathBuf;

pub const EXAMPLES: &str = "  \
  sasscope --demo                      Explore the built-in samples
  sasscope --watch build/              Explore a build, and reload when it changes
  cuobjdump -sass app | sasscope -     Explore a listing from a pipe
  sasscope -w k.cu -a sm_90 -- -O3     Compile a source, and again on each save
  sasscope report build/               One row per kernel
  sasscope dump --only spills k.cubin  Every spill, with its source line";
pub const EXIT_STATUS: &str = "0 success, 1 a budget was broken or diff --exit-code found a difference, 2 any error.";

/// Explore NVIDIA SASS: register pressure, spills and occupancy
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = format!("Examples:\n{EXAMPLES}\n\nExit status: {EXIT_STATUS}"))]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub explore: ExploreArgs,
}

impl Cli {
    /// The paths and what to take from them, for the commands that read kernels.
    pub fn selection(&mut self) -> Option<(Vec<PathBuf>, &mut Selection)> {
        let input = match &mut self.command {
            None => &mut self.explore.input,
            Some(Command::List(args)) => &mut args.input,
            Some(Command::Report(args)) => &mut args.input,
            Some(Command::Dump(args)) => &mut args.input,
            Some(Command::Explain(args)) => &mut args.input,
            Some(Command::Check(args)) => &mut args.input,
            Some(Command::Diff(args)) => return Some((vec![args.old.clone(), args.new.clone()], &mut args.selection)),
            Some(Command::Sweep(args)) => return Some((vec![args.file.clone()], &mut args.selection)),
            Some(Command::Try(args)) => return Some((vec![args.file.clone()], &mut args.selection)),
            Some(Command::Doctor(_) | Command::Completions { .. } | Command::Man) => return None,
        };
        Some((input.paths.clone(), &mut input.selection))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// List kernels with their resources and spills, without disassembling
    List(ListArgs),
    /// Print one row per kernel: registers, peak, spills, occupancy
    Report(ReportArgs),
    /// Print the annotated listing
    Dump(DumpArgs),
    /// Say what is live at the peak, why, and what it costs
    Explain(ExplainArgs),
    /// Say what changed between two builds
    Diff(DiffArgs),
    /// Fail if a kernel breaks a budget, or is worse than a saved report
    Check(CheckArgs),
    /// Compile a .cu or .ptx file at each register cap where occupancy changes
    Sweep(SweepArgs),
    /// Compile changes that might mend the findings, and list those that helped
    Try(TryArgs),
    /// Say which NVIDIA programs, configuration and cache were found
    Doctor(Appearance),
    /// Print a script that completes commands and options in a shell
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Print the manual page, for `man -l -`
    Man,
}

#[derive(Args)]
pub struct ExploreArgs {
    #[command(flatten)]
    pub input: Input,
    /// Reload when the files or directories change
    #[arg(long, short)]
    pub watch: bool,
    /// Run this shell command after each good build, and compare the figure that it prints, or else its wall time
    #[arg(long, value_name = "COMMAND", conflicts_with = "demo", value_parser = NonEmptyStringValueParser::new())]
    pub run: Option<String>,
    /// Watch by polling, for network and container mounts where file events do not arrive
    #[arg(long)]
    pub poll: bool,
    /// Use file events, whatever the configuration says
    #[arg(long, overrides_with = "poll")]
    pub no_poll: bool,
    /// Keys to use: default, vim, emacs, or a keymap file
    #[arg(long, value_name = "NAME|FILE", value_hint = ValueHint::FilePath)]
    pub keymap: Option<String>,
}

#[derive(Args)]
pub struct Input {
    /// Listings, cubins, objects, executables, libraries, directories, or .cu and .ptx to compile; - reads standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["demo", "profile"])]
    pub paths: Vec<PathBuf>,
    /// Use the built-in samples, which need no CUDA
    #[arg(long, conflicts_with = "paths")]
    pub demo: bool,
    /// Show Nsight Compute's measurements: an .ncu-rep, or its source page as CSV. With no PATH, it opens alone
    #[arg(long, value_name = "FILE", conflicts_with = "demo")]
    pub profile: Option<PathBuf>,
    #[command(flatten)]
    pub selection: Selection,
}

impl Input {
    pub fn request(&self) -> Request {
        if self.paths.is_empty() && !self.demo {
            return self.selection.request(Vec::from_iter(self.profile.clone()));
        }
        Request { demo: self.demo, profile: self.profile.clone(), ..self.selection.request(self.paths.clone()) }
    }
}

#[derive(Args)]
pub struct Selection {
    /// Only kernels whose mangled or demangled name matches, that have this id, or whose Triton cache folder starts so
    #[arg(long, short, value_name = "REGEX")]
    pub kernel: Option<Regex>,
    /// Only code for this architecture, such as sm_90; also the target to compile for
    #[arg(long, short, value_name = "SM")]
    pub arch: Option<Arch>,
    /// Threads per block, for occupancy [default: from launch bounds or Triton's metadata]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1024))]
    pub block_size: Option<u32>,
    /// Dynamic shared memory per block, for occupancy
    #[arg(long, value_name = "BYTES")]
    pub dynamic_shared: Option<u32>,
    /// Also look for source files under this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub source_root: Vec<PathBuf>,
    /// Treat source paths that match as other people's code, like CUDA's, CUTLASS's and Triton's
    #[arg(long, value_name = "GLOB")]
    pub library: Vec<Pattern>,
    /// Disassemble afresh, and store nothing
    #[arg(long)]
    pub no_cache: bool,
    /// Run this shell command first; the explorer runs it again when a source behind the kernels changes
    #[arg(long, value_name = "COMMAND")]
    pub build: Option<String>,
    /// Compile sources, and headers, with the flags in this folder's compile_commands.json
    #[arg(long, short = 'p', value_name = "DIR", value_hint = ValueHint::AnyPath)]
    pub compile_commands: Option<PathBuf>,
    #[command(flatten)]
    pub appearance: Appearance,
    /// Arguments for nvcc, or for ptxas with a .ptx file
    #[arg(last = true, value_name = "COMPILER_ARGUMENTS")]
    pub compiler_arguments: Vec<String>,
}

impl Selection {
    pub fn request(&self, paths: Vec<PathBuf>) -> Request {
        Request {
            paths,
            kernel: self.kernel.clone(),
            arch: self.arch,
            no_cache: self.no_cache,
            build: self.build.clone(),
            compiler_arguments: self.compiler_arguments.clone(),
            compile_commands: self.compile_commands.clone(),
            source_roots: self.source_root.clone(),
            libraries: Libraries { patterns: self.library.clone() },
            ..Request::default()
        }
    }

    /// Arguments after `--` that nothing receives are a mistake, often a path in the wrong place.
    pub fn check_arguments(&self, paths: &[PathBuf]) -> anyhow::Result<()> {
        let request = self.request(Vec::new());
        anyhow::ensure!(
            self.compiler_arguments.is_empty() || paths.iter().any(|path| request.language_of(path).is_some()),
            "the arguments after -- go to the compiler, but no input is a .cu or .ptx file. Name one, or leave them out"
        );
        Ok(())
    }

    pub fn launch(&self) -> Launch {
        Launch { block_size: self.block_size, dynamic_shared_bytes: self.dynamic_shared }
    }
}

#[derive(Args)]
pub struct Appearance {
    /// Colours for a dark or a light background; neutral, the default, suits both
    #[arg(long, value_enum)]
    pub theme: Option<Theme>,
    /// Draw with ASCII characters only
    #[arg(long)]
    pub ascii: bool,
    /// Draw with Unicode, whatever the configuration says
    #[arg(long, overrides_with = "ascii")]
    pub no_ascii: bool,
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub input: Input,
    /// Put the highest first, in place of the input's order
    #[arg(long, value_enum, value_name = "FIGURE")]
    pub sort: Option<SortBy>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SortBy {
    Registers,
    Peak,
    Spills,
}

#[derive(Args)]
pub struct ListArgs {
    #[command(flatten)]
    pub input: Input,
    /// Put the highest first, in place of the input's order. `spills` disassembles the kernels whose tags cannot tell
    #[arg(long, value_enum, value_name = "FIGURE")]
    pub sort: Option<Resource>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Resource {
    Registers,
    Stack,
    Instructions,
    Spills,
}

#[derive(Args)]
pub struct DumpArgs {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub filter: Filter,
    /// Draw one lane per register in place of the bar
    #[arg(long)]
    pub lanes: bool,
    /// Add a column of control codes: scoreboards awaited and set, stall count and yield
    #[arg(long)]
    pub control: bool,
    /// Add a column that names what each row writes, and stack the bars by the largest variables
    #[arg(long)]
    pub names: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub input: Input,
    /// Look at this address, such as 0x17e0, in place of the peak, and describe its instruction
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub at: Option<u32>,
    /// List every value, spill, loop and call, not just the first few
    #[arg(long)]
    pub all: bool,
    /// How to write the result. `lines` is path:line: text, for editors and CI
    #[arg(long, value_enum, default_value_t)]
    pub format: ExplainFormat,
}

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier build: any file or directory that sasscope opens
    pub old: PathBuf,
    /// The later build
    pub new: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    /// Print only the verdicts, regressions first
    #[arg(long)]
    pub summary: bool,
    /// Exit with 1 if any kernel's code or constants differ, or one came or went
    #[arg(long)]
    pub exit_code: bool,
    /// Show every change, not just the first few
    #[arg(long)]
    pub all: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: DocumentFormat,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub budget: Budget,
    /// Fail on findings of these kinds; with --baseline, only on new ones
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = deniable())]
    pub deny: Vec<Kind>,
    /// Budgets per kernel pattern, from a TOML file
    #[arg(long, value_name = "FILE")]
    pub budgets: Option<PathBuf>,
    /// Fail on more spills or less occupancy than in this saved `report --format json`
    #[arg(long, value_name = "REPORT.json")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
    /// How to write the result. `lines` is path:line: text, for editors and CI
    #[arg(long, value_enum, default_value_t)]
    pub format: CheckFormat,
}

#[derive(Args)]
pub struct SweepArgs {
    /// A .cu or .ptx file
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct TryArgs {
    /// A .cu or .ptx file, a binary that holds PTX, or a Triton cache. It is never written
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub selection: Selection,
    /// Stop compiling trials after this long, and list those that are done
    #[arg(long, value_name = "SECONDS", default_value_t = TIME_LIMIT.as_secs() as u32)]
    pub time_limit: u32,
    /// Show every trial's patch, not just the best one's
    #[arg(long)]
    pub all: bool,
    /// Print only this trial's patch, for `git apply`
    #[arg(long, value_name = "N", conflicts_with_all = ["all", "format"], value_parser = value_parser!(u16).range(1..))]
    pub patch: Option<u16>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// A bare number is refused: listings print addresses in hexadecimal and JSON in decimal.
fn address(text: &str) -> Result<u32, &'static str> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).ok_or("write it in hexadecimal, like 0x17e0")
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum DocumentFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ExplainFormat {
    #[default]
    Text,
    Json,
    Lines,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Lines,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Csv,
}
