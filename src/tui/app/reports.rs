//! Routes the results of jobs.

use super::{App, view_of};
use crate::analysis::Figures;
use crate::problem::Problem;
use crate::tui::component::Context;
use crate::tui::jobs::{Generation, Opened, Report};
use crate::tui::kernel_screen::KernelScreen;
use crate::tui::loading::{Opening, Purpose, why_incomplete};
use crate::tui::overlays::{Overlay, Page};

impl App {
    pub(super) fn on_report(&mut self, generation: Generation, report: Report) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        match (report, &mut self.kernel) {
            (Report::Found(found), _) => {
                let Some(before) =
                    self.loading.on_found(generation, found, view_of(self.kernel.as_ref()), &mut self.out)
                else {
                    return;
                };
                self.picker.on_more_entries();
                if before < 2 && self.loading.catalog.entries().len() >= 2 && self.kernel.is_none() {
                    self.picker.set_open(true);
                }
            }
            (Report::Waited(seconds), _) => self.loading.on_waited(generation, seconds),
            (Report::Indexed, _) => self.on_indexed(generation),
            (Report::Opened(opened), _) => self.on_opened(generation, opened),
            (Report::Summary(fingerprint, figures), _) => self.on_figures(fingerprint, figures.map(|figures| *figures)),
            (Report::Measured(run), _) => self.on_measured(generation, run),
            (Report::Summarised, _) => self.picker.on_summarised(generation),
            (Report::Matched(ranked), _) => {
                self.picker.on_matched(generation, ranked, &self.loading.catalog, &mut self.out)
            }
            // The rest are about the kernel in view.
            (_, None) => {}
            (Report::Sources(files), Some(kernel)) => kernel.panes.on_sources(generation, files),
            (Report::Renamed(opened), Some(kernel)) => kernel.on_renamed(generation, *opened),
            (Report::Notes(notes), Some(kernel)) => kernel.panes.on_notes(generation, notes),
            (Report::Compared(comparison), Some(kernel)) => {
                kernel.comparing.on_compared(generation, *comparison, &mut kernel.view)
            }
            (Report::OtherKernel(named), Some(kernel)) => {
                kernel.comparing.on_other_kernel(generation, named, &kernel.view, &mut self.out)
            }
            (Report::Sweeping(done, total), Some(kernel)) => kernel.sweeping.on_progress(generation, (done, total)),
            (Report::Trying(progress), Some(kernel)) => kernel.trying.on_progress(generation, progress),
            (Report::Tried(trials), Some(kernel)) => {
                if let Some(problem) = kernel.trying.on_tried(generation, trials, cx, &mut self.out) {
                    self.overlay = Some(Overlay::Page(Page::failures("Nothing could be tried", &[&problem])));
                }
            }
            (Report::Swept(sweep), Some(kernel)) => {
                if let Some(problem) = kernel.sweeping.on_swept(generation, sweep, cx, &mut self.out) {
                    self.overlay = Some(Overlay::Page(Page::failures("The sweep failed", &[&problem])));
                }
            }
        }
    }

    fn on_indexed(&mut self, generation: Generation) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let Some(load) = self.loading.finish_load(generation) else { return };
        if let Some(staged) = load.staged {
            let selected = self.picker.selected_entry(&self.loading.catalog);
            self.loading.catalog.replace(staged);
            self.picker.on_new_entries(selected.and_then(|entry| self.loading.catalog.successor(&entry)));
            let unchanged = self.loading.follow(view_of(self.kernel.as_ref()), load.forced, cx, &mut self.out);
            if let (Some(entry), Some(kernel)) = (unchanged, &mut self.kernel) {
                kernel.on_unchanged(entry, &mut self.out);
            }
        } else {
            self.loading.mark_current();
        }
        if self.setup.measures {
            self.measuring.on_loaded(&self.loading.catalog, load.forced, &mut self.out);
        }
        self.show_failures();
        if self.kernel.is_none() && self.loading.opening.is_none() {
            self.picker.set_open(self.loading.catalog.entries().len() > 1);
            if let [only] = self.loading.catalog.entries() {
                self.loading.visit(only.clone(), &mut self.out);
            }
        }
        if load.again {
            self.loading.start_load(load.forced, view_of(self.kernel.as_ref()), &mut self.out);
        }
        self.loading.fail_if_hopeless(view_of(self.kernel.as_ref()), self.setup.watch, &mut self.out);
    }

    /// Puts what a failed compiler or build printed over the view, and takes it away once they succeed.
    fn show_failures(&mut self) {
        if self.measuring.failure().is_none() {
            self.overlay.take_if(|overlay| overlay.failure().is_some());
        }
        let failures = Vec::from_iter(self.loading.catalog.found.errors.iter().filter(|error| !error.log.is_empty()));
        if !failures.is_empty() && !matches!(self.overlay, Some(Overlay::Prompt(_))) {
            self.overlay = Some(Overlay::Page(Page::failures("The build failed", &failures)));
        }
    }

    fn on_figures(&mut self, fingerprint: u128, figures: Result<Figures, Problem>) {
        self.picker.on_summary();
        self.loading.record(fingerprint, figures);
        self.loading.fail_if_hopeless(view_of(self.kernel.as_ref()), self.setup.watch, &mut self.out);
    }

    fn on_opened(&mut self, generation: Generation, opened: Result<Box<Opened>, Problem>) {
        let Some(Opening { entry, purpose, .. }) = self.loading.finish_opening(generation) else { return };
        let opened = opened.and_then(|opened| {
            let empty = Problem::new(&entry.path, "this kernel has no instructions", "Check that the file is complete");
            if opened.listing.analysis.rows.is_empty() { Err(empty) } else { Ok(*opened) }
        });
        let figures = opened.as_ref().map(|opened| Figures::of(&opened.listing.analysis, self.setup.launch));
        self.on_figures(entry.fingerprint, figures.map_err(Problem::clone));
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        match (opened, purpose, &mut self.kernel) {
            (Ok(opened), Purpose::Visit, kernel) => {
                *kernel = Some(KernelScreen::visit(kernel.take(), entry, opened, &self.setup, &mut self.out));
                self.loading.mark_current();
                self.overlay.take_if(|overlay| !matches!(overlay, Overlay::Page(_)));
            }
            (Ok(opened), Purpose::Refresh { forced }, Some(kernel)) => {
                if !forced
                    && let Some(reason) = why_incomplete(&entry, kernel.view.analysis(), &opened.listing.analysis, cx)
                {
                    return self.loading.go_stale(reason, &mut self.out);
                }
                kernel.on_rebuilt(entry, opened, cx, &mut self.out);
                self.loading.mark_current();
                self.on_other_build();
            }
            (Ok(opened), Purpose::Recall(build), Some(kernel)) => {
                kernel.show_build(build, opened, &mut self.out);
                self.on_other_build();
            }
            (Ok(_), Purpose::Refresh { .. } | Purpose::Recall(_), None) => {}
            (Err(problem), Purpose::Visit, _) => {
                self.out.warn(problem.to_string());
                self.picker.set_open(self.loading.catalog.entries().len() > 1);
            }
            (Err(problem), Purpose::Refresh { .. }, _) => self.loading.go_stale(problem.to_string(), &mut self.out),
            (Err(problem), Purpose::Recall(_), _) => self.out.warn(problem.to_string()),
        }
    }

    /// A menu's rows and a prompt's origin belong to the build that was in view.
    fn on_other_build(&mut self) {
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Menu(_) | Overlay::Builds(_) | Overlay::Trials(_)));
        if let (Some(Overlay::Prompt(prompt)), Some(kernel)) = (&mut self.overlay, &self.kernel) {
            prompt.restart_from(kernel.view.cursor());
        }
    }
}
