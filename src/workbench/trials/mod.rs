//! Compiles what might mend each kernel's findings, and keeps what did.

mod bench;

use super::{Notice, Subject, Workbench};
use crate::analysis::{Analysis, Launch};
use crate::insight::Insight;
use crate::load::{Entry, Sources};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use crate::trial::{Measured, Outcome, Proposal, Scene, propose};
use bench::Bench;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Several changes at once must beat the best of them by this much.
const WORTH_COMBINING: f64 = 0.97;

pub struct TriedKernel {
    pub base: Build,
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
struct Run<'a> {
    workbench: &'a Workbench,
    bench: &'a Bench<'a>,
    launch: Launch,
    deadline: Instant,
    cancel: &'a Cancel,
    notify: &'a (dyn Fn(Notice) + Sync),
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
        bench::with_bench(&request, path, cancel, notify, |bench| {
            let run = Run { workbench: self, bench, launch, deadline, cancel, notify };
            run.all().filter(|_| !cancel.is_cancelled())
        })
    }
}

impl Run<'_> {
    fn all(&self) -> Option<Vec<TriedKernel>> {
        let bases: Vec<Build> = self.analyse(&self.bench.kernels).into_iter().collect::<Option<_>>()?;
        let has_neighbours = self.bench.has_several_kernels;
        let start = |base| TriedKernel { base, trials: Vec::new(), rejects: Vec::new(), has_neighbours };
        let mut kernels = Vec::from_iter(bases.into_iter().map(start));

        let singles = kernels.iter().map(|kernel| self.proposals(&kernel.base)).collect();
        self.round(&mut kernels, singles);
        let winners = |kernel: &TriedKernel| Proposal::together(kernel.trials.iter().map(|trial| &trial.proposal));
        let combinations = kernels.iter().map(|kernel| Vec::from_iter(winners(kernel))).collect();
        self.round(&mut kernels, combinations);
        Some(kernels)
    }

    fn proposals(&self, base: &Build) -> Vec<Proposal> {
        let sources = Sources::new(self.workbench.request.source_roots.clone());
        let insight = Insight::named(&base.analysis, &sources.program(&base.entry));
        let read = |file: &str| self.bench.text_of(file.as_ref());
        propose(&Scene::new(&base.analysis, &insight, self.launch, self.bench.has_front_end.then_some(read)))
    }

    fn analyse(&self, entries: &[Arc<Entry>]) -> Vec<Option<Build>> {
        let build = |entry: &Arc<Entry>, analysis| Build {
            entry: entry.clone(),
            measured: Measured::of(&analysis, self.launch),
            analysis,
        };
        self.workbench.analyse_all(entries, self.cancel, build, self.notify)
    }

    /// `proposals` has a list for each kernel.
    fn round(&self, kernels: &mut [TriedKernel], proposals: Vec<Vec<Proposal>>) {
        let numbered =
            proposals.into_iter().enumerate().flat_map(|(kernel, own)| own.into_iter().map(move |it| (kernel, it)));
        let wanted = Vec::from_iter(numbered);
        let orders = Vec::from_iter(wanted.iter().map(|(kernel, it)| (&*kernels[*kernel].base.entry, &it.recipe)));
        let compiled = self.bench.compile_all(&orders, self.deadline, self.notify);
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
                other.outcome.is_rescue.cmp(&one.outcome.is_rescue).then(one.cost().total_cmp(&other.cost()))
            });
        }
    }

    fn trial(&self, proposal: Proposal, base: &Build, build: Build) -> Trial {
        Trial {
            outcome: Outcome::of(&proposal, &base.measured, &build.measured),
            patch: self.bench.patch(&proposal.recipe),
            arguments: proposal.recipe.arguments(self.bench.has_front_end),
            proposal,
            build,
        }
    }
}

impl Trial {
    fn cost(&self) -> f64 {
        self.outcome.cost(&self.build.measured)
    }
}
