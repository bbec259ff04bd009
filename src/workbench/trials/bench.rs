//! The compiles of a run of trials: the source as it stands, and then a private copy for each recipe.

use super::{Reason, Setting};
use crate::load::{Entry, Module, OpenSource, Request};
use crate::problem::Problem;
use crate::toolchain::compiler::{Assembler, Change, Language};
use crate::toolchain::{Cancel, lock};
use crate::trial::{Recipe, Rewrite};
use crate::workbench::Notice;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

pub struct Bench<'a> {
    /// Those that were asked for, as they stand.
    pub kernels: Vec<Arc<Entry>>,
    pub has_several_kernels: bool,
    pub has_front_end: bool,
    /// Where the PTX is a binary's: the code that came with it.
    pub shipped: Option<&'a [&'a Entry]>,
    /// The binary was built under `-maxrregcount`.
    pub has_recorded_cap: bool,
    source: &'a OpenSource<'a>,
    assembler: &'a Assembler<'a>,
    /// The source, and all that it includes.
    files: BTreeSet<PathBuf>,
    /// Each is read once, so that a save meanwhile cannot shift an edit.
    texts: Mutex<HashMap<PathBuf, Option<String>>>,
    /// Stops the compilers, and nothing else.
    compiling: &'a Cancel,
}

pub fn with_source<T>(
    setting: &Setting,
    request: &Request,
    path: &Path,
    language: Language,
    work: impl FnOnce(&Bench) -> T,
) -> Result<T, Problem> {
    let compiling = &setting.cancel.child();
    let source = &OpenSource::new(request, path, language, compiling)?;
    let assembler = &Assembler::prepare(&source.compilation)?;
    let compiled = source.build(assembler, &Change::default(), None)?;
    let outcome = compiled.outcome;
    let kernels = outcome.kernels(request, path)?;
    let log = [&assembler.log[..], &compiled.log].concat();
    for warning in source.compilation.warnings(log, kernels[0].info.arch).into_iter().chain(source.lost_settings()) {
        (setting.notify)(Notice::Warning(warning));
    }
    let mut files = source.compilation.headers();
    files.insert(path.to_owned());
    Ok(work(&Bench {
        has_several_kernels: kernels.len() > 1 || outcome.passed_over.example_name.is_some(),
        kernels,
        has_front_end: language == Language::Cuda,
        shipped: None,
        has_recorded_cap: false,
        source,
        assembler,
        files,
        texts: Mutex::default(),
        compiling,
    }))
}

/// The user's arguments follow those that the module was built with.
pub fn with_module<T>(
    setting: &Setting,
    request: &Request,
    module: &Module,
    work: impl FnOnce(&Bench) -> T,
) -> Result<T, Problem> {
    let no_copy = |cause: &dyn std::fmt::Display| {
        Problem::new(module.path, format!("cannot make a private copy of its PTX: {cause}"), "Check TMPDIR.")
    };
    let scratch = setting.cancel.scratch().map_err(|error| no_copy(&error))?;
    let copy = scratch.path().join("module.ptx");
    std::fs::write(&copy, module.text()?).map_err(|error| no_copy(&error))?;

    let recorded = module.options();
    let has_recorded_cap = recorded.iter().any(|option| option.starts_with("--maxrregcount"));
    let compiler_arguments = [recorded, request.compiler_arguments.clone()].concat();
    let request = &Request { kernel: None, arch: module.arch, compiler_arguments, ..request.clone() };
    let blame = |problem| Problem { path: module.path.to_owned(), ..problem };
    let compiling = &setting.cancel.child();
    let source = &OpenSource::new(request, &copy, Language::Ptx, compiling).map_err(blame)?.taken_from(module.path);
    let assembler = &Assembler::prepare(&source.compilation).map_err(blame)?;
    let names = Vec::from_iter(module.names.iter().map(String::as_str));
    let compiled = assembler.assemble(&Change::default(), &names).map_err(blame)?;
    let variant = module.shipped.first().and_then(|entry| entry.variant.clone());
    let mut kernels = source.list(&compiled.binary, variant).kernels(request, module.path)?;
    // Some kernels cannot be built without their neighbours.
    kernels.retain(|kernel| module.names.contains(&kernel.info.name));
    Ok(work(&Bench {
        kernels,
        has_several_kernels: assembler.outline().kernels().count() > 1,
        has_front_end: false,
        shipped: Some(&module.shipped),
        has_recorded_cap,
        source,
        assembler,
        files: BTreeSet::new(),
        texts: Mutex::default(),
        compiling,
    }))
}

impl Bench<'_> {
    /// Of all the file's kernels, asked for or not.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.assembler.outline().kernels().map(|kernel| kernel.symbol.as_str())
    }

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
    pub fn compile_all(&self, orders: &[(&Entry, &Recipe)], setting: &Setting) -> Vec<Result<Arc<Entry>, Reason>> {
        let mut jobs: Vec<(&Recipe, Vec<&Entry>)> = Vec::new();
        for &(kernel, recipe) in orders {
            match jobs.iter_mut().find(|(other, _)| *other == recipe) {
                Some((_, kernels)) if kernels.iter().any(|&other| std::ptr::eq(other, kernel)) => {}
                Some((_, kernels)) => kernels.push(kernel),
                None => jobs.push((recipe, vec![kernel])),
            }
        }
        let Setting { finished, notify, deadline, .. } = setting;
        let done = finished.load(Ordering::Relaxed);
        let total = done + jobs.len() as u64;
        notify(Notice::Compiling { done, total });
        // A bridge takes them in order, so the likeliest are done when time runs out.
        let results = jobs.iter().par_bridge().map(|(recipe, kernels)| {
            let result = self.compile(recipe, kernels);
            notify(Notice::Compiling { done: finished.fetch_add(1, Ordering::Relaxed) + 1, total });
            (*recipe, result)
        });
        let results: HashMap<_, _> = self.compiling.at_deadline(*deadline, || results.collect());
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
