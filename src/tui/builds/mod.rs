//! The builds of a kernel: which have been seen, which is the baseline, and how they differ.

mod actions;
mod comparison;
mod history;
mod list;
mod sweep;

pub use comparison::{Comparison, DiffView};
pub use history::{Build, History};
pub use list::BuildList;
pub use sweep::Sweep;

use super::app::{Effect, Outbox};
use super::jobs::{Generation, Kind, Task};
use super::kernel_view::KernelView;
use crate::load::Entry;
use std::sync::{Arc, Weak};

#[derive(Default)]
pub struct Builds {
    pub history: History,
    /// From the baseline to the build in view, once it has been worked out.
    pub comparison: Option<Comparison>,
    comparing: Option<Generation>,
    /// Open in place of the listing.
    pub diff: Option<DiffView>,
    /// Another kernel, on its way to be compared with the one in view.
    pub rival: Option<(Generation, Arc<Entry>)>,
    /// Of the latest build of the kernel in view.
    sweep: Option<Sweep>,
    /// With the compiles done and their total.
    pub sweeping: Option<(Generation, (u64, u64))>,
}

impl Builds {
    /// What the build in view is measured against.
    pub fn baseline(&self, view: &KernelView) -> Option<&Arc<Build>> {
        self.diff.as_ref().and_then(|diff| diff.against.as_ref()).or_else(|| self.history.baseline(&view.build))
    }

    /// Starts comparing when the baseline or the build in view has changed.
    pub fn compare(&mut self, view: &mut KernelView, outbox: &mut Outbox) {
        let baseline = self.baseline(view).map(|build| build.analysis.clone());
        let wanted = baseline.map(|old| [old, view.build.analysis.clone()]);
        let sides = wanted.as_ref().map(|sides| sides.each_ref().map(Arc::downgrade));
        let addresses = |sides: &Option<[Weak<_>; 2]>| sides.as_ref().map(|sides| sides.each_ref().map(Weak::as_ptr));
        if addresses(&sides) == addresses(&view.compared) && (wanted.is_some() || self.comparison.is_none()) {
            return;
        }
        view.compared = sides;
        self.comparing = None;
        let ready = self.comparison.take().filter(|own| wanted.as_ref().is_some_and(|sides| own.is_of(sides)));
        match (ready, wanted) {
            (None, Some(sides)) => self.comparing = Some(outbox.start(Task::Compare(sides))),
            (ready, _) => self.comparison = ready,
        }
        self.show_comparison(view);
    }

    pub fn on_compared(&mut self, generation: Generation, comparison: Comparison, view: &mut KernelView) {
        if self.comparing.take_if(|own| *own == generation).is_some()
            && Arc::ptr_eq(&comparison.new, &view.build.analysis)
        {
            self.comparison = Some(comparison);
            self.show_comparison(view);
        }
    }

    fn show_comparison(&mut self, view: &mut KernelView) {
        view.set_earlier_pressure(self.comparison.as_ref().map(Comparison::earlier_pressure).unwrap_or_default());
        self.diff.iter_mut().for_each(DiffView::forget_place);
    }

    /// A sweep is of one kernel as it was in one build.
    pub fn forget_sweep(&mut self, outbox: &mut Outbox) {
        self.sweep = None;
        if self.sweeping.take().is_some() {
            outbox.push(Effect::Stop(Kind::Sweep));
        }
    }
}
