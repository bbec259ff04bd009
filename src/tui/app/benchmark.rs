//! Fits the user's benchmark in between loads.

use super::{App, view_of};
use crate::tui::command::Command;
use crate::tui::focus::Focus;
use crate::tui::jobs::Generation;
use crate::tui::measuring::verdict;
use crate::tui::overlays::{Overlay, Page};
use crate::workbench::Stage;
use crate::workbench::benchmark::Run;

impl App {
    pub(super) fn on_measured(&mut self, generation: Generation, run: Run) {
        if self.measuring.on_ended(generation, run) {
            self.loading.reload(false, view_of(self.kernel.as_ref()), &mut self.out);
        }
    }

    /// After every message.
    pub(super) fn tend_benchmark(&mut self) {
        match &self.loading.load {
            Some(load) if load.stage != Stage::Reading => self.measuring.stop(&mut self.out),
            Some(_) => {}
            None => self.announce_run(),
        }
        // Disassembling would add to the time that it measures.
        if self.loading.load.is_none() && self.loading.opening.is_none() {
            self.measuring.start_if_due(&mut self.out);
        }
        if let Some(kernel) = &mut self.kernel {
            self.measuring.credit(&mut kernel.comparing.history, &kernel.view.build);
        }
    }

    /// Says what the verdict will not.
    fn announce_run(&mut self) {
        let is_choosing = matches!(self.focus(), Focus::Overlay | Focus::Picker);
        match self.measuring.confirm() {
            None => {}
            Some(Err(_)) if is_choosing => {
                self.out.warn(format!("The benchmark failed: {} shows why", self.setup.keymap.key(Command::Messages)))
            }
            Some(Err(problem)) => self.overlay = Some(Overlay::Page(Page::failed_run(problem))),
            Some(Ok(measured)) => {
                let current =
                    self.kernel.as_ref().filter(|kernel| kernel.view.is_latest() && self.loading.stale.is_none());
                let earlier = current.and_then(|kernel| kernel.comparing.history.measurement(&kernel.view.build));
                let words = verdict(earlier, &measured.measurement).text;
                if earlier.is_some() {
                    self.out.say(format!("Measured again: {}", self.setup.look.text(&words)));
                } else if current.is_none() {
                    self.out.say(format!("Measured the latest build: {words}"));
                }
            }
        }
    }
}
