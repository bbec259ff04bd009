//! Listing the input, opening a kernel, and doing both again after a rebuild.

use super::app::{App, Effect, Notice, Overlay};
use super::catalog::{Findings, Summary};
use super::command::Command;
use super::jobs::{Generation, Kind, Task};
use super::kernel_view::KernelView;
use super::study::Study;
use crate::listing::{Listing, Role, glyphs};
use crate::load::{Entry, Found, Problem, Stage};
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Visit,
    /// A new build of the kernel in view.
    Refresh {
        forced: bool,
    },
}

impl App {
    pub fn start_load(&mut self, forced: bool) {
        let staged = if self.view.is_none() && self.catalog.entries().is_empty() {
            self.catalog.replace(Findings::default());
            None
        } else {
            Some(Findings::default())
        };
        let generation = self.outbox.start(Task::Index);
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
        }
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
        let own_error = errors.iter().find(|error| view.entry.path.starts_with(&error.path));
        // The only kernel of a file that was just written is the same kernel, renamed.
        let renamed = || matches!(entries, [only] if only.path == view.entry.path && errors.is_empty()).then_some(0);
        let successor = self.catalog.successor(&view.entry).or_else(renamed).map(|position| entries[position].clone());
        let is_same_place = |new: &Arc<Entry>| new.path == view.entry.path && new.info.arch == view.entry.info.arch;
        match successor.filter(|new| own_error.is_none() || is_same_place(new)) {
            Some(new) if new.fingerprint == view.entry.fingerprint => {
                view.entry = new;
                self.read_sources();
                self.stale = None;
                self.announce(Notice { text: "reloaded: this kernel is unchanged".to_owned(), role: Role::Faint });
            }
            Some(new) => self.open(new, Purpose::Refresh { forced }),
            None => {
                let key = self.setup.keymap.key(Command::Kernels);
                let gone = || format!("This kernel is no longer in the input. Press {key} to pick another");
                let reason =
                    own_error.or(errors.first().filter(|_| entries.is_empty())).map_or_else(gone, Problem::to_string);
                self.go_stale(reason);
            }
        }
    }

    pub fn open(&mut self, entry: Arc<Entry>, purpose: Purpose) {
        let generation = self.outbox.start(Task::Open(entry.clone()));
        self.opening = Some(Opening { generation, entry, purpose });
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

    pub fn on_opened(&mut self, generation: Generation, opened: Result<Box<(Listing, Study)>, Problem>) {
        let Some(Opening { entry, purpose, .. }) = self.opening.take_if(|opening| opening.generation == generation)
        else {
            return;
        };
        let opened = opened.and_then(|opened| {
            let empty = Problem::new(&entry.path, "this kernel has no instructions", "Check that the file is complete");
            if opened.0.analysis.rows.is_empty() { Err(empty) } else { Ok(*opened) }
        });
        let summary = opened.as_ref().map(|(listing, _)| Summary::of(&listing.analysis));
        self.on_summary(entry.fingerprint, summary.map_err(Problem::clone));
        match (opened, purpose) {
            (Ok((listing, study)), Purpose::Refresh { forced }) => self.refresh(entry, listing, study, forced),
            (Err(problem), Purpose::Refresh { .. }) => self.go_stale(problem.to_string()),
            (Ok((listing, study)), Purpose::Visit) => {
                self.view = Some(KernelView::new(entry, listing, study));
                self.panes.forget_kernel();
                self.panes.focus = None;
                self.read_sources();
                (self.stale, self.verdict) = (None, None);
                self.overlay.take_if(|overlay| !matches!(overlay, Overlay::Page(_)));
            }
            (Err(problem), Purpose::Visit) => {
                self.warn(problem.to_string());
                self.picker.is_open = self.catalog.entries().len() > 1;
            }
        }
    }

    fn refresh(&mut self, entry: Arc<Entry>, listing: Listing, study: Study, forced: bool) {
        let Some(view) = &mut self.view else { return };
        // Half of a text listing still parses; what gives it away is a caveat that the last build did not have.
        let (old, new) = (&view.listing.analysis.kernel.code.caveats, &listing.analysis.kernel.code.caveats);
        if !forced && new.len() > old.len() {
            let caveat = new.iter().find(|caveat| !old.contains(caveat)).unwrap_or(&new[0]);
            let (path, key) = (entry.path.display(), self.setup.keymap.key(Command::Reload));
            return self.go_stale(format!("{path} looks incomplete: {caveat}. Press {key} to open it anyway"));
        }
        let verdict = verdict(&view.listing, &listing);
        // A menu's rows and a prompt's origin belong to the old build.
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Menu(_)));
        view.replace(entry, listing, study);
        if let Some(Overlay::Prompt(prompt)) = &mut self.overlay {
            prompt.origin = view.cursor();
        }
        self.stale = None;
        self.panes.forget_kernel();
        self.read_sources();
        self.announce(verdict);
    }

    fn announce(&mut self, verdict: Notice) {
        self.notice = Some(verdict.clone());
        self.verdict = Some(verdict);
    }

    fn go_stale(&mut self, reason: String) {
        (self.stale, self.verdict, self.notice) = (Some(reason), None, None);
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

/// `rebuilt: regs 126→80, spills 0→820 B`
fn verdict(old: &Listing, new: &Listing) -> Notice {
    let [old, new] = [old, new].map(|listing| {
        let summary = Summary::of(&listing.analysis);
        let registers = listing.analysis.kernel.info.registers.map(u64::from);
        [registers, Some(summary.peak.into()), Some(summary.spill_bytes())]
    });
    let changes = [("regs", ""), ("peak", ""), ("spills", " B")].into_iter().zip(old.into_iter().zip(new));
    let changes = changes.filter_map(|((name, unit), (old, new))| {
        let (old, new) = (old?, new?);
        (old != new).then(|| format!("{name} {old}{}{new}{unit}", glyphs::TO))
    });
    let changes = changes.collect::<Vec<_>>().join(", ");
    // Spills outweigh registers, and registers the peak.
    let weight = |[registers, peak, spills]: [Option<u64>; 3]| (spills, registers, peak);
    let (text, role) = match weight(new).cmp(&weight(old)) {
        _ if changes.is_empty() => ("same pressure and spills", Role::Plain),
        std::cmp::Ordering::Less => (&*changes, Role::Good),
        _ => (&*changes, Role::Warning),
    };
    Notice { text: format!("rebuilt: {text}"), role }
}
