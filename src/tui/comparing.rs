//! What the build in view is measured against, and how the two differ.

use crate::load::Entry;
use crate::problem::Problem;
use crate::sass::shorten;
use crate::tui::action::{Action, Browse, Inspect, Jump};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::diff_view::DiffView;
use crate::tui::jobs::{Generation, Task};
use crate::tui::kernel_view::{Direction, KernelView};
use crate::tui::keymap;
use crate::tui::layout::Layout;
use crate::tui::outbox::{Outbox, Request};
use crate::workbench::builds::{Build, BuildId, Comparison, History, Named};
use std::sync::Arc;

/// Cells for another kernel's name, beside the figures.
const OTHER_NAME: usize = 16;

#[derive(Default)]
pub struct Comparing {
    pub history: History,
    /// Open in place of the listing.
    pub diff: Option<DiffView>,
    /// The baseline and the build that `comparison` is of, or will be.
    sides: Option<[BuildId; 2]>,
    comparison: Option<Comparison>,
    job: Option<Generation>,
    /// Another kernel, on its way to be compared with the one in view.
    other_kernel: Option<(Generation, Arc<Entry>)>,
}

impl Comparing {
    /// What the build in view is measured against.
    pub fn baseline(&self, view: &KernelView) -> Option<&Arc<Build>> {
        self.diff.as_ref().and_then(|diff| diff.against.as_ref()).or_else(|| self.history.baseline(&view.build))
    }

    /// Whether the baseline is an earlier build only by resemblance, and not by the user's choice.
    pub fn is_guess(&self, view: &KernelView) -> bool {
        let is_chosen = self.diff.as_ref().is_some_and(|diff| diff.against.is_some());
        let followed = self.baseline(view).filter(|baseline| !is_chosen && !self.history.is_pinned(baseline));
        followed.is_some_and(|baseline| !baseline.entry.identity().is_namesake_of(&view.build.entry.identity()))
    }

    /// From the baseline to the build in view, once it has been worked out.
    pub const fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    pub const fn awaits_other_kernel(&self) -> bool {
        self.other_kernel.is_some()
    }

    pub fn forget_kernel(&mut self) {
        *self = Self { history: std::mem::take(&mut self.history), ..Self::default() };
    }

    /// Starts comparing when the baseline or the build in view has changed.
    pub fn update(&mut self, view: &mut KernelView, out: &mut Outbox) {
        let Some(baseline) = self.baseline(view).cloned() else {
            self.diff = None;
            if self.sides.is_some() {
                self.show(None, None, view);
            }
            return;
        };
        let sides = Some([baseline.id, view.build.id]);
        if self.sides != sides {
            self.show(sides, None, view);
            self.job = Some(out.start(Task::Compare([baseline, view.build.clone()])));
        }
    }

    /// The build in view took the place of `replaced`, which is mostly its baseline too.
    pub fn on_replaced(&mut self, replaced: BuildId, comparison: Comparison, view: &mut KernelView) {
        self.show(Some([replaced, view.build.id]), Some(comparison), view);
    }

    pub fn on_compared(&mut self, generation: Generation, comparison: Comparison, view: &mut KernelView) {
        if self.job == Some(generation) && self.sides.is_some_and(|[_, new]| new == view.build.id) {
            self.show(self.sides, Some(comparison), view);
        }
    }

    fn show(&mut self, sides: Option<[BuildId; 2]>, comparison: Option<Comparison>, view: &mut KernelView) {
        view.set_earlier_pressure(comparison.as_ref().map(Comparison::earlier_pressure).unwrap_or_default());
        self.sides = sides;
        self.comparison = comparison;
        self.job = None;
        if let Some(diff) = &mut self.diff {
            diff.forget_place();
        }
    }

    pub fn follow(&mut self, view: &mut KernelView, layout: &Layout) {
        if let (Some(diff), Some(comparison)) = (&mut self.diff, &self.comparison) {
            diff.follow(view, comparison, layout);
        }
    }

    /// With no baseline, it offers the picker if there `are_other_kernels`.
    pub fn toggle_diff(&mut self, view: &KernelView, are_other_kernels: bool, cx: &Context<'_>, out: &mut Outbox) {
        if self.diff.is_some() {
            self.diff = None;
        } else if self.baseline(view).is_some() {
            self.diff = Some(DiffView::default());
        } else if are_other_kernels {
            out.request(Request::Run(Command::Kernels));
            let key = cx.setup.keymap.keys(keymap::Context::Dialog, Command::Diff).next().unwrap_or_default();
            out.say(format!("There is no earlier build. Choose a kernel to compare with, and press {key}"));
        } else {
            lacks_baseline(cx, out);
        }
    }

    /// While the diff is open. False if the command's owner is to run it; one that the diff cannot show closes it first.
    pub fn intercept(&mut self, command: Command, view: &mut KernelView, cx: &Context<'_>, out: &mut Outbox) -> bool {
        match command.action() {
            Action::Move(movement) => {
                self.move_in_diff(view, |diff, _| diff.scroll.step(movement.lines(diff.scroll.height())))
            }
            Action::Browse(Browse::Center) => self.move_in_diff(view, |diff, _| diff.scroll.center()),
            Action::Browse(Browse::ScrollLeft | Browse::ScrollRight) => {}
            Action::Browse(Browse::Follow | Browse::Accept) => self.diff = None,
            Action::Jump(Jump::NextMatch) if view.search.is_none() => {
                self.seek_change(Direction::Forward, view, cx, out)
            }
            Action::Jump(Jump::PreviousMatch) if view.search.is_none() => {
                self.seek_change(Direction::Backward, view, cx, out)
            }
            Action::Inspect(Inspect::ShowFindings) => out.request(Request::ShowChanges),
            Action::General(_) | Action::Jump(_) | Action::Compare(_) | Action::Clip(_) | Action::Dialog(_) => {
                return false;
            }
            Action::Browse(_) | Action::Inspect(_) => {
                self.diff = None;
                return false;
            }
        }
        true
    }

    /// The listing's cursor goes along.
    pub fn move_in_diff(&mut self, view: &mut KernelView, movement: impl FnOnce(&mut DiffView, &Comparison)) {
        if let (Some(diff), Some(comparison)) = (&mut self.diff, &self.comparison) {
            movement(diff, comparison);
            diff.lead(view, comparison);
        }
    }

    pub fn seek_change(&mut self, direction: Direction, view: &mut KernelView, cx: &Context<'_>, out: &mut Outbox) {
        let Some(comparison) = self.comparison() else {
            return if self.baseline(view).is_some() {
                out.say("The builds are still being compared")
            } else {
                lacks_baseline(cx, out)
            };
        };
        let changes = &comparison.changes;
        let Some(last) = changes.len().checked_sub(1) else { return out.say("No instruction has changed") };
        // In the listing, a removal is found at the row after it.
        let order = |&pair: &usize| match &self.diff {
            Some(diff) => pair.cmp(&diff.scroll.selected),
            None => comparison.new_row(pair).cmp(&view.cursor()),
        };
        let at = match direction {
            Direction::Forward => changes.partition_point(|pair| order(pair).is_le()) % changes.len(),
            Direction::Backward => changes.partition_point(|pair| order(pair).is_lt()).checked_sub(1).unwrap_or(last),
        };
        let pair = changes[at];
        view.show(comparison.new_row(pair));
        self.move_in_diff(view, |diff, _| {
            diff.scroll.select(pair);
            diff.scroll.center();
        });
        out.say(format!("Change {} of {}", at + 1, last + 1));
    }

    pub fn toggle_pin(&mut self, build: &Arc<Build>, out: &mut Outbox) {
        self.history.toggle_pin(build);
        out.say(match self.history.is_pinned(build) {
            true => format!("Pinned {} as the baseline for every other build", build.name),
            false => "Unpinned: each build is measured against the one before".to_owned(),
        });
    }

    pub fn diff_with_kernel(&mut self, entry: Arc<Entry>, out: &mut Outbox) {
        self.other_kernel = Some((out.start(Task::OtherKernel(entry.clone())), entry));
    }

    pub fn on_other_kernel(
        &mut self,
        generation: Generation,
        named: Result<Named, Problem>,
        view: &KernelView,
        out: &mut Outbox,
    ) {
        let Some((_, entry)) = self.other_kernel.take_if(|(awaited, _)| *awaited == generation) else { return };
        match named {
            Ok(named) => {
                let is_namesake = entry.info.name == view.entry.info.name;
                let name = if is_namesake { "other".to_owned() } else { shorten(entry.demangled(), OTHER_NAME) };
                let other = Arc::new(view.build.alternative(name, entry, named));
                self.diff = Some(DiffView::against(Some(other)));
            }
            Err(problem) => out.warn(problem.to_string()),
        }
    }
}

fn lacks_baseline(cx: &Context<'_>, out: &mut Outbox) {
    let how = match cx.setup.watch {
        true => "Rebuild".to_owned(),
        false => format!("Rebuild, and press {}", cx.key(Command::Reload)),
    };
    out.say(format!("There is no earlier build to compare with. {how}"));
}
