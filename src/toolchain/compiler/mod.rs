//! Runs nvcc and ptxas on the `.cu` and `.ptx` files that the user names.

mod arguments;
mod assembler;
pub mod headers;
mod indirect;
mod mirror;
mod ptxas;
mod targets;
#[cfg(test)]
mod tests;

pub use assembler::{Assembler, Change};

use super::cancel::Scratch;
use super::process::{self, Failure};
use super::{Cancel, toolkit};
use crate::problem::Problem;
use crate::sass::Arch;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What nvcc says when it is asked for one cubin and several targets.
const SEVERAL_TARGETS: &str = "multiple GPU";
/// nvcc reads these as arguments before and after its own.
const FLAG_VARIABLES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];
/// What nvcc says when `-arch=native` finds nothing.
const NO_GPU: &str = "Cannot find valid GPU";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Ptx,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "cu" => Some(Self::Cuda),
            "ptx" => Some(Self::Ptx),
            _ => None,
        }
    }

    pub fn compiler(self) -> &'static str {
        match self {
            Self::Cuda => "nvcc",
            Self::Ptx => "ptxas",
        }
    }
}

/// How a source is to be compiled.
pub struct Settings<'a> {
    pub language: Language,
    /// The start of the source, where PTX names its target.
    pub head: &'a str,
    pub arguments: &'a [String],
    /// Replaces any target in `arguments`.
    pub arch: Option<Arch>,
}

/// What a compiler made.
pub struct Compiled {
    /// A cubin or a fatbin.
    pub binary: Vec<u8>,
    /// What it printed.
    pub log: Vec<String>,
}

/// One source on its way through the compilers.
pub struct Compilation<'a> {
    path: &'a Path,
    /// Compiled in its place.
    copy: Option<PathBuf>,
    language: Language,
    compiler: PathBuf,
    /// The user's arguments, with the target settled.
    arguments: Vec<String>,
    /// The variables whose flags are among `arguments`.
    absorbed: Vec<&'static str>,
    scratch: Scratch<'a>,
    cancel: &'a Cancel,
}

impl<'a> Compilation<'a> {
    pub fn new(path: &'a Path, settings: &Settings, cancel: &'a Cancel) -> Result<Self, Problem> {
        let language = settings.language;
        let default = match language {
            Language::Cuda => Some("native".to_owned()),
            Language::Ptx => targets::ptx_target(settings.head).map(|arch| arch.to_string()),
        };
        let flags = FLAG_VARIABLES.map(|name| indirect::of_variable(name).filter(|_| language == Language::Cuda));
        let absorbed =
            FLAG_VARIABLES.into_iter().zip(&flags).filter_map(|(name, flags)| flags.is_some().then_some(name));
        let absorbed = absorbed.collect();
        let [before, after] = flags.map(Option::unwrap_or_default);
        let arguments = [before, indirect::with_files(settings.arguments), after].concat();
        let arguments = targets::with_target(language, &arguments, settings.arch, default);
        let scratch = cancel.scratch().map_err(|error| {
            Problem::new(path, format!("cannot make a folder to compile it in: {error}"), "Check TMPDIR.")
        })?;
        let suited = match language {
            Language::Cuda => None,
            Language::Ptx => ptxas::that_reads(settings.head, settings.arch, scratch.path(), cancel),
        };
        let compiler = suited.map_or_else(|| find(language.compiler(), path), Ok)?;
        Ok(Self { path, copy: None, language, compiler, arguments, absorbed, scratch, cancel })
    }

    pub fn compile(&self) -> Result<Compiled, Problem> {
        let output = self.file("output");
        let nvcc = |kind| {
            let mut command = self.command(&[kind, "-MD", "-MF"]);
            command.arg(self.file("headers")).arg("-o").arg(&output);
            self.run(command)
        };
        let result = match self.language {
            Language::Ptx => {
                let mut command = self.command(&["-o"]);
                command.arg(&output);
                self.run(command)
            }
            Language::Cuda => match nvcc("-cubin") {
                // A fatbin is the second choice: its portable PTX cannot hold what only sm_90a and the like have.
                Err(failure) if has_several_targets(&failure) => nvcc("-fatbin"),
                result => result,
            },
        };
        let log = result.map_err(|failure| self.problem(&self.compiler, &failure))?;
        Ok(Compiled { binary: self.read(&output)?, log })
    }

    /// The files that `compile` read. A failed compile may stop short of some, or of listing any.
    pub fn headers(&self) -> BTreeSet<PathBuf> {
        headers::listed_in(&self.file("headers"))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The compiler, the user's arguments, the source, and then `more`.
    fn command(&self, more: &[&str]) -> Command {
        let mut command = Command::new(&self.compiler);
        for variable in &self.absorbed {
            command.env_remove(variable);
        }
        // `-G` brings its own line info, and asking for both draws a warning.
        let debug = if self.language == Language::Cuda { "-G" } else { "-g" };
        let is_debug = self.arguments.iter().any(|argument| argument == debug || argument == "--device-debug");
        if !is_debug {
            command.arg("-lineinfo");
        }
        command.args(&self.arguments).arg(operand(self.copy.as_deref().unwrap_or(self.path))).args(more);
        command
    }

    /// Returns what it printed.
    fn run(&self, mut command: Command) -> Result<Vec<String>, Failure> {
        // A killed nvcc leaves its intermediate files behind.
        command.env("TMPDIR", self.scratch.path());
        process::run_logged(command, self.cancel)
    }

    fn problem(&self, program: &Path, failure: &Failure) -> Problem {
        let tool = program.file_name().unwrap_or_default().display();
        let remedy = match failure {
            Failure::Failed { .. } => "Fix that, or pass the flags that it needs after --.",
            _ => "Check the CUDA installation.",
        };
        Problem::new(self.path, format!("{tool} {failure}"), remedy).with_log(failure.log())
    }

    fn read(&self, output: &Path) -> Result<Vec<u8>, Problem> {
        fs::read(output).ok().filter(|bytes| crate::binary::is_container(bytes)).ok_or_else(|| {
            let cause = format!("{} wrote no cubin for it", self.language.compiler());
            Problem::new(self.path, cause, "Leave out arguments that choose another kind of output.")
        })
    }

    /// What a successful compile printed, and its target if nobody chose one.
    pub fn warnings(&self, mut log: Vec<String>, arch: Option<Arch>) -> Vec<Problem> {
        let lacks_gpu = log.iter().any(|line| line.contains(NO_GPU));
        log.retain(|line| !line.contains(NO_GPU));
        let target = arch.filter(|_| lacks_gpu).map(|arch| {
            let cause = format!("it is compiled for {arch}, nvcc's default, as no GPU was found");
            Problem::new(self.path, cause, "Choose the target with --arch.")
        });
        let messages = (!log.is_empty()).then(|| {
            let cause = format!("{} printed messages{}", self.language.compiler(), process::summary(&log.join("\n")));
            Problem::new(self.path, cause, "It compiled all the same.").with_log(log)
        });
        target.into_iter().chain(messages).collect()
    }
}

fn has_several_targets(failure: &Failure) -> bool {
    matches!(failure, Failure::Failed { stderr, .. } if stderr.contains(SEVERAL_TARGETS))
}

fn find(program: &str, source: &Path) -> Result<PathBuf, Problem> {
    let variable = toolkit::variable(program);
    toolkit::chosen(program).ok_or_else(|| {
        let remedy =
            format!("Install the CUDA toolkit or `pip install nvidia-cuda-nvcc`, or name one with {variable}.");
        Problem::new(source, format!("compiling it needs {program}, and none was found"), remedy)
    })
}

/// A path that no program will take for an option.
fn operand(path: &Path) -> PathBuf {
    Path::new(if path.as_os_str().as_encoded_bytes().starts_with(b"-") { "." } else { "" }).join(path)
}
