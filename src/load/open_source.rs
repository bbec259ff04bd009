//! A source that is ready to be compiled as the request asks, and which of its kernels that takes.

use super::entry::Source;
use super::file::Reading;
use super::origin::{Origin, Outcome};
use super::triton::Launch;
use super::{Found, Request, scan, text};
use crate::problem::Problem;
use crate::sass::{KernelInfo, Variant};
use crate::toolchain::Cancel;
use crate::toolchain::compiler::project::{self, Invocation};
use crate::toolchain::compiler::{Assembler, Change, Compilation, Language, Settings};
use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

/// How many of the sources that include a header are compiled in search of its kernels.
const MAX_INCLUDERS: usize = 8;

pub struct OpenSource<'a> {
    pub compilation: Compilation<'a>,
    pub(super) path: &'a Path,
    pub(super) opened: SystemTime,
    request: &'a Request,
    /// Where this is PTX in Triton's cache.
    launch: Result<Option<Launch>, Problem>,
    choice: OnceLock<Choice>,
    cancel: &'a Cancel,
}

/// What one run of ptxas made and printed.
#[derive(Clone)]
pub struct Built {
    pub outcome: Outcome,
    pub log: Vec<String>,
}

/// What the request takes of the functions in a source's PTX.
struct Choice {
    wanted: Vec<String>,
    /// An example of the rest.
    passed_over: Option<String>,
    /// If a header was named, those that it defines.
    of_header: Option<HashSet<String>>,
}

impl<'a> OpenSource<'a> {
    pub fn new(request: &'a Request, path: &'a Path, language: Language, cancel: &'a Cancel) -> Result<Self, Problem> {
        let opened = SystemTime::now();
        let head = File::open(path).and_then(|file| scan::read_head(text::decoded(file)));
        let head = head.map_err(|error| Problem::unreadable(path, &error))?;
        let head = &String::from_utf8_lossy(&head);
        let open = |project: Option<&Invocation>| {
            let settings =
                Settings { language, head, arguments: &request.compiler_arguments, arch: request.arch, project };
            let compilation = Compilation::new(path, &settings, cancel)?;
            let launch = Launch::beside(path);
            Ok(Self { compilation, request, path, opened, launch, choice: OnceLock::new(), cancel })
        };
        let Some(database) = request.compile_commands.as_ref().filter(|_| language == Language::Cuda) else {
            return open(None);
        };
        let invocations = project::invocations(database, path, request.arch)?;
        let likeliest = open(invocations.first())?;
        if invocations.len() == 1 || likeliest.has_wanted_kernels() != Some(false) {
            return Ok(likeliest);
        }
        // A template's kernels are only in the sources that instantiate it.
        let mut others = invocations[1..].iter().take(MAX_INCLUDERS - 1).filter_map(|other| open(Some(other)).ok());
        Ok(others.find(|other| other.has_wanted_kernels() == Some(true)).unwrap_or(likeliest))
    }

    /// `None` if it does not compile.
    fn has_wanted_kernels(&self) -> Option<bool> {
        Some(!self.choice(&Assembler::prepare(&self.compilation).ok()?).wanted.is_empty())
    }

    fn choice(&self, assembler: &Assembler) -> &Choice {
        self.choice.get_or_init(|| {
            let functions = &assembler.outline().functions;
            let listed = functions.iter().filter(|function| function.is_kernel || assembler.keeps_functions());
            let is_header = self.compilation.includer().is_some();
            let (own, foreign): (Vec<_>, Vec<_>) = listed.partition(|function| {
                !is_header || function.file.as_ref().is_some_and(|file| project::is_same_file(file, self.path))
            });
            let origin = self.origin(self.request, None);
            let is_wanted = |symbol: &String| {
                let info = KernelInfo { name: symbol.clone(), arch: assembler.arch(), ..KernelInfo::default() };
                let unbuilt = origin.entry(info, 0, Source::Listing(Box::default()));
                self.request.kernel.as_ref().is_none_or(|pattern| unbuilt.matches(pattern))
            };
            let own = own.iter().map(|function| function.symbol.clone());
            let (wanted, unwanted): (Vec<_>, Vec<_>) = own.clone().partition(is_wanted);
            let passed_over = unwanted.first().or(foreign.first().map(|function| &function.symbol)).cloned();
            Choice { wanted, passed_over, of_header: is_header.then(|| own.collect()) }
        })
    }

    /// Runs ptxas for the requested kernels only.
    pub fn build(&self, assembler: &Assembler, change: &Change, variant: Option<Variant>) -> Result<Built, Problem> {
        let choice = self.choice(assembler);
        if let (Some(includer), Some(true)) =
            (self.compilation.includer(), choice.of_header.as_ref().map(HashSet::is_empty))
        {
            let cause = format!("{} includes it, but has no kernel that is defined in it", includer.display());
            return Err(Problem::new(self.path, cause, "Name the source that defines or instantiates the kernels."));
        }
        let only = match choice.passed_over {
            None => Vec::new(),
            Some(_) if choice.wanted.is_empty() => {
                return Ok(Built { outcome: choice.narrow(Outcome::default()), log: Vec::new() });
            }
            Some(_) => choice.wanted.iter().map(String::as_str).collect(),
        };
        let compiled = assembler.assemble(change, &only)?;
        Ok(Built { outcome: self.list(&compiled.binary, variant), log: compiled.log })
    }

    /// Lists the kernels of a compiler's output as the source's own. Their code stays in memory.
    pub fn list(&self, binary: &[u8], variant: Option<Variant>) -> Outcome {
        let outcome = Reading::new(&self.origin(self.request, variant), self.cancel, &mut |_| {}).read_compiled(binary);
        match self.choice.get() {
            Some(choice) => choice.narrow(outcome),
            None => outcome,
        }
    }

    /// Whatever their names, and even once the compilers have been stopped.
    pub fn list_all(&self, binary: &[u8]) -> Outcome {
        let request = Request { kernel: None, ..self.request.clone() };
        Reading::new(&self.origin(&request, None), &Cancel::default(), &mut |_| {}).read_compiled(binary)
    }

    fn origin<'r>(&'r self, request: &'r Request, variant: Option<Variant>) -> Origin<'r> {
        let launch = self.launch.clone().unwrap_or_default();
        let variant = variant.or_else(|| launch.as_ref().map(Launch::variant));
        Origin { modified: Some(self.opened), variant, launch, ..Origin::new(request, self.path) }
    }

    /// For PTX that was taken out of a binary: its kernels are listed as that file's.
    pub fn taken_from(self, path: &'a Path) -> Self {
        Self { path, launch: Launch::beside(path), ..self }
    }

    /// Why Triton's settings for it are left out.
    pub fn lost_settings(&self) -> Option<Problem> {
        self.launch.clone().err()
    }

    pub(super) fn compile(&self) -> Result<Outcome, Problem> {
        // A profile is matched against the code of the whole build.
        let is_narrowed = self.request.kernel.is_some() && self.request.profile.is_none();
        let is_in_steps = self.compilation.includer().is_some() || (is_narrowed && self.compilation.has_steps());
        let Built { mut outcome, log } = if is_in_steps {
            let assembler = Assembler::prepare(&self.compilation)?;
            let Built { outcome, log } = self.build(&assembler, &Change::default(), None)?;
            Built { outcome, log: [assembler.log, log].concat() }
        } else {
            let compiled = self.compilation.compile()?;
            Built { outcome: self.list(&compiled.binary, None), log: compiled.log }
        };
        let arch = outcome.entries().find_map(|entry| entry.info.arch);
        outcome.found.extend(self.compilation.warnings(log, arch).into_iter().map(Found::Warning));
        outcome.found.extend(self.lost_settings().map(|problem| self.request.shortfall(problem)));
        Ok(outcome)
    }
}

impl Choice {
    fn narrow(&self, mut outcome: Outcome) -> Outcome {
        outcome.passed_over.example_name = self.passed_over.clone().or(outcome.passed_over.example_name);
        let Some(own) = &self.of_header else { return outcome };
        for found in &mut outcome.found {
            if let Found::Kernels(entries) = found {
                entries.retain(|entry| own.contains(&entry.info.name));
            }
        }
        outcome
    }
}
