//! Listing the input, opening a kernel, and doing both again after a rebuild.

use super::app::{App, Effect, Overlay};
use super::builds::Build;
use super::catalog::{Findings, Summary};
use super::command::Command;
use super::follow;
use super::jobs::{Generation, Kind, Opened, Task};
use super::kernel_view::KernelView;
use super::pages::Page;
use crate::load::Entry;
use crate::problem::Problem;
use crate::workbench::{Found, Stage};
use std::sync::Arc;

/// A pass over the input that is under way.
pub struct Load {
    generation: Generation,
    pub stage: Stage,
    pub progress: Option<(u64, u64)>,
    /// A reload gathers here and replaces the catalog at its end. A first load fills the catalog as it goes.
    staged: Option<Findings>,
    /// The input changed meanwhile, so one more load follows.
    again: bool,
    /// The user asked for it, and so gets even a build that looks incomplete.
    forced: bool,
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

impl App {
    pub fn start_load(&mut self, forced: bool) {
        let staged = if self.view.is_none() && self.catalog.entries().is_empty() {
            self.catalog.replace(Findings::default());
            None
        } else {
            Some(Findings::default())
        };
        let generation = self.outbox.start(Task::Index { rebuilds: forced });
        self.load = Some(Load { generation, stage: Stage::Reading, progress: None, staged, again: false, forced });
    }

    pub fn reload(&mut self, forced: bool) {
        match &mut self.load {
            // A compile of older text is not worth waiting for, and starting another cancels it.
            Some(load) if load.stage != Stage::Reading => {
                let forced = forced || load.forced;
                self.start_load(forced);
            }
            Some(load) => (load.again, load.forced) = (true, load.forced || forced),
            None => self.start_load(forced),
        }
    }

    pub fn on_change(&mut self, outcome: Result<(), Problem>) {
        match outcome {
            Ok(()) => self.reload(false),
            Err(problem) => {
                self.warn(problem.to_string());
                self.watch_failure = Some(problem);
            }
        }
    }

    pub fn on_found(&mut self, generation: Generation, found: Found) {
        let Some(load) = self.load.as_mut().filter(|load| load.generation == generation) else { return };
        let is_first = load.staged.is_none();
        let findings = load.staged.as_mut().unwrap_or(&mut self.catalog.found);
        match found {
            Found::Stage(stage) if load.again && stage != Stage::Reading => {
                let forced = load.forced;
                self.start_load(forced);
            }
            Found::Stage(stage) => load.stage = stage,
            Found::Error(problem) => findings.errors.push(problem),
            Found::Warning(problem) => findings.warnings.push(problem),
            Found::Progress { done, total } => load.progress = Some((done, total)),
            Found::Kernels(entries) => {
                let before = findings.entries.len();
                Arc::make_mut(&mut findings.entries).extend(entries);
                if is_first {
                    self.picker.on_more_entries();
                    self.picker.is_open |= before < 2 && findings.entries.len() >= 2 && self.view.is_none();
                }
            }
        }
    }

    pub fn on_indexed(&mut self, generation: Generation) {
        let Some(load) = self.load.take_if(|load| load.generation == generation) else { return };
        if let Some(staged) = load.staged {
            self.adopt(staged, load.forced);
        } else {
            self.peers = self.catalog.found.entries.clone();
        }
        self.show_failures();
        if self.view.is_none() && self.opening.is_none() {
            self.picker.is_open = self.catalog.entries().len() > 1;
            if let [only] = self.catalog.entries() {
                self.open(only.clone(), Purpose::Visit);
            }
        }
        if load.again {
            self.start_load(load.forced);
        }
        self.fail_if_hopeless();
    }

    /// Puts what a failed compiler or build printed over the view, and takes it away once they succeed.
    fn show_failures(&mut self) {
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Page(page) if page.is_failure));
        let failures = Vec::from_iter(self.catalog.found.errors.iter().filter(|error| !error.log.is_empty()));
        if !failures.is_empty() && !matches!(self.overlay, Some(Overlay::Prompt(_))) {
            self.overlay = Some(Overlay::Page(Page::failures("The build failed", &failures)));
        }
    }

    /// Makes a reload's findings the catalog, and follows the kernel in view into them.
    fn adopt(&mut self, found: Findings, forced: bool) {
        let selected = self.picker.selected().map(|position| self.catalog.entries()[position].clone());
        self.catalog.replace(found);
        self.picker.on_new_entries(selected.and_then(|entry| self.catalog.successor(&entry)));

        if let Some(opening) = self.opening.take() {
            self.outbox.push(Effect::Stop(Kind::Open));
            if let (Purpose::Visit, Some(position)) = (opening.purpose, self.catalog.successor(&opening.entry)) {
                return self.open(self.catalog.entries()[position].clone(), Purpose::Visit);
            }
        }
        let Some(view) = &mut self.view else { return };
        let (entries, errors) = (self.catalog.entries(), &self.catalog.found.errors);
        let old = &view.followed;
        let own_error = errors.iter().find(|error| old.path.starts_with(&error.path));
        let successor = follow::newest_variant(old, &self.peers, entries)
            .or_else(|| self.catalog.successor(old).map(|position| &entries[position]))
            .or_else(|| follow::renamed(old, &self.peers, entries).filter(|_| own_error.is_none()));
        let is_same_place = |new: &Arc<Entry>| new.path == old.path && new.info.arch == old.info.arch;
        match successor.cloned().filter(|new| own_error.is_none() || is_same_place(new)) {
            Some(new) if new.fingerprint == old.fingerprint => {
                if view.is_latest() {
                    view.entry = new.clone();
                }
                (view.followed, self.peers, self.stale) = (new, self.catalog.found.entries.clone(), None);
                self.read_sources();
                self.say("Reloaded: this kernel is unchanged");
            }
            Some(new) => self.open(new, Purpose::Refresh { forced }),
            None => {
                let key = self.setup.keymap.key(Command::Kernels);
                let gone = || format!("This kernel is no longer in the input. Press {key} to pick another");
                let describe = |error: &Problem| match error.log.is_empty() {
                    true => error.to_string(),
                    false => format!("The new one failed: {} shows why", self.setup.keymap.key(Command::Messages)),
                };
                let reason = own_error.or(errors.first().filter(|_| entries.is_empty())).map_or_else(gone, describe);
                self.go_stale(reason);
            }
        }
    }

    pub fn open(&mut self, entry: Arc<Entry>, purpose: Purpose) {
        let replaced = self.view.as_ref().filter(|_| !matches!(purpose, Purpose::Visit));
        let generation = self.outbox.start(Task::Open(entry.clone(), replaced.map(|view| view.build.analysis.clone())));
        self.opening = Some(Opening { generation, entry, purpose });
    }

    pub fn recall(&mut self, build: Arc<Build>) {
        let Some(view) = &self.view else { return };
        if self.opening.as_ref().is_some_and(|opening| matches!(opening.purpose, Purpose::Refresh { .. })) {
            return self.say("A new build is on its way. Try again when it is here");
        }
        let generation = self.outbox.start(Task::Recall(build.analysis.clone(), view.build.analysis.clone()));
        self.opening = Some(Opening { generation, entry: build.entry.clone(), purpose: Purpose::Recall(build) });
    }

    pub fn open_selected(&mut self) {
        self.picker.arrange(&self.catalog);
        let Some(position) = self.picker.selected() else { return };
        let entry = self.catalog.entries()[position].clone();
        self.picker.is_open = false;
        if self.view.as_ref().is_none_or(|view| !Arc::ptr_eq(&view.entry, &entry)) {
            self.open(entry, Purpose::Visit);
        } else if self.opening.take().is_some() {
            self.outbox.push(Effect::Stop(Kind::Open));
        }
    }

    pub fn on_opened(&mut self, generation: Generation, opened: Result<Box<Opened>, Problem>) {
        let Some(Opening { entry, purpose, .. }) = self.opening.take_if(|opening| opening.generation == generation)
        else {
            return;
        };
        let opened = opened.and_then(|opened| {
            let empty = Problem::new(&entry.path, "this kernel has no instructions", "Check that the file is complete");
            if opened.listing.analysis.rows.is_empty() { Err(empty) } else { Ok(*opened) }
        });
        let summary = opened.as_ref().map(|opened| Summary::of(&opened.listing.analysis));
        self.on_summary(entry.fingerprint, summary.map_err(Problem::clone));
        match (opened, purpose) {
            (Ok(opened), Purpose::Refresh { forced }) => self.refresh(entry, opened, forced),
            (Err(problem), Purpose::Refresh { .. }) => self.go_stale(problem.to_string()),
            (Ok(opened), Purpose::Recall(build)) => self.show_build(build, opened),
            (Err(problem), Purpose::Recall(_)) => self.warn(problem.to_string()),
            (Ok(Opened { listing, study, .. }), Purpose::Visit) => {
                let build = self.builds.history.visit(entry.clone(), listing.analysis.clone());
                self.view = Some(KernelView::new(entry, build, listing, study));
                (self.peers, self.builds.diff, self.builds.rival) = (self.catalog.found.entries.clone(), None, None);
                self.builds.forget_sweep(&mut self.outbox);
                self.panes.forget_kernel();
                self.panes.focus = None;
                self.read_sources();
                self.stale = None;
                self.overlay.take_if(|overlay| !matches!(overlay, Overlay::Page(_)));
            }
            (Err(problem), Purpose::Visit) => {
                self.warn(problem.to_string());
                self.picker.is_open = self.catalog.entries().len() > 1;
            }
        }
    }

    fn refresh(&mut self, entry: Arc<Entry>, opened: Opened, forced: bool) {
        let Some(view) = &mut self.view else { return };
        // Half of a text listing still parses; what gives it away is a caveat that the last build did not have.
        let (old, new) = (&view.listing.analysis.kernel.code.caveats, &opened.listing.analysis.kernel.code.caveats);
        if !forced && new.len() > old.len() {
            let caveat = new.iter().find(|caveat| !old.contains(caveat)).unwrap_or(&new[0]);
            let (path, key) = (entry.path.display(), self.setup.keymap.key(Command::Reload));
            return self.go_stale(format!("{path} looks incomplete: {caveat}. Press {key} to open it anyway"));
        }
        let build = self.builds.history.succeed(&view.build, entry.clone(), opened.listing.analysis.clone());
        (view.followed, self.peers, self.stale) = (entry, self.catalog.found.entries.clone(), None);
        self.builds.forget_sweep(&mut self.outbox);
        self.show_build(build, opened);
        let [diff, builds] = [Command::Diff, Command::Builds].map(|command| self.setup.keymap.key(command));
        self.say(format!("Rebuilt. {diff} shows the diff, and {builds} the earlier builds"));
    }

    fn show_build(&mut self, build: Arc<Build>, Opened { listing, study, comparison }: Opened) {
        let (Some(view), Some(comparison)) = (&mut self.view, comparison) else { return };
        // A menu's rows and a prompt's origin belong to the old build.
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Menu(_) | Overlay::Builds(_)));
        view.replace(build, listing, study, &comparison);
        if let Some(Overlay::Prompt(prompt)) = &mut self.overlay {
            prompt.origin = view.cursor();
        }
        // It is mostly the one from the baseline too, and then need not be made again.
        self.builds.comparison = Some(comparison);
        self.panes.forget_kernel();
        self.read_sources();
    }

    fn go_stale(&mut self, reason: String) {
        (self.stale, self.notice) = (Some(reason), None);
    }

    pub fn on_summary(&mut self, fingerprint: u128, summary: Result<Summary, Problem>) {
        self.picker.on_summary();
        match summary {
            Ok(summary) => _ = self.catalog.summaries.insert(fingerprint, summary),
            Err(problem) => {
                self.catalog.failures.insert(fingerprint, problem);
                self.fail_if_hopeless();
            }
        }
    }

    /// With nothing to show and no rebuild to wait for, the error belongs in the shell.
    fn fail_if_hopeless(&mut self) {
        if self.setup.watch || self.load.is_some() || self.view.is_some() || !self.catalog.summaries.is_empty() {
            return;
        }
        // Kernels are mostly examined in order, so from the back this stops at once.
        let failure = |entry: &Arc<Entry>| self.catalog.failures.get(&entry.fingerprint);
        if self.catalog.entries().iter().rev().all(|entry| failure(entry).is_some()) {
            let problem = self.catalog.entries().first().and_then(failure).or(self.catalog.found.errors.first());
            if let Some(problem) = problem {
                self.outbox.push(Effect::Fail(problem.clone()));
            }
        }
    }
}
