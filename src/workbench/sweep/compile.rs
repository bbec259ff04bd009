//! The compiles of a sweep: one with no cap, one as the source stands, and one for each cap that some kernel needs.

use super::SweptKernel;
use super::caps::{UNCAPPED, caps};
use crate::analysis::Launch;
use crate::load::{Built, Entry, OpenSource, Outcome, Request};
use crate::problem::Problem;
use crate::sass::Variant;
use crate::toolchain::Cancel;
use crate::toolchain::compiler::{Assembler, Change};
use crate::workbench::Notice;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Compiled {
    pub kernels: Vec<SweptKernel<Arc<Entry>>>,
    pub warnings: Vec<Problem>,
}

/// One run of ptxas, for the kernels with these names.
struct Attempt<'a> {
    cap: u32,
    names: Vec<&'a str>,
    result: Result<Built, Problem>,
}

pub fn at_each_cap(
    request: &Request,
    path: &Path,
    launch: Launch,
    cancel: &Cancel,
    notify: &(dyn Fn(Notice) + Sync),
) -> Result<Compiled, Problem> {
    let language = request.language_of(path).ok_or_else(|| {
        Problem::new(
            path,
            "a sweep compiles its input, and this is no source",
            "Name a .cu or .ptx file. Triton keeps a .ptx beside each cubin.",
        )
    })?;
    notify(Notice::Compiling { done: 0, total: 1 });
    let source = OpenSource::new(request, path, language, cancel)?;
    let assembler = Assembler::prepare(&source.compilation)?;
    let uncapped = source.build(&assembler, &Change::register_cap(UNCAPPED), Some(Variant::Cap(UNCAPPED)))?;
    let kernels = uncapped.outcome.kernels(request, path)?;

    let mut names_by_cap = BTreeMap::<u32, Vec<&str>>::new();
    for entry in &kernels {
        for cap in caps(path, &entry.info, launch)? {
            names_by_cap.entry(cap).or_default().push(&entry.info.name);
        }
    }
    let sweeper = Sweeper { source: &source, assembler: &assembler, uncapped: &uncapped, kernel_count: kernels.len() };
    let names = Vec::from_iter(kernels.iter().map(|entry| entry.info.name.as_str()));
    let as_it_stands =
        || Some(source.list(&assembler.assemble(&Change::default(), sweeper.only(&names)).ok()?.binary, None));
    let (attempts, present) = rayon::join(|| sweeper.attempt_all(&names_by_cap, notify), as_it_stands);

    let first_log = [&assembler.log[..], &uncapped.log].concat();
    let mut warnings = source.compilation.warnings(first_log, kernels[0].info.arch);
    warnings.extend(source.lost_settings());
    warnings.extend(attempts.iter().filter_map(|attempt| attempt.new_messages(path, &uncapped.log)));
    Ok(Compiled { kernels: by_kernel(path, &kernels, present.as_ref(), &attempts), warnings })
}

/// Builds the kernels in `only`, or all if it is empty.
fn build(source: &OpenSource, assembler: &Assembler, cap: u32, only: &[&str]) -> Result<Built, Problem> {
    let compiled = assembler.assemble(&Change::register_cap(cap), only)?;
    let outcome = source.list(&compiled.binary, Some(Variant::Cap(cap)));
    if let Some(problem) = outcome.first_error() {
        return Err(problem.clone());
    }
    Ok(Built { outcome, log: compiled.log })
}

struct Sweeper<'a> {
    source: &'a OpenSource<'a>,
    assembler: &'a Assembler<'a>,
    uncapped: &'a Built,
    kernel_count: usize,
}

impl Sweeper<'_> {
    /// Lowest cap first.
    fn attempt_all<'n>(
        &self,
        names_by_cap: &BTreeMap<u32, Vec<&'n str>>,
        notify: &(dyn Fn(Notice) + Sync),
    ) -> Vec<Attempt<'n>> {
        // The uncapped build is the first.
        let total = names_by_cap.len() as u64 + 1;
        let finished = AtomicU64::new(1);
        notify(Notice::Compiling { done: 1, total });
        let attempts = names_by_cap.par_iter().flat_map_iter(|(&cap, names)| {
            let attempts = self.attempt(cap, names);
            let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
            notify(Notice::Compiling { done, total });
            attempts
        });
        attempts.collect()
    }

    /// What to tell ptxas to build, for these kernels.
    fn only<'l, 'n>(&self, names: &'l [&'n str]) -> &'l [&'n str] {
        let is_whole_file =
            names.len() == self.kernel_count && self.uncapped.outcome.passed_over.example_name.is_none();
        if is_whole_file { &[] } else { names }
    }

    fn attempt<'n>(&self, cap: u32, names: &[&'n str]) -> Vec<Attempt<'n>> {
        let result = match cap {
            UNCAPPED => Ok(self.uncapped.clone()),
            _ => build(self.source, self.assembler, cap, self.only(names)),
        };
        if result.is_ok() || names.len() == 1 {
            return vec![Attempt { cap, names: names.to_vec(), result }];
        }
        // One kernel that cannot fit must not cost the others their step.
        let alone = |&name: &&'n str| Attempt {
            cap,
            names: vec![name],
            result: build(self.source, self.assembler, cap, &[name]),
        };
        names.par_iter().map(alone).collect()
    }
}

impl Attempt<'_> {
    /// A warning of what ptxas printed here that is not among the `known` lines.
    fn new_messages(&self, path: &Path, known: &[String]) -> Option<Problem> {
        let built = self.result.as_ref().ok()?;
        let news: Vec<String> = built.log.iter().filter(|line| !known.contains(line)).cloned().collect();
        if news.is_empty() {
            return None;
        }
        let cause = format!("ptxas printed messages at cap {}", self.cap);
        Some(Problem::new(path, cause, "It compiled all the same.").with_log(news))
    }
}

fn by_kernel(
    path: &Path,
    uncapped: &[Arc<Entry>],
    present: Option<&Outcome>,
    attempts: &[Attempt],
) -> Vec<SweptKernel<Arc<Entry>>> {
    let mut steps = HashMap::<&str, BTreeMap<u32, Arc<Entry>>>::new();
    let mut refused = HashMap::<&str, BTreeMap<u32, Problem>>::new();
    for attempt in attempts {
        let entries = attempt.result.iter().flat_map(|built| built.outcome.entries());
        let entries: HashMap<&str, &Arc<Entry>> = entries.map(|entry| (entry.info.name.as_str(), entry)).collect();
        for &name in &attempt.names {
            if let Some(&entry) = entries.get(name) {
                steps.entry(name).or_default().insert(attempt.cap, entry.clone());
                continue;
            }
            let problem = match &attempt.result {
                Ok(_) => Problem::new(path, "ptxas left the kernel out", "Check its arguments."),
                Err(problem) => problem.clone(),
            };
            refused.entry(name).or_default().insert(attempt.cap, problem);
        }
    }
    let mut kernels = Vec::new();
    for entry in uncapped {
        let name = entry.info.name.as_str();
        let steps = steps.remove(name).unwrap_or_default();
        let refused = refused.remove(name).unwrap_or_default();
        let present = present.and_then(|outcome| outcome.entries().find(|other| other.info.name == name)).cloned();
        kernels.push(SweptKernel { uncapped: entry.clone(), present, steps, refused });
    }
    kernels
}
