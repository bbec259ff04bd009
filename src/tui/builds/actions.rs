//! What keys do with builds: diff, pin, go back to one, and sweep.

use super::{Build, BuildList, DiffView, Sweep};
use crate::analysis::Analysis;
use crate::load::is_source;
use crate::problem::Problem;
use crate::sass::shorten;
use crate::tui::app::{App, Overlay};
use crate::tui::command::Command;
use crate::tui::jobs::{Generation, Task};
use crate::tui::kernel_view::Direction;
use crate::tui::keymap::Context;
use crate::tui::pages::Page;
use std::sync::Arc;

/// Cells for another kernel's name, beside the figures.
const RIVAL_NAME: usize = 16;

impl App {
    /// False if the command is for the panes or the listing.
    pub fn run_on_builds(&mut self, command: Command) -> bool {
        let Some(view) = &self.view else { return false };
        let (shown, in_diff) = (view.build.clone(), self.builds.diff.is_some());
        match command {
            Command::Diff | Command::Cancel | Command::Follow | Command::Accept if in_diff => self.builds.diff = None,
            Command::Diff if self.builds.baseline(view).is_some() => self.builds.diff = Some(DiffView::default()),
            Command::Diff if self.catalog.entries().len() > 1 => {
                self.run(Command::Kernels);
                let key = self.setup.keymap.keys(Context::Dialog, Command::Diff).next().unwrap_or_default();
                self.say(format!("There is no earlier build. Choose a kernel to compare with, and press {key}"));
            }
            Command::Diff => self.lacks_baseline(),
            Command::NextChange => self.seek_change(Direction::Forward),
            Command::PreviousChange => self.seek_change(Direction::Backward),
            Command::NextMatch if in_diff && view.search.is_none() => self.seek_change(Direction::Forward),
            Command::PreviousMatch if in_diff && view.search.is_none() => self.seek_change(Direction::Backward),
            Command::ShowFindings if in_diff => {
                self.overlay = self.builds.comparison.as_ref().map(|own| Overlay::Page(Page::changes(own)));
            }
            Command::Builds => self.overlay = Some(Overlay::Builds(BuildList::history(&self.builds.history, &shown))),
            Command::PinBaseline => self.pin(&shown),
            Command::Sweep => self.sweep(),
            Command::Cancel if self.builds.sweeping.is_some() => {
                self.builds.forget_sweep(&mut self.outbox);
                self.say("Stopped the sweep");
            }
            _ if in_diff => return self.run_in_diff(command),
            _ => return false,
        }
        true
    }

    /// Jumps work as in the listing. What the diff cannot show closes it.
    fn run_in_diff(&mut self, command: Command) -> bool {
        use Command::*;
        let height = self.builds.diff.as_ref().map_or(0, |diff| diff.scroll.height());
        match (command.step(height), command) {
            (Some(lines), _) => self.move_in_diff(|diff| diff.scroll.step(lines)),
            (_, Center) => self.move_in_diff(|diff| diff.scroll.center()),
            (_, ScrollLeft | ScrollRight) => {}
            (_, Hottest | NextPeak | PreviousPeak | ListPeaks | NextSpill | PreviousSpill | NextBranch)
            | (_, PreviousBranch | NextCall | PreviousCall | Back | Forward | GoTo | Search | NextMatch)
            | (_, PreviousMatch) => self.run_on_view(command),
            _ => {
                self.builds.diff = None;
                return false;
            }
        }
        true
    }

    pub fn move_in_diff(&mut self, movement: impl FnOnce(&mut DiffView)) {
        if let (Some(diff), Some(comparison), Some(view)) =
            (&mut self.builds.diff, &self.builds.comparison, &mut self.view)
        {
            movement(diff);
            diff.lead(view, comparison);
        }
    }

    fn lacks_baseline(&mut self) {
        let how = match self.setup.watch {
            true => "Rebuild".to_owned(),
            false => format!("Rebuild, and press {}", self.setup.keymap.key(Command::Reload)),
        };
        self.say(format!("There is no earlier build to compare with. {how}"));
    }

    fn seek_change(&mut self, direction: Direction) {
        let Some(view) = &mut self.view else { return };
        let Some(comparison) = &self.builds.comparison else {
            let is_coming = self.builds.baseline(view).is_some();
            return if is_coming { self.say("The builds are still being compared") } else { self.lacks_baseline() };
        };
        let changes = &comparison.changes;
        let Some(last) = changes.len().checked_sub(1) else { return self.say("No instruction has changed") };
        // In the listing, a removal is found at the row after it.
        let order = |&pair: &usize| match &self.builds.diff {
            Some(diff) => pair.cmp(&diff.scroll.selected),
            None => comparison.new_row(pair).cmp(&view.cursor()),
        };
        let at = match direction {
            Direction::Forward => changes.partition_point(|pair| order(pair).is_le()) % changes.len(),
            Direction::Backward => changes.partition_point(|pair| order(pair).is_lt()).checked_sub(1).unwrap_or(last),
        };
        let pair = changes[at];
        view.show(comparison.new_row(pair));
        self.move_in_diff(|diff| {
            diff.scroll.select(pair);
            diff.scroll.center();
        });
        self.say(format!("Change {} of {}", at + 1, last + 1));
    }

    fn pin(&mut self, build: &Arc<Build>) {
        self.builds.history.toggle_pin(build);
        self.say(match self.builds.history.is_pinned(build) {
            true => format!("Pinned {} as the baseline for every other build", build.name),
            false => "Unpinned: each build is measured against the one before".to_owned(),
        });
    }

    pub fn run_in_build_list(&mut self, command: Command) {
        let (Some(Overlay::Builds(list)), Some(view)) = (&mut self.overlay, &self.view) else { return };
        let build = list.selected().clone();
        let is_shown = Arc::ptr_eq(&build, &view.build);
        match command {
            Command::PinBaseline => self.pin(&build),
            Command::Diff if is_shown => self.say("This build is in view. Choose another to compare it with"),
            Command::Diff => (self.overlay, self.builds.diff) = (None, Some(DiffView::against(Some(build)))),
            Command::Accept => {
                (self.overlay, self.builds.diff) = (None, None);
                if !is_shown {
                    self.recall(build);
                }
            }
            Command::Cancel | Command::Quit | Command::Back | Command::Builds | Command::Sweep => self.overlay = None,
            _ => list.scroll.step(command.step(list.scroll.height()).unwrap_or(0)),
        }
    }

    /// With no kernel in view yet, the selected one becomes the first of the two.
    pub fn diff_with_selected(&mut self) {
        let Some(entry) = self.picker.selected().map(|position| self.catalog.entries()[position].clone()) else {
            return;
        };
        match &self.view {
            None => {
                self.open_selected();
                self.say(format!(
                    "Now press {} to choose what to compare it with",
                    self.setup.keymap.key(Command::Diff)
                ));
            }
            Some(view) if Arc::ptr_eq(&view.entry, &entry) => {
                self.say("This kernel is in view. Choose another to compare it with");
            }
            Some(_) => {
                self.picker.is_open = false;
                self.builds.rival = Some((self.outbox.start(Task::Rival(entry.clone())), entry));
            }
        }
    }

    pub fn on_rival(&mut self, generation: Generation, analysis: Result<Arc<Analysis>, Problem>) {
        let Some(((_, entry), view)) = self.builds.rival.take_if(|(own, _)| *own == generation).zip(self.view.as_ref())
        else {
            return;
        };
        match analysis {
            Ok(analysis) => {
                let is_namesake = entry.info.name == view.entry.info.name;
                let name = if is_namesake { "other".to_owned() } else { shorten(entry.demangled(), RIVAL_NAME) };
                let rival = Arc::new(view.build.alternative(name, entry, analysis));
                self.builds.diff = Some(DiffView::against(Some(rival)));
            }
            Err(problem) => self.warn(problem.to_string()),
        }
    }

    fn sweep(&mut self) {
        let Some(view) = &self.view else { return };
        let launch = self.setup.launch;
        if let Some(sweep) = self.builds.sweep.as_ref().filter(|sweep| sweep.launch == launch) {
            self.overlay = Some(Overlay::Builds(sweep.list.clone()));
        } else if !is_source(&view.followed.path) {
            self.say("A sweep compiles the kernel again, so open its .cu or .ptx file");
        } else {
            if self.builds.sweeping.is_none() {
                let task = Task::Sweep { entry: view.followed.clone(), shown: view.build.clone(), launch };
                self.builds.sweeping = Some((self.outbox.start(task), (0, 1)));
            }
            self.say(format!("Compiling at each register cap. {} stops it", self.setup.keymap.key(Command::Cancel)));
        }
    }

    pub fn on_sweeping(&mut self, generation: Generation, progress: (u64, u64)) {
        if let Some((_, own)) = self.builds.sweeping.as_mut().filter(|(own, _)| *own == generation) {
            *own = progress;
        }
    }

    pub fn on_swept(&mut self, generation: Generation, sweep: Result<Sweep, Problem>) {
        if self.builds.sweeping.take_if(|(own, _)| *own == generation).is_none() {
            return;
        }
        let is_busy = self.overlay.is_some() || self.picker.is_open;
        self.notice = None;
        match sweep {
            Ok(sweep) if is_busy => {
                self.builds.sweep = Some(sweep);
                self.say(format!("The sweep is done. {} shows it", self.setup.keymap.key(Command::Sweep)));
            }
            Ok(sweep) => self.overlay = Some(Overlay::Builds(self.builds.sweep.insert(sweep).list.clone())),
            Err(problem) if is_busy => self.warn(problem.to_string()),
            Err(problem) => self.overlay = Some(Overlay::Page(Page::failures("The sweep failed", &[&problem]))),
        }
    }
}
