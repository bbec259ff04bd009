//! Routes what one component asks of another.

use super::App;
use crate::load::Entry;
use crate::tui::command::Command;
use crate::tui::diff_view::DiffView;
use crate::tui::outbox::Request;
use crate::tui::overlays::{BuildTable, Menu, Overlay, Page, Prompt, TrialList};
use crate::tui::panes::describe_block_size;
use std::sync::Arc;

impl App {
    pub(super) fn on_request(&mut self, request: Request) {
        match (request, &mut self.kernel) {
            (Request::Run(command), _) => self.dispatch(command),
            (Request::CloseOverlay, _) => self.overlay = None,
            (Request::ListBuilds(list), _) => self.overlay = Some(Overlay::Builds(BuildTable::new(list))),
            (Request::Visit(entry), _) => self.visit(entry),
            (Request::DiffWithKernel(entry), None) => {
                self.visit(entry);
                let key = self.setup.keymap.key(Command::Diff);
                self.out.say(format!("Now press {key} to choose what to compare it with"));
            }
            // The rest are about the kernel in view.
            (_, None) => {}
            (Request::DiffWithKernel(entry), Some(kernel)) if kernel.view.shows(&entry) => {
                self.out.say("This kernel is in view. Choose another to compare it with")
            }
            (Request::DiffWithKernel(entry), Some(kernel)) => {
                self.picker.set_open(false);
                kernel.comparing.diff_with_kernel(entry, &mut self.out);
            }
            (Request::DiffWithBuild(build), Some(kernel)) => {
                kernel.comparing.diff = Some(DiffView::against(Some(build)))
            }
            (Request::TogglePin(build), Some(kernel)) => kernel.comparing.toggle_pin(&build, &mut self.out),
            (Request::Recall(build), Some(kernel)) => {
                kernel.comparing.diff = None;
                if build.id != kernel.view.build.id {
                    self.loading.recall(build, &kernel.view, &mut self.out);
                }
            }
            (Request::ListTrials(trials), Some(kernel)) => {
                let in_view = trials.builds.iter().position(|build| build.id == kernel.view.build.id);
                self.overlay = Some(Overlay::Trials(TrialList::new(trials, in_view)));
            }
            (Request::Ask(question), Some(kernel)) => {
                self.overlay = Some(Overlay::Prompt(Prompt::new(question, &kernel.view)))
            }
            (Request::Offer(choices), Some(kernel)) => {
                self.overlay = Some(Overlay::Menu(Menu::of(choices, &kernel.view)))
            }
            (Request::ShowChanges, Some(kernel)) => {
                self.overlay = kernel.comparing.comparison().map(Page::changes).map(Overlay::Page)
            }
            (Request::SetBlockSize(size), Some(kernel)) => {
                self.setup.launch.block_size = size;
                self.out.say(describe_block_size(&kernel.view, self.setup.launch));
            }
        }
    }

    fn visit(&mut self, entry: Arc<Entry>) {
        self.picker.set_open(false);
        if self.view().is_some_and(|view| view.shows(&entry)) {
            self.loading.stop_opening(&mut self.out);
        } else {
            self.loading.visit(entry, &mut self.out);
        }
    }
}
