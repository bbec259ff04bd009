//! Lists the kernels of sources, compiling only those that have changed.

use super::file::Reading;
use super::origin::{Origin, Outcome};
use super::scan::{self, Stamp};
use super::triton::Launch;
use super::{Found, Request, text};
use crate::problem::Problem;
use crate::sass::Variant;
use crate::toolchain::compiler::{Compilation, Language, Settings, headers};
use crate::toolchain::{Cancel, lock};
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// A source that is ready to be compiled as the request asks.
pub struct OpenSource<'a> {
    pub compilation: Compilation<'a>,
    request: &'a Request,
    path: &'a Path,
    opened: SystemTime,
    /// Where this is PTX in Triton's cache.
    launch: Result<Option<Launch>, Problem>,
    cancel: &'a Cancel,
}

impl<'a> OpenSource<'a> {
    pub fn new(request: &'a Request, path: &'a Path, language: Language, cancel: &'a Cancel) -> Result<Self, Problem> {
        let opened = SystemTime::now();
        let head = File::open(path).and_then(|file| scan::read_head(text::decoded(file)));
        let head = head.map_err(|error| Problem::unreadable(path, &error))?;
        let head = &String::from_utf8_lossy(&head);
        let settings = Settings { language, head, arguments: &request.compiler_arguments, arch: request.arch };
        let compilation = Compilation::new(path, &settings, cancel)?;
        Ok(Self { compilation, request, path, opened, launch: Launch::beside(path), cancel })
    }

    /// Lists the kernels of a compiler's output as the source's own. Their code stays in memory.
    pub fn list(&self, binary: &[u8], variant: Option<Variant>) -> Outcome {
        self.list_for(self.request, binary, variant, self.cancel)
    }

    /// Whatever their names, and even once the compilers have been stopped.
    pub fn list_all(&self, binary: &[u8]) -> Outcome {
        self.list_for(&Request { kernel: None, ..self.request.clone() }, binary, None, &Cancel::default())
    }

    fn list_for(&self, request: &Request, binary: &[u8], variant: Option<Variant>, cancel: &Cancel) -> Outcome {
        let launch = self.launch.clone().unwrap_or_default();
        let variant = variant.or_else(|| launch.as_ref().map(Launch::variant));
        let origin = Origin { modified: Some(self.opened), variant, launch, ..Origin::new(request, self.path) };
        Reading::new(&origin, cancel, &mut |_| {}).read_compiled(binary)
    }

    /// Why Triton's settings for it are left out.
    pub fn lost_settings(&self) -> Option<Problem> {
        self.launch.clone().err()
    }

    fn compile(&self) -> Result<Outcome, Problem> {
        let compiled = self.compilation.compile()?;
        let mut outcome = self.list(&compiled.binary, None);
        let arch = outcome.entries().find_map(|entry| entry.info.arch);
        outcome.found.extend(self.compilation.warnings(compiled.log, arch).into_iter().map(Found::Warning));
        outcome.found.extend(self.lost_settings().map(|problem| self.request.shortfall(problem)));
        Ok(outcome)
    }
}

/// What each source was last built from, so that a reload compiles only those that changed.
#[derive(Default)]
pub struct Compiler(Mutex<HashMap<PathBuf, Record>>);

#[derive(Clone, Default)]
struct Record {
    headers: BTreeSet<PathBuf>,
    /// With the stamps of the source, Triton's settings and the headers.
    result: Option<(Vec<Option<Stamp>>, Outcome)>,
}

impl Compiler {
    /// A failure is among the outcome's findings.
    pub fn compile(&self, request: &Request, path: &Path, language: Language, cancel: &Cancel) -> Outcome {
        let mut record = lock(&self.0).get(path).cloned().unwrap_or_default();
        if let Some(outcome) = record.current_result(path) {
            return outcome.clone();
        }
        record.result = None;
        let compiled = OpenSource::new(request, path, language, cancel).and_then(|source| record.compile(&source));
        if !cancel.is_cancelled() {
            lock(&self.0).insert(path.to_owned(), record);
        }
        compiled.unwrap_or_else(|problem| Outcome { found: vec![Found::Error(problem)], ..Outcome::default() })
    }

    pub fn has_current_result(&self, path: &Path) -> bool {
        lock(&self.0).get(path).is_some_and(|record| record.current_result(path).is_some())
    }

    pub fn headers(&self) -> BTreeSet<PathBuf> {
        lock(&self.0).values().flat_map(|record| &record.headers).cloned().collect()
    }
}

impl Record {
    fn current_result(&self, source: &Path) -> Option<&Outcome> {
        let (stamps, outcome) = self.result.as_ref()?;
        (*stamps == self.stamps(source)).then_some(outcome)
    }

    fn stamps(&self, source: &Path) -> Vec<Option<Stamp>> {
        let settings = source.with_extension("json");
        [source, &settings].into_iter().chain(self.headers.iter().map(PathBuf::as_path)).map(Stamp::at).collect()
    }

    fn compile(&mut self, source: &OpenSource) -> Result<Outcome, Problem> {
        let compiled = source.compile();
        match &compiled {
            Ok(_) => self.headers.clear(),
            // It may have stopped short of some headers, so those known from before stay.
            Err(problem) => {
                self.headers.extend(headers::blamed_in(&problem.log, source.path, &source.request.compiler_arguments))
            }
        }
        self.headers.extend(source.compilation.headers());
        self.headers.remove(source.path);
        let outcome = compiled?;
        let stamps = self.stamps(source.path);
        if stamps.iter().flatten().all(|stamp| stamp.was_settled_at(source.opened)) {
            self.result = Some((stamps, outcome.clone()));
        }
        Ok(outcome)
    }
}
