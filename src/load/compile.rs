//! Lists the kernels of sources, compiling only those that have changed.

use super::origin::Outcome;
use super::scan::Stamp;
use super::{Found, OpenSource, Request};
use crate::problem::Problem;
use crate::toolchain::compiler::{Language, project};
use crate::toolchain::{Cancel, lock};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// What each source was last built from, so that a reload compiles only those that changed.
#[derive(Default)]
pub struct Compiler(Mutex<HashMap<PathBuf, Record>>);

#[derive(Clone, Default)]
struct Record {
    headers: BTreeSet<PathBuf>,
    database: Option<PathBuf>,
    /// With the stamps of the source, Triton's settings, the database and the headers.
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
        record.database = request.compile_commands.as_deref().map(project::database_at);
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
        lock(&self.0).values().flat_map(Record::inputs).cloned().collect()
    }
}

impl Record {
    fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.database.iter().chain(&self.headers)
    }

    fn current_result(&self, source: &Path) -> Option<&Outcome> {
        let (stamps, outcome) = self.result.as_ref()?;
        (*stamps == self.stamps(source)).then_some(outcome)
    }

    fn stamps(&self, source: &Path) -> Vec<Option<Stamp>> {
        let settings = source.with_extension("json");
        [source, &settings].into_iter().chain(self.inputs().map(PathBuf::as_path)).map(Stamp::at).collect()
    }

    fn compile(&mut self, source: &OpenSource) -> Result<Outcome, Problem> {
        let compiled = source.compile();
        // A failure may have stopped short of some headers, so those known from before stay.
        if compiled.is_ok() {
            self.headers.clear();
        }
        self.headers.extend(source.compilation.headers());
        self.headers
            .extend(source.compilation.other_inputs(compiled.as_ref().err().map_or(&[], |problem| &problem.log)));
        self.headers.retain(|file| !project::is_same_file(file, source.path));
        let outcome = compiled?;
        let stamps = self.stamps(source.path);
        if stamps.iter().flatten().all(|stamp| stamp.was_settled_at(source.opened)) {
            self.result = Some((stamps, outcome.clone()));
        }
        Ok(outcome)
    }
}
