//! Trials with no source: the kernels of a binary or a Triton cache, assembled again from their PTX.

use super::{Build, Setting, TriedKernel, bench};
use crate::analysis::Launch;
use crate::explain::spell_cap;
use crate::insight::Language;
use crate::listing::text::count;
use crate::load::{self, Entry, Found, Modules, Request, no_such_kernel};
use crate::problem::Problem;
use crate::sass::{KernelInfo, shorten};
use crate::trial::Proposal;
use crate::workbench::{Notice, Subject};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// What a kernel's base was made from.
#[derive(Clone)]
pub enum Basis {
    Source,
    /// PTX that was shipped with no code for this target, or none that can be compared.
    Ptx,
    PtxOfSameCode,
    /// The PTX now gives other code than this, which was shipped.
    PtxOfOtherCode(Box<KernelInfo>),
}

impl Basis {
    pub(super) fn of(base: &Entry, shipped: &[&Entry]) -> Self {
        let shipped = shipped.iter().find(|shipped| shipped.info.name == base.info.name);
        match shipped.and_then(|shipped| Some((shipped, shipped.has_code_of(base)?))) {
            Some((_, true)) => Self::PtxOfSameCode,
            Some((shipped, false)) => Self::PtxOfOtherCode(Box::new(shipped.info.clone())),
            None => Self::Ptx,
        }
    }
}

pub(super) fn try_all(setting: &Setting, subject: Subject) -> Result<Option<Vec<TriedKernel>>, Problem> {
    let (request, path) = setting.workbench.request_for(subject);
    let mut listed = Listed::default();
    let mut modules;
    if let Subject::Kernel(entry) = subject {
        modules = Modules::behind(&[entry])?;
    } else {
        listed = Listed::at(setting, &request, path);
        modules = Modules::behind(&Vec::from_iter(listed.entries.iter().map(Arc::as_ref)))?;
        modules.add_unassembled(&request, path)?;
    }
    let lack = modules.without_ptx.first().map(|first| no_ptx(path, first, modules.without_ptx.len()));
    if modules.found.is_empty() {
        let empty = || Problem::new(path, "it holds no kernels", "Name a file that has a __global__ function.");
        let unmatched = request.kernel.as_ref().zip(modules.passed_over);
        let unmatched = unmatched.map(|(pattern, example)| no_such_kernel(path, pattern, &example));
        return Err(lack.or(unmatched).or(listed.errors.first().cloned()).unwrap_or_else(empty));
    }
    // That a file has no cubin is no trouble where its PTX is used.
    let errors = listed.errors.iter().filter(|_| modules.found.iter().all(|module| !module.shipped.is_empty()));
    errors.cloned().chain(lack).for_each(|problem| (setting.notify)(Notice::Warning(problem)));

    let mut kernels = Vec::new();
    let mut failures = Vec::new();
    for (at, module) in modules.found.iter().enumerate() {
        if at > 0 && Instant::now() >= setting.deadline {
            let left = count(modules.found[at..].iter().map(|module| module.names.len()).sum(), "kernel");
            let cause = format!("the time limit left {left} untried");
            failures.push(Problem::new(path, cause, "Choose fewer with --kernel, or raise --time-limit."));
            break;
        }
        match bench::with_module(setting, &request, module, |bench| setting.run(bench)) {
            Ok(Some(tried)) => kernels.extend(tried),
            Err(problem) if !setting.cancel.is_cancelled() => failures.push(problem),
            Ok(None) | Err(_) => return Ok(None),
        }
    }
    if let Some(failure) = failures.first().filter(|_| kernels.is_empty()) {
        return Err(failure.clone());
    }
    failures.into_iter().for_each(|problem| (setting.notify)(Notice::Warning(problem)));
    Ok(Some(kernels))
}

#[derive(Default)]
struct Listed {
    entries: Vec<Arc<Entry>>,
    errors: Vec<Problem>,
}

impl Listed {
    fn at(setting: &Setting, request: &Request, path: &Path) -> Self {
        let request = Request { paths: vec![path.to_owned()], ..request.clone() };
        let workbench = setting.workbench;
        let mut listed = Self::default();
        load::list(&request, &workbench.memory, &workbench.compiler, setting.cancel, &mut |found| match found {
            Found::Kernels(more) => listed.entries.extend(more),
            Found::Error(problem) => listed.errors.push(problem),
            Found::Warning(problem) => (setting.notify)(Notice::Warning(problem)),
            Found::Stage(_) | Found::Copies(_) | Found::Progress { .. } => {}
        });
        listed
    }
}

fn no_ptx(path: &Path, first: &Entry, kernels: usize) -> Problem {
    let target = first.info.arch.map(|arch| format!(" ({arch})")).unwrap_or_default();
    let others = if kernels > 1 { format!(" and {} more", kernels - 1) } else { String::new() };
    let cause = format!("it holds no PTX to try changes on, for {}{target}{others}", shorten(first.demangled(), 40));
    let remedy = match first.info.arch {
        _ if first.is_tritons() => "Keep the .ptx file that Triton writes beside the cubin.".to_owned(),
        Some(arch) => {
            let compute = format!("compute_{}{}", arch.sm, String::from_iter(arch.suffix));
            format!("Name the .cu file, or build with -gencode arch={compute},code={compute} as well.")
        }
        None => "Name the .cu or .ptx file.".to_owned(),
    };
    Problem::new(path, cause, remedy)
}

/// Whether it was built with nvcc, so that its author has nvcc's arguments to change, and not ptxas's.
pub(super) fn is_nvccs(base: &Build) -> bool {
    matches!(Language::of(&base.analysis.kernel), Language::Cuda | Language::Cutlass)
}

/// Names an option of ptxas by what the author of a CUDA kernel would write.
pub(super) fn retitle(proposal: &mut Proposal, base: &Build, launch: Launch) {
    let kernel = &base.analysis.kernel;
    // Launch bounds outrank nvcc's cap, so it is they that must change.
    let keeps_bounds = kernel.info.block_size.is_some_and(|own| launch.block_size.is_none_or(|asked| asked == own));
    match proposal.recipe.register_cap {
        Some(cap) if keeps_bounds => proposal.title = spell_cap(kernel, launch, cap),
        Some(_) => {}
        None => proposal.title = proposal.recipe.arguments(true).join(" "),
    }
}
