//! Compiles a source at each register cap where occupancy changes.

use super::{Job, Language, arguments, find, operand};
use crate::analysis::{Launch, Multiprocessor, Occupancy};
use crate::load::file::Outcome;
use crate::load::{Cancel, Entry, Found, Problem, Request, index};
use crate::sass::{KernelInfo, Variant};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The most registers that a thread can have.
const UNCAPPED: u32 = 255;

pub struct Sweep {
    pub kernels: Vec<SweptKernel>,
    pub warnings: Vec<Problem>,
}

pub struct SweptKernel {
    /// Its build under no cap, which says what it would like to have.
    pub uncapped: Arc<Entry>,
    /// By cap. ptxas refuses a cap that one instruction's operands exceed.
    pub steps: BTreeMap<u32, Result<Arc<Entry>, Problem>>,
}

/// ptxas, ready to run on one PTX file.
struct Assembler<'a> {
    job: &'a Job<'a>,
    ptxas: PathBuf,
    options: Vec<String>,
    ptx: PathBuf,
    runs: AtomicU64,
}

impl Sweep {
    /// Sweeps the kernels that `request` selects in the source at `path`.
    pub(in crate::load) fn of(
        request: &Request,
        path: &Path,
        launch: Launch,
        cancel: &Cancel,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self, Problem> {
        let language = Language::of(path).ok_or_else(|| {
            Problem::new(path, "a sweep compiles its input, and this is no source", "Name a .cu or .ptx file.")
        })?;
        progress(0, 1);
        let job = Job::new(request, path, language, cancel)?;
        let (assembler, mut log) = Assembler::prepare(&job)?;
        let (first, messages) = assembler.assemble(UNCAPPED, &[])?;
        log.extend(messages.iter().cloned());
        let kernels: Vec<&Arc<Entry>> = first.entries().filter(|entry| entry.info.is_entry != Some(false)).collect();
        let Some(arch) = kernels.first().map(|entry| entry.info.arch) else {
            let empty =
                || Problem::new(path, "it holds no kernels", "Define a __global__ function, or instantiate one.");
            return Err(index::no_match(request, path, &first.passed_over).unwrap_or_else(empty));
        };
        let mut warnings = job.warnings(log, arch);

        let mut wanted = BTreeMap::<u32, Vec<&str>>::new();
        for entry in &kernels {
            let caps = caps(&entry.info, launch).map_err(|(cause, remedy)| Problem::new(path, cause, remedy))?;
            caps.into_iter().for_each(|cap| wanted.entry(cap).or_default().push(&entry.info.name));
        }
        let (done, total) = (AtomicU64::new(0), wanted.len() as u64 + 1);
        let advance = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
        advance();
        let is_whole = |names: &[&str]| names.len() == kernels.len() && first.passed_over.example_name.is_none();
        let assemble = |(&cap, names): (&u32, &Vec<&str>)| {
            let built = match cap {
                UNCAPPED => Ok((first.clone(), Vec::new())),
                _ => assembler.assemble(cap, if is_whole(names) { &[] } else { names }),
            };
            let builds = match built {
                // One kernel that cannot fit must not cost the others their step.
                Err(_) if names.len() > 1 => {
                    names.par_iter().map(|&name| (vec![name.to_owned()], assembler.assemble(cap, &[name]))).collect()
                }
                built => vec![(names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>(), built)],
            };
            advance();
            (cap, builds)
        };
        let mut steps = HashMap::<String, BTreeMap<_, _>>::new();
        for (cap, builds) in wanted.par_iter().map(assemble).collect::<Vec<_>>() {
            for (names, built) in builds {
                let mut entries = HashMap::new();
                if let Ok((outcome, log)) = &built {
                    entries.extend(outcome.entries().map(|entry| (&entry.info.name, entry)));
                    let news: Vec<String> = log.iter().filter(|line| !messages.contains(line)).cloned().collect();
                    let cause = format!("ptxas printed messages at cap {cap}");
                    let warning = Problem::new(path, cause, "It compiled all the same.");
                    warnings.extend((!news.is_empty()).then(|| warning.with_log(news)));
                }
                let lost = || Problem::new(path, "ptxas left the kernel out", "Check its arguments.");
                for name in names {
                    let failure = || built.as_ref().err().cloned().unwrap_or_else(lost);
                    let step = entries.get(&name).map(|&entry| entry.clone()).ok_or_else(failure);
                    steps.entry(name).or_default().insert(cap, step);
                }
            }
        }
        let swept = |entry: &Arc<Entry>| SweptKernel {
            uncapped: entry.clone(),
            steps: steps.remove(&entry.info.name).unwrap_or_default(),
        };
        Ok(Self { kernels: kernels.into_iter().map(swept).collect(), warnings })
    }
}

/// The caps at which occupancy changes, up to the first that leaves the kernel all that it wants.
fn caps(uncapped: &KernelInfo, launch: Launch) -> Result<Vec<u32>, (String, &'static str)> {
    let unknown = || ("the occupancy limits of its architecture are unknown".to_owned(), "Choose another --arch.");
    let multiprocessor = uncapped.arch.and_then(Multiprocessor::of).ok_or_else(unknown)?;
    let mut caps: Vec<u32> = match Occupancy::of(uncapped, launch) {
        Some(occupancy) => occupancy.steps().iter().map(|step| step.registers).collect(),
        None => multiprocessor.register_steps().map(|(registers, _)| registers).collect(),
    };
    if caps.is_empty() {
        let cause = format!("no block of {:.200} fits on a multiprocessor at any cap", uncapped.name);
        return Err((cause, "Lower --dynamic-shared or --block-size."));
    }
    caps.truncate(caps.partition_point(|&cap| cap < uncapped.registers.unwrap_or(UNCAPPED)) + 1);
    Ok(caps)
}

impl<'a> Assembler<'a> {
    /// Compiles CUDA to PTX, and returns what nvcc printed.
    fn prepare(job: &'a Job<'a>) -> Result<(Self, Vec<String>), Problem> {
        let (ptxas, options, ptx, log) = match job.language {
            Language::Ptx => {
                let options = std::iter::once("-lineinfo".to_owned()).chain(job.arguments.clone()).collect();
                (job.compiler.clone(), options, operand(job.path), Vec::new())
            }
            Language::Cuda => {
                let ptx = job.file("source.ptx");
                let plan = job.run(job.command().args(["--dryrun", "-cubin"])).map_err(|problem| {
                    let is_several = problem.cause.contains("multiple GPU");
                    let remedy = "A sweep is for one target: choose it with --arch.".to_owned();
                    if is_several { Problem { remedy, ..problem } } else { problem }
                })?;
                let options = arguments::ptxas_options(&plan).ok_or_else(|| {
                    Problem::new(job.path, "with these arguments nvcc makes no SASS", "Choose a target with --arch.")
                })?;
                let log = job.run(job.command().args(["-ptx", "-o"]).arg(&ptx))?;
                // Only nvcc's own ptxas is sure to know its version of PTX.
                let own = plan.iter().find_map(|line| line.strip_prefix("#$ _HERE_="));
                let own = own.map(|folder| Path::new(folder).join("ptxas")).filter(|ptxas| ptxas.is_file());
                (own.map_or_else(|| find("ptxas", job.path), Ok)?, options, ptx, log)
            }
        };
        let (_, options) = arguments::take(&options, &["-maxrregcount", "--maxrregcount"]);
        Ok((Self { job, ptxas, options, ptx, runs: AtomicU64::new(0) }, log))
    }

    /// Builds the kernels in `only`, or all if it is empty, and returns what ptxas printed.
    fn assemble(&self, cap: u32, only: &[&str]) -> Result<(Outcome, Vec<String>), Problem> {
        let output = self.job.file(&format!("{}.cubin", self.runs.fetch_add(1, Ordering::Relaxed)));
        let mut command = Command::new(&self.ptxas);
        // Launch bounds outrank the cap unless they are overridden. They still give the block size.
        command.args(&self.options).arg(format!("-maxrregcount={cap}")).arg("--override-directive-values");
        command.args(only.iter().flat_map(|name| ["-e", name])).arg(&self.ptx).arg("-o").arg(&output);
        let mut log = self.job.run(&mut command)?;
        log.retain(|line| !line.contains("Overriding"));
        let outcome = self.job.read(&output, Some(Variant::Cap(cap)))?;
        match outcome.found.iter().find(|found| matches!(found, Found::Error(_))) {
            Some(Found::Error(problem)) => Err(problem.clone()),
            _ => Ok((outcome, log)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sass::Arch;

    fn caps_of(registers: u32, block_size: Option<u32>, shared: u32) -> Option<Vec<u32>> {
        let (arch, registers) = (Some(Arch::new(90)), Some(registers));
        let launch = Launch { block_size, dynamic_shared_bytes: Some(shared) };
        caps(&KernelInfo { arch, registers, ..KernelInfo::default() }, launch).ok()
    }

    #[test]
    fn only_caps_that_can_matter_are_tried() {
        assert_eq!(caps_of(146, Some(256), 0), Some(vec![32, 40, 48, 64, 80, 128, 255]));
        assert_eq!(caps_of(64, Some(256), 0), Some(vec![32, 40, 48, 64]));
        assert_eq!(caps_of(146, Some(1024), 0), Some(vec![32, 64]));
        assert_eq!(caps_of(146, Some(256), 100_000), Some(vec![128, 255]));
        assert_eq!(caps_of(60, None, 0), Some(vec![32, 40, 48, 56, 64]));
        assert_eq!(caps_of(60, Some(256), 1 << 20), None);
    }
}
