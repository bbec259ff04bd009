//! Listing the input, opening a kernel, and doing both again after a rebuild.

use crate::analysis::{Analysis, Figures};
use crate::load::Entry;
use crate::problem::Problem;
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::jobs::{Generation, Kind, Task};
use crate::tui::kernel_view::KernelView;
use crate::tui::outbox::{Effect, Outbox};
use crate::workbench::builds::{Build, Catalog, Entries, Fate, Findings, fate};
use crate::workbench::{Found, Stage};
use std::sync::Arc;

/// A pass over the input that is under way.
pub struct Load {
    generation: Generation,
    pub stage: Stage,
    pub progress: Option<(u64, u64)>,
    pub seconds: u64,
    /// A reload gathers here and replaces the catalog at its end. A first load fills the catalog as it goes.
    pub staged: Option<Findings>,
    /// The input changed meanwhile, so one more load follows.
    pub again: bool,
    /// The user asked for it, and so gets even a build that looks incomplete.
    pub forced: bool,
}

pub struct Opening {
    generation: Generation,
    pub entry: Arc<Entry>,
    pub purpose: Purpose,
}

pub enum Purpose {
    Visit,
    /// A new build of the kernel in view.
    Refresh {
        forced: bool,
    },
    /// A build that is already analysed: an earlier one, or a sweep's.
    Recall(Arc<Build>),
}

#[derive(Default)]
pub struct Loading {
    pub catalog: Catalog,
    pub load: Option<Load>,
    pub opening: Option<Opening>,
    /// Why the view may not be the latest build.
    pub stale: Option<String>,
    pub watch_failure: Option<Problem>,
    /// The input's kernels when the one in view was last found among them.
    peers: Entries,
}

impl Loading {
    /// Whether another kernel is on its way to replace the one in view.
    pub fn is_visiting(&self) -> bool {
        self.opening.as_ref().is_some_and(|opening| matches!(opening.purpose, Purpose::Visit))
    }

    /// The catalog's position of the kernel in view, or of the one that is on its way.
    pub fn position(&self, view: Option<&KernelView>) -> Option<usize> {
        let coming = self.opening.as_ref().filter(|_| self.is_visiting()).map(|opening| &opening.entry);
        self.catalog.position(coming.or(view.map(|view| &view.followed))?)
    }

    pub fn step_kernel(&mut self, by: isize, view: Option<&KernelView>, out: &mut Outbox) {
        let entries = self.catalog.entries();
        if entries.len() < 2 {
            return out.say("There is no other kernel");
        }
        let next =
            self.position(view).map_or(0, |position| (position as isize + by).rem_euclid(entries.len() as isize));
        self.visit(entries[next as usize].clone(), out);
    }

    pub fn start_load(&mut self, forced: bool, view: Option<&KernelView>, out: &mut Outbox) {
        let staged = if view.is_none() && self.catalog.entries().is_empty() {
            self.catalog.replace(Findings::default());
            None
        } else {
            Some(Findings::default())
        };
        let generation = out.start(Task::Index { rebuilds: forced });
        self.load =
            Some(Load { generation, stage: Stage::Reading, progress: None, seconds: 0, staged, again: false, forced });
    }

    pub fn reload(&mut self, forced: bool, view: Option<&KernelView>, out: &mut Outbox) {
        match &mut self.load {
            // A compile of older text is not worth waiting for, and starting another cancels it.
            Some(load) if load.stage != Stage::Reading => {
                let forced = forced || load.forced;
                self.start_load(forced, view, out);
            }
            Some(load) => {
                load.again = true;
                load.forced |= forced;
            }
            None => self.start_load(forced, view, out),
        }
    }

    pub fn on_change(&mut self, outcome: Result<(), Problem>, view: Option<&KernelView>, out: &mut Outbox) {
        match outcome {
            Ok(()) => self.reload(false, view, out),
            Err(problem) => {
                out.warn(problem.to_string());
                self.watch_failure = Some(problem);
            }
        }
    }

    /// Returns how many kernels the catalog had, if it has just been given more.
    pub fn on_found(
        &mut self,
        generation: Generation,
        found: Found,
        view: Option<&KernelView>,
        out: &mut Outbox,
    ) -> Option<usize> {
        let load = self.load.as_mut().filter(|load| load.generation == generation)?;
        let is_first = load.staged.is_none();
        let findings = load.staged.as_mut().unwrap_or(&mut self.catalog.found);
        match found {
            Found::Stage(stage) if load.again && stage != Stage::Reading => {
                let forced = load.forced;
                self.start_load(forced, view, out);
            }
            Found::Stage(stage) => load.stage = stage,
            Found::Error(problem) => findings.errors.push(problem),
            Found::Copies(copies) => findings.copies.extend(copies),
            Found::Warning(problem) => findings.warnings.push(problem),
            Found::Progress { done, total } => load.progress = Some((done, total)),
            Found::Kernels(entries) => {
                let before = findings.entries.len();
                Arc::make_mut(&mut findings.entries).extend(entries);
                return is_first.then_some(before);
            }
        }
        None
    }

    pub fn on_waited(&mut self, generation: Generation, seconds: u64) {
        if let Some(load) = self.load.as_mut().filter(|load| load.generation == generation) {
            load.seconds = seconds;
        }
    }

    /// The load that has just ended, unless another has replaced it.
    pub fn finish_load(&mut self, generation: Generation) -> Option<Load> {
        self.load.take_if(|load| load.generation == generation)
    }

    pub fn finish_opening(&mut self, generation: Generation) -> Option<Opening> {
        self.opening.take_if(|opening| opening.generation == generation)
    }

    /// The kernel in view is one of the catalog's as it is now.
    pub fn mark_current(&mut self) {
        self.peers = self.catalog.with_copies().into();
        self.stale = None;
    }

    /// Follows the kernel in view, or the one on its way, into a new catalog. Returns its entry if it is unchanged.
    pub fn follow(
        &mut self,
        view: Option<&KernelView>,
        forced: bool,
        cx: &Context<'_>,
        out: &mut Outbox,
    ) -> Option<Arc<Entry>> {
        let coming = self.opening.as_ref().filter(|_| self.is_visiting());
        let coming = coming.and_then(|opening| self.catalog.successor(&opening.entry));
        self.stop_opening(out);
        if let Some(position) = coming {
            self.visit(self.catalog.entries()[position].clone(), out);
            return None;
        }
        let view = view?;
        match fate(&view.followed, &self.peers, &self.catalog) {
            Fate::Unchanged(entry) => {
                self.mark_current();
                out.say("Reloaded: this kernel is unchanged");
                return Some(entry);
            }
            Fate::Rebuilt(entry) => {
                let generation = out.start(Task::Open(entry.clone(), Some(view.build.clone())));
                self.opening = Some(Opening { generation, entry, purpose: Purpose::Refresh { forced } });
            }
            Fate::Gone(error) => {
                let reason = match error {
                    Some(error) if error.log.is_empty() => error.to_string(),
                    Some(_) => format!("The new one failed: {} shows why", cx.key(Command::Messages)),
                    None => format!(
                        "This kernel is no longer in the input. Press {} to pick another",
                        cx.key(Command::Kernels)
                    ),
                };
                self.go_stale(reason, out);
            }
        }
        None
    }

    pub fn visit(&mut self, entry: Arc<Entry>, out: &mut Outbox) {
        let generation = out.start(Task::Open(entry.clone(), None));
        self.opening = Some(Opening { generation, entry, purpose: Purpose::Visit });
    }

    pub fn recall(&mut self, build: Arc<Build>, view: &KernelView, out: &mut Outbox) {
        if self.opening.as_ref().is_some_and(|opening| matches!(opening.purpose, Purpose::Refresh { .. })) {
            return out.say("A new build is on its way. Try again when it is here");
        }
        let generation = out.start(Task::Recall(build.clone(), view.build.clone()));
        self.opening = Some(Opening { generation, entry: build.entry.clone(), purpose: Purpose::Recall(build) });
    }

    pub fn stop_opening(&mut self, out: &mut Outbox) {
        if self.opening.is_some() {
            self.opening = None;
            out.push(Effect::Stop(Kind::Open));
        }
    }

    pub fn go_stale(&mut self, reason: String, out: &mut Outbox) {
        self.stale = Some(reason);
        out.notice = None;
    }

    pub fn record(&mut self, fingerprint: u128, figures: Result<Figures, Problem>) {
        match figures {
            Ok(figures) => _ = self.catalog.figures.insert(fingerprint, figures),
            Err(problem) => _ = self.catalog.failures.insert(fingerprint, problem),
        }
    }

    /// With nothing to show and no rebuild to wait for, the error belongs in the shell.
    pub fn fail_if_hopeless(&self, view: Option<&KernelView>, is_watching: bool, out: &mut Outbox) {
        if is_watching || self.load.is_some() || view.is_some() {
            return;
        }
        if let Some(problem) = self.catalog.reason_for_nothing() {
            out.push(Effect::Fail(problem.clone()));
        }
    }
}

/// Half of a text listing still parses; what gives it away is a caveat that the last build did not have.
pub fn why_incomplete(entry: &Entry, old: &Analysis, new: &Analysis, cx: &Context<'_>) -> Option<String> {
    let old = &old.kernel.code.caveats;
    let new = &new.kernel.code.caveats;
    if new.len() <= old.len() {
        return None;
    }
    let caveat = new.iter().find(|caveat| !old.contains(caveat)).unwrap_or(&new[0]);
    Some(format!(
        "{} looks incomplete: {caveat}. Press {} to open it anyway",
        entry.path.display(),
        cx.key(Command::Reload)
    ))
}
