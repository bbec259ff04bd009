//! Compiles what might mend each kernel's findings, and keeps what did.

mod bench;
mod shipped;
mod siblings;

pub use shipped::Basis;
pub use siblings::Siblings;

use super::{Notice, Subject, Workbench};
use crate::analysis::{Analysis, Launch};
use crate::insight::Insight;
use crate::load::{Entry, Sources};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use crate::trial::{Measured, Outcome, Proposal, Recipe, Scene, propose};
use bench::Bench;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

pub const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Several changes at once must beat the best of them by this much.
const WORTH_COMBINING: f64 = 0.97;
/// To lead, a change that can alter results must save this much more of the original's time than one that cannot.
const WORTH_A_RISK: f64 = 0.05;

pub struct TriedKernel {
    pub base: Build,
    pub basis: Basis,
    /// Those that helped, the best first.
    pub trials: Vec<Trial>,
    pub rejects: Vec<Reject>,
    /// Its file has other kernels, which the same change may reach.
    pub has_neighbours: bool,
}

pub struct Build {
    pub entry: Arc<Entry>,
    pub analysis: Analysis,
    pub measured: Measured,
}

pub struct Trial {
    pub proposal: Proposal,
    /// For `git apply` in the working directory.
    pub patch: Option<String>,
    /// To add after the compiler's own.
    pub arguments: Vec<String>,
    pub build: Build,
    pub outcome: Outcome,
    pub siblings: Siblings,
}

pub struct Reject {
    pub title: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoGain,
    NoBetterTogether,
    DidNotCompile,
    OutOfTime,
}

/// What one run of trials shares.
struct Setting<'a> {
    workbench: &'a Workbench,
    launch: Launch,
    deadline: Instant,
    cancel: &'a Cancel,
    notify: &'a (dyn Fn(Notice) + Sync),
    /// In compiles, of which the base is the first.
    finished: AtomicU64,
}

/// The trials of one source, or of one PTX text.
struct Run<'a> {
    setting: &'a Setting<'a>,
    bench: &'a Bench<'a>,
}

impl Setting<'_> {
    fn run(&self, bench: &Bench) -> Option<Vec<TriedKernel>> {
        Run { setting: self, bench }.all().filter(|_| !self.cancel.is_cancelled())
    }
}

impl Workbench {
    /// The time limit counts from now, and stops only the trials. `None` if the job was cancelled, or a kernel
    /// could not be read, as `notify` has been told.
    pub fn try_fixes(
        &self,
        subject: Subject,
        launch: Launch,
        time_limit: Duration,
        cancel: &Cancel,
        notify: &(dyn Fn(Notice) + Sync),
    ) -> Result<Option<Vec<TriedKernel>>, Problem> {
        let deadline = Instant::now() + time_limit;
        let (request, path) = self.request_for(subject);
        if let Some(warning) = self.due_build().map(|build| build.run(cancel)).transpose()?.flatten() {
            notify(Notice::Warning(warning));
        }
        notify(Notice::Compiling { done: 0, total: 1 });
        let setting = Setting { workbench: self, launch, deadline, cancel, notify, finished: AtomicU64::new(1) };
        match request.language_of(path) {
            Some(language) => bench::with_source(&setting, &request, path, language, |bench| setting.run(bench)),
            None => shipped::try_all(&setting, subject),
        }
    }
}

impl Run<'_> {
    fn all(&self) -> Option<Vec<TriedKernel>> {
        let bases: Vec<Build> = self.analyse(&self.bench.kernels).into_iter().collect::<Option<_>>()?;
        let has_neighbours = self.bench.has_several_kernels;
        let start = |base: Build| {
            let basis = self.bench.shipped.map_or(Basis::Source, |shipped| Basis::of(&base.entry, shipped));
            TriedKernel { base, basis, trials: Vec::new(), rejects: Vec::new(), has_neighbours }
        };
        let mut kernels = Vec::from_iter(bases.into_iter().map(start));

        let singles = kernels.iter().map(|kernel| self.proposals(&kernel.base)).collect();
        self.round(&mut kernels, singles);
        let winners = |kernel: &TriedKernel| Proposal::together(kernel.trials.iter().map(|trial| &trial.proposal));
        let combinations = kernels.iter().map(|kernel| Vec::from_iter(winners(kernel))).collect();
        self.round(&mut kernels, combinations);
        self.check_siblings(&mut kernels);
        Some(kernels)
    }

    fn proposals(&self, base: &Build) -> Vec<Proposal> {
        let sources = Sources::new(self.setting.workbench.request.source_roots.clone());
        let insight = Insight::named(&base.analysis, &sources.program(&base.entry));
        let read = |file: &str| self.bench.text_of(file.as_ref());
        let mut proposals = propose(&Scene::new(
            &base.analysis,
            &insight,
            self.setting.launch,
            self.bench.has_front_end.then_some(read),
        ));
        if self.is_shipped_cuda(base) {
            proposals.iter_mut().for_each(|proposal| shipped::retitle(proposal, base, self.setting.launch));
        }
        proposals
    }

    fn is_shipped_cuda(&self, base: &Build) -> bool {
        self.bench.shipped.is_some() && shipped::is_nvccs(base)
    }

    fn analyse(&self, entries: &[Arc<Entry>]) -> Vec<Option<Build>> {
        let build = |entry: &Arc<Entry>, analysis| Build {
            entry: entry.clone(),
            measured: Measured::of(&analysis, self.setting.launch),
            analysis,
        };
        self.setting.workbench.analyse_all(entries, self.setting.cancel, build, self.setting.notify)
    }

    /// `proposals` has a list for each kernel.
    fn round(&self, kernels: &mut [TriedKernel], proposals: Vec<Vec<Proposal>>) {
        let numbered =
            proposals.into_iter().enumerate().flat_map(|(kernel, own)| own.into_iter().map(move |it| (kernel, it)));
        let wanted = Vec::from_iter(numbered);
        let orders = Vec::from_iter(wanted.iter().map(|(kernel, it)| (&*kernels[*kernel].base.entry, &it.recipe)));
        let compiled = self.bench.compile_all(&orders, self.setting);
        let entries = Vec::from_iter(compiled.iter().flatten().cloned());
        let mut builds = self.analyse(&entries).into_iter();
        let bests = Vec::from_iter(kernels.iter().map(|kernel| kernel.trials.first().map(Trial::cost)));
        for ((index, proposal), compiled) in wanted.into_iter().zip(compiled) {
            let kernel = &mut kernels[index];
            let title = proposal.title.clone();
            let built = compiled.and_then(|_| builds.next().flatten().ok_or(Reason::DidNotCompile));
            let trial = built.map(|build| self.trial(proposal, &kernel.base, build));
            let beats_its_parts =
                |trial: &Trial| bests[index].is_none_or(|best| trial.cost() <= best * WORTH_COMBINING);
            match trial {
                Ok(trial) if trial.outcome.helps && beats_its_parts(&trial) => kernel.trials.push(trial),
                Ok(_) if bests[index].is_some() => {
                    kernel.rejects.push(Reject { title, reason: Reason::NoBetterTogether })
                }
                Ok(_) => kernel.rejects.push(Reject { title, reason: Reason::NoGain }),
                Err(reason) => kernel.rejects.push(Reject { title, reason }),
            }
        }
        for kernel in kernels {
            kernel.trials.sort_by(|one, other| {
                other.outcome.is_rescue.cmp(&one.outcome.is_rescue).then(one.rank().total_cmp(&other.rank()))
            });
            // Two caps that are both roomy enough give one result.
            kernel.trials.dedup_by(|later, earlier| {
                later.build.measured.figures == earlier.build.measured.figures
                    && later.proposal.concerns == earlier.proposal.concerns
            });
        }
    }

    fn arguments(&self, recipe: &Recipe, base: &Build) -> Vec<String> {
        if !self.is_shipped_cuda(base) {
            return recipe.arguments(self.bench.has_front_end);
        }
        // nvcc's own cap changes the PTX too, which the trial did not. But only it can replace another of its kind.
        if self.bench.has_recorded_cap {
            return recipe.arguments(true);
        }
        recipe.arguments(false).iter().map(|argument| format!("-Xptxas={argument}")).collect()
    }

    fn trial(&self, proposal: Proposal, base: &Build, build: Build) -> Trial {
        Trial {
            outcome: Outcome::of(&proposal, &base.measured, &build.measured),
            patch: self.bench.patch(&proposal.recipe),
            arguments: self.arguments(&proposal.recipe, base),
            proposal,
            build,
            siblings: Siblings::None,
        }
    }
}

impl Trial {
    /// Its patch is for a file outside the working directory, which `git apply` takes only with `--unsafe-paths`.
    pub fn leaves_folder(&self) -> bool {
        self.patch.iter().flat_map(|patch| patch.lines()).any(|line| line.starts_with("+++ b/../"))
    }

    fn rank(&self) -> f64 {
        self.cost() + if self.proposal.changes_results() { WORTH_A_RISK } else { 0.0 }
    }

    fn cost(&self) -> f64 {
        self.outcome.cost(&self.build.measured)
    }
}
