//! The compiles of a run of trials: the source as it stands, and then a private copy for each recipe.

use super::Reason;
use crate::load::{Entry, OpenSource, Request};
use crate::problem::Problem;
use crate::toolchain::compiler::{Assembler, Change, Language};
use crate::toolchain::{Cancel, lock};
use crate::trial::{Recipe, Rewrite};
use crate::workbench::Notice;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub struct Bench<'a> {
    /// Those that were asked for, as they stand.
    pub kernels: Vec<Arc<Entry>>,
    pub has_several_kernels: bool,
    pub has_front_end: bool,
    source: &'a OpenSource<'a>,
    assembler: &'a Assembler<'a>,
    /// The source, and all that it includes.
    files: BTreeSet<PathBuf>,
    /// Each is read once, so that a save meanwhile cannot shift an edit.
    texts: Mutex<HashMap<PathBuf, Option<String>>>,
    /// Stops the compilers, and nothing else.
    compiling: &'a Cancel,
}

pub fn with_bench<T>(
    request: &Request,
    path: &Path,
    cancel: &Cancel,
    notify: &(dyn Fn(Notice) + Sync),
    work: impl FnOnce(&Bench) -> T,
) -> Result<T, Problem> {
    let language = request.language_of(path).ok_or_else(|| {
        Problem::new(path, "trials compile their input, and this is no source", "Name a .cu or .ptx file.")
    })?;
    let compiling = &cancel.child();
    let source = &OpenSource::new(request, path, language, compiling)?;
    let assembler = &Assembler::prepare(&source.compilation)?;
    let compiled = source.build(assembler, &Change::default(), None)?;
    let outcome = compiled.outcome;
    let kernels = outcome.kernels(request, path)?;
    let log = [&assembler.log[..], &compiled.log].concat();
    for warning in source.compilation.warnings(log, kernels[0].info.arch).into_iter().chain(source.lost_settings()) {
        notify(Notice::Warning(warning));
    }
    let mut files = source.compilation.headers();
    files.insert(path.to_owned());
    Ok(work(&Bench {
        has_several_kernels: kernels.len() > 1 || outcome.passed_over.example_name.is_some(),
        kernels,
        has_front_end: language == Language::Cuda,
        source,
        assembler,
        files,
        texts: Mutex::default(),
        compiling,
    }))
}

impl Bench<'_> {
    /// `None` for a file that is not in UTF-8, or that a `#line` names but the compiler did not read.
    pub fn text_of(&self, file: &Path) -> Option<String> {
        let read = || {
            let real = file.canonicalize().ok()?;
            let is_it = |other: &PathBuf| {
                other.file_name() == file.file_name() && other.canonicalize().is_ok_and(|it| it == real)
            };
            self.files.iter().any(is_it).then(|| std::fs::read_to_string(file).ok())?
        };
        lock(&self.texts).entry(file.to_owned()).or_insert_with(read).clone()
    }

    fn rewrites(&self, recipe: &Recipe) -> Option<Vec<Rewrite>> {
        let mut by_file = BTreeMap::<&Path, Vec<_>>::new();
        for (file, edit) in &recipe.edits {
            by_file.entry(file).or_default().push(edit);
        }
        by_file.into_iter().map(|(file, edits)| Rewrite::of(file, &self.text_of(file)?, edits)).collect()
    }

    pub fn patch(&self, recipe: &Recipe) -> Option<String> {
        let here = std::env::current_dir().ok()?;
        let part = |rewrite: &Rewrite| {
            let name = pathdiff::diff_paths(rewrite.path.canonicalize().ok()?, &here)?;
            Some(rewrite.patch(&name.display().to_string()))
        };
        self.rewrites(recipe)?.iter().map(part).collect::<Option<String>>().filter(|patch| !patch.is_empty())
    }

    /// Each kernel as its recipe makes it. A recipe that several want is compiled once.
    pub fn compile_all(
        &self,
        orders: &[(&Entry, &Recipe)],
        deadline: Instant,
        notify: &(dyn Fn(Notice) + Sync),
    ) -> Vec<Result<Arc<Entry>, Reason>> {
        let mut jobs: Vec<(&Recipe, Vec<&Entry>)> = Vec::new();
        for &(kernel, recipe) in orders {
            match jobs.iter_mut().find(|(other, _)| *other == recipe) {
                Some((_, kernels)) => kernels.push(kernel),
                None => jobs.push((recipe, vec![kernel])),
            }
        }
        let total = jobs.len() as u64;
        let finished = AtomicU64::new(0);
        notify(Notice::Compiling { done: 0, total });
        // A bridge takes them in order, so the likeliest are done when time runs out.
        let results = jobs.iter().par_bridge().map(|(recipe, kernels)| {
            let result = self.compile(recipe, kernels);
            notify(Notice::Compiling { done: finished.fetch_add(1, Ordering::Relaxed) + 1, total });
            (*recipe, result)
        });
        let results: HashMap<_, _> = self.compiling.at_deadline(deadline, || results.collect());
        let find = |&(kernel, recipe): &(&Entry, &Recipe)| {
            let entries: &Vec<Arc<Entry>> = results[recipe].as_ref().map_err(|&reason| reason)?;
            let is_it = |entry: &&Arc<Entry>| entry.identity().is_namesake_of(&kernel.identity());
            entries.iter().find(is_it).cloned().ok_or(Reason::DidNotCompile)
        };
        orders.iter().map(find).collect()
    }

    fn compile(&self, recipe: &Recipe, kernels: &[&Entry]) -> Result<Vec<Arc<Entry>>, Reason> {
        let failure = |_| if self.compiling.is_cancelled() { Reason::OutOfTime } else { Reason::DidNotCompile };
        let mut change = recipe.register_cap.map(Change::register_cap).unwrap_or_default();
        change.ptxas_arguments.extend(recipe.ptxas_arguments.clone());
        let assemble = |assembler: &Assembler| {
            let names = assembler.namesakes(kernels.iter().map(|kernel| kernel.info.name.as_str()));
            assembler.assemble(&change, &Vec::from_iter(names.iter().map(String::as_str)))
        };
        let compiled = if recipe.needs_front_end() {
            let rewrites = self.rewrites(recipe).ok_or(Reason::DidNotCompile)?;
            let changed = Vec::from_iter(rewrites.iter().map(|rewrite| (rewrite.path.clone(), rewrite.copy())));
            let compilation = self.source.compilation.with_changes(&recipe.nvcc_arguments, &changed, &self.files);
            compilation.and_then(|compilation| assemble(&Assembler::prepare(&compilation)?))
        } else {
            assemble(self.assembler)
        };
        Ok(self.source.list_all(&compiled.map_err(failure)?.binary).entries().cloned().collect())
    }
}
