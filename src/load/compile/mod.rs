//! Compiles the `.cu` and `.ptx` files that the user names.

mod arguments;
mod headers;
mod sweep;

pub use sweep::{Sweep, SweptKernel};

use super::file::{Origin, Outcome, Reading};
use super::process::{self, Cancel, Failure};
use super::scan::Stamp;
use super::{Found, Problem, Request, lock, scan, text, toolkit};
use crate::sass::{Arch, Variant};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;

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

    fn compiler(self) -> &'static str {
        match self {
            Self::Cuda => "nvcc",
            Self::Ptx => "ptxas",
        }
    }
}

/// What each source was last built from, so that a reload compiles only those that changed.
#[derive(Default)]
pub struct Compiler(Mutex<HashMap<PathBuf, Record>>);

#[derive(Clone, Default)]
struct Record {
    headers: BTreeSet<PathBuf>,
    /// With the stamps of the source and its headers.
    result: Option<(Vec<Option<Stamp>>, Outcome)>,
}

impl Compiler {
    /// A failure is among the outcome's findings.
    pub fn compile(&self, request: &Request, path: &Path, language: Language, cancel: &Cancel) -> Outcome {
        let stamps = |headers: &BTreeSet<PathBuf>| -> Vec<Option<Stamp>> {
            std::iter::once(path).chain(headers.iter().map(PathBuf::as_path)).map(Stamp::at).collect()
        };
        let Record { mut headers, result } = lock(&self.0).get(path).cloned().unwrap_or_default();
        if let Some((_, outcome)) = result.filter(|(then, _)| *then == stamps(&headers)) {
            return outcome;
        }
        let compiled = Job::new(request, path, language, cancel).and_then(|job| {
            let (outcome, listed) = (job.compile(), headers::listed_in(&job.file("headers")));
            match &outcome {
                Ok(_) => headers = listed,
                // A failed compile may stop short of some headers, or of listing any.
                Err(problem) => {
                    headers.extend(listed);
                    headers.extend(headers::blamed_in(&problem.log, path, &request.compiler_arguments));
                }
            }
            headers.remove(path);
            Ok((outcome?, job.started))
        });
        let (outcome, result) = match compiled {
            Ok((outcome, started)) => {
                let stamps = stamps(&headers);
                let is_current = stamps.iter().flatten().all(|stamp| stamp.was_settled_at(started));
                (outcome.clone(), is_current.then_some((stamps, outcome)))
            }
            Err(problem) => (Outcome { found: vec![Found::Error(problem)], ..Outcome::default() }, None),
        };
        if !cancel.is_cancelled() {
            lock(&self.0).insert(path.to_owned(), Record { headers, result });
        }
        outcome
    }

    pub fn headers(&self) -> BTreeSet<PathBuf> {
        lock(&self.0).values().flat_map(|record| &record.headers).cloned().collect()
    }
}

/// One source on its way through the compilers.
struct Job<'a> {
    request: &'a Request,
    path: &'a Path,
    language: Language,
    compiler: PathBuf,
    /// The user's arguments, with the target settled.
    arguments: Vec<String>,
    scratch: process::Scratch<'a>,
    started: SystemTime,
    cancel: &'a Cancel,
}

impl<'a> Job<'a> {
    fn new(request: &'a Request, path: &'a Path, language: Language, cancel: &'a Cancel) -> Result<Self, Problem> {
        let started = SystemTime::now();
        let head = fs::File::open(path).and_then(|file| scan::read_head(text::decoded(file)));
        let head = head.map_err(|error| Problem::unreadable(path, &error))?;
        let default = match language {
            Language::Cuda => Some("native".to_owned()),
            Language::Ptx => arguments::ptx_target(&String::from_utf8_lossy(&head)).map(|arch| arch.to_string()),
        };
        let arguments = arguments::with_target(&request.compiler_arguments, request.arch, default);
        let scratch = cancel.scratch().map_err(|error| {
            Problem::new(path, format!("cannot make a folder to compile it in: {error}"), "Check TMPDIR.")
        })?;
        let compiler = find(language.compiler(), path)?;
        Ok(Self { request, path, language, compiler, arguments, scratch, started, cancel })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The compiler, the user's arguments and the source.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        // `-G` brings its own line info, and asking for both draws a warning.
        let debug = if self.language == Language::Cuda { "-G" } else { "-g" };
        let is_debug = self.arguments.iter().any(|argument| argument == debug || argument == "--device-debug");
        command.args((!is_debug).then_some("-lineinfo")).args(&self.arguments).arg(operand(self.path));
        command
    }

    /// Returns what it printed.
    fn run(&self, command: &mut Command) -> Result<Vec<String>, Problem> {
        let tool = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        // A killed nvcc leaves its intermediate files behind.
        process::run_logged(command.env("TMPDIR", self.scratch.path()), self.cancel).map_err(|failure| {
            let remedy = match failure {
                Failure::Failed { .. } => "Fix that, or pass the flags that it needs after --.",
                _ => "Check the CUDA installation.",
            };
            Problem::new(self.path, format!("{tool} {failure}"), remedy).with_log(failure.log())
        })
    }

    fn compile(&self) -> Result<Outcome, Problem> {
        let output = self.file("output");
        let nvcc =
            |kind| self.run(self.command().args([kind, "-MD", "-MF"]).arg(self.file("headers")).arg("-o").arg(&output));
        let log = match self.language {
            Language::Ptx => self.run(self.command().arg("-o").arg(&output)),
            // A fatbin is the second choice: its portable PTX cannot hold what only sm_90a and the like have.
            Language::Cuda => nvcc("-cubin").or_else(|problem| match problem.cause.contains("multiple GPU") {
                true => nvcc("-fatbin"),
                false => Err(problem),
            }),
        }?;
        let mut outcome = self.read(&output, None)?;
        let warnings = self.warnings(log, outcome.entries().find_map(|entry| entry.info.arch));
        outcome.found.extend(warnings.into_iter().map(Found::Warning));
        Ok(outcome)
    }

    /// Lists the kernels of a compiler's output as the source's own. Their code stays in memory.
    fn read(&self, output: &Path, variant: Option<Variant>) -> Result<Outcome, Problem> {
        let bytes = fs::read(output).ok().filter(|bytes| crate::binary::is_container(bytes)).ok_or_else(|| {
            let cause = format!("{} wrote no cubin for it", self.language.compiler());
            Problem::new(self.path, cause, "Leave out arguments that choose another kind of output.")
        })?;
        let (request, path, modified) = (self.request, self.path, Some(self.started));
        let origin = Origin { request, path, size: 0, modified, variant, launch: None, is_scanned: false };
        Ok(Reading::new(&origin, self.cancel, &mut |_| {}).read_compiled(&bytes))
    }

    /// What a successful compile printed, and its target if nobody chose one.
    fn warnings(&self, mut log: Vec<String>, arch: Option<Arch>) -> Vec<Problem> {
        let lacks_gpu = log.extract_if(.., |line| line.contains(NO_GPU)).count() > 0;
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
