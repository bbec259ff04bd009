//! Runs nvcc and ptxas on the `.cu` and `.ptx` files that the user names.

mod arguments;
mod assembler;
mod headers;
mod indirect;
mod mirror;
mod outline;
pub mod project;
mod ptxas;
mod targets;
#[cfg(test)]
mod tests;

pub use assembler::{Assembler, Change};
pub use outline::Outline;

use super::cancel::Scratch;
use super::process::{self, Failure};
use super::{Cancel, toolkit};
use crate::problem::Problem;
use crate::sass::Arch;
use assembler::Steps;
use project::Invocation;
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
const PROJECT_EXTENSIONS: &str = "c cc cpp cxx cuh h hh hpp hxx inl inc ipp tpp";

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

    /// A project's build can also say how to compile a header, or C++ that it gives to nvcc.
    pub fn in_project(path: &Path) -> Option<Self> {
        let is_cpp = PROJECT_EXTENSIONS.split(' ').any(|extension| path.extension().is_some_and(|it| it == extension));
        if is_cpp { Some(Self::Cuda) } else { Self::of(path) }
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
    /// Its arguments come before the user's.
    pub project: Option<&'a Invocation>,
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
    project: Option<Invocation>,
    /// A header is compiled for this one of its source's several targets.
    assumed_arch: Option<Arch>,
    steps: Steps,
    scratch: Scratch<'a>,
    cancel: &'a Cancel,
}

impl<'a> Compilation<'a> {
    pub fn new(path: &'a Path, settings: &Settings, cancel: &'a Cancel) -> Result<Self, Problem> {
        let language = settings.language;
        let default = match language {
            Language::Cuda => settings.project.is_none().then(|| "native".to_owned()),
            Language::Ptx => targets::ptx_target(settings.head).map(|arch| arch.to_string()),
        };
        let flags = FLAG_VARIABLES.map(|name| indirect::of_variable(name).filter(|_| language == Language::Cuda));
        let absorbed =
            FLAG_VARIABLES.into_iter().zip(&flags).filter_map(|(name, flags)| flags.is_some().then_some(name));
        let absorbed = absorbed.collect();
        let [before, after] = flags.map(Option::unwrap_or_default);
        let project = settings.project.cloned();
        let of_project = project.as_ref().map(|project| project.arguments.clone()).unwrap_or_default();
        let arguments = [before, of_project, indirect::with_files(settings.arguments), after].concat();
        // A build's one target often comes with PTX, and nvcc makes no cubin of the two.
        let built = targets::built(&arguments);
        let takes_one = project.as_ref().is_some_and(|project| project.is_for_header || built.len() == 1);
        let implied = built.last().copied().filter(|_| takes_one && settings.arch.is_none());
        let assumed_arch = implied.filter(|_| built.len() > 1);
        let arguments = targets::with_target(language, &arguments, settings.arch.or(implied), default);
        let scratch = cancel.scratch().map_err(|error| {
            Problem::new(path, format!("cannot make a folder to compile it in: {error}"), "Check TMPDIR.")
        })?;
        let suited = match language {
            Language::Cuda => {
                project.as_ref().and_then(|it| it.nvcc.clone()).filter(|_| toolkit::named("nvcc").is_none())
            }
            Language::Ptx => ptxas::that_reads(settings.head, settings.arch, scratch.path(), cancel),
        };
        let compiler = suited.map_or_else(|| find(language.compiler(), path), Ok)?;
        let steps = Steps::default();
        Ok(Self {
            path,
            copy: None,
            language,
            compiler,
            arguments,
            absorbed,
            project,
            assumed_arch,
            steps,
            scratch,
            cancel,
        })
    }

    /// The file that the compiler is given.
    fn source(&self) -> &Path {
        self.project.as_ref().map_or(self.path, |project| &project.source)
    }

    /// What is compiled in the place of a header.
    pub fn includer(&self) -> Option<&Path> {
        self.project.as_ref().is_some_and(|project| project.is_for_header).then(|| self.source())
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

    /// The other files that bear on the result, given what a failed compile printed.
    pub fn other_inputs(&self, log: &[String]) -> BTreeSet<PathBuf> {
        let mut files = headers::blamed_in(log, self.source(), &self.arguments);
        files.extend(self.project.iter().flat_map(|project| project.response_files.clone()));
        files.extend(self.includer().map(Path::to_owned));
        files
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
        command.envs(self.project.iter().flat_map(|project| project.environment.clone()));
        command.args(self.line_info()).args(&self.arguments);
        command.arg(operand(self.copy.as_deref().unwrap_or(self.source()))).args(more);
        command
    }

    /// `-G` brings its own line info, and asking for both draws a warning.
    fn line_info(&self) -> Option<&'static str> {
        let debug = if self.language == Language::Cuda { "-G" } else { "-g" };
        let is_debug = self.arguments.iter().any(|argument| argument == debug || argument == "--device-debug");
        (!is_debug).then_some("-lineinfo")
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
        let may_lack_flags = matches!(failure, Failure::Failed { .. })
            && self.language == Language::Cuda
            && program == self.compiler
            && self.project.is_none()
            && self.copy.is_none();
        let advice = may_lack_flags.then(|| project::advice(self.path)).flatten();
        Problem::new(self.path, format!("{tool} {failure}"), advice.as_deref().unwrap_or(remedy))
            .with_log(failure.log())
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
        let assumed = self.assumed_arch.map(|arch| {
            let cause = format!("it is compiled only for {arch}, the newest of its source's targets");
            Problem::new(self.path, cause, "Choose the target with --arch.")
        });
        target.into_iter().chain(assumed).chain(messages).collect()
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
