//! Starting, stopping and keeping the sweep of the kernel in view.

use crate::load::is_source;
use crate::problem::Problem;
use crate::tui::builds::Sweep;
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::focus::Focus;
use crate::tui::jobs::{Generation, Kind, Task};
use crate::tui::kernel_view::KernelView;
use crate::tui::outbox::{Effect, Outbox, Request};

#[derive(Default)]
pub struct Sweeping {
    /// Of the latest build of the kernel in view.
    done: Option<Sweep>,
    job: Option<Generation>,
    /// The compiles done, and their total.
    progress: (u64, u64),
}

impl Sweeping {
    /// `None` unless one is running.
    pub fn progress(&self) -> Option<(u64, u64)> {
        self.job.map(|_| self.progress)
    }

    pub fn start_or_show(&mut self, view: &KernelView, cx: &Context<'_>, out: &mut Outbox) {
        let launch = cx.setup.launch;
        if let Some(sweep) = self.done.as_ref().filter(|sweep| sweep.launch == launch) {
            return out.request(Request::ListBuilds(sweep.list.clone()));
        }
        if !is_source(&view.followed.path) {
            return out.say("A sweep compiles the kernel again, so open its .cu or .ptx file");
        }
        if self.job.is_none() {
            self.job = Some(out.start(Task::Sweep { entry: view.followed.clone(), shown: view.build.clone(), launch }));
            self.progress = (0, 1);
        }
        out.say(format!("Compiling at each register cap. {} stops it", cx.key(Command::Cancel)));
    }

    pub fn on_progress(&mut self, generation: Generation, progress: (u64, u64)) {
        if self.job == Some(generation) {
            self.progress = progress;
        }
    }

    /// Returns a failure that is to get a page. Nothing opens over what the user is busy with.
    pub fn on_swept(
        &mut self,
        generation: Generation,
        sweep: Result<Sweep, Problem>,
        cx: &Context<'_>,
        out: &mut Outbox,
    ) -> Option<Problem> {
        if self.job != Some(generation) {
            return None;
        }
        self.job = None;
        out.notice = None;
        let is_busy = matches!(cx.focus, Focus::Overlay | Focus::Picker);
        match sweep {
            Ok(sweep) => {
                if is_busy {
                    out.say(format!("The sweep is done. {} shows it", cx.key(Command::Sweep)));
                } else {
                    out.request(Request::ListBuilds(sweep.list.clone()));
                }
                self.done = Some(sweep);
            }
            Err(problem) if is_busy => out.warn(problem.to_string()),
            Err(problem) => return Some(problem),
        }
        None
    }

    /// A sweep is of one kernel as it was in one build.
    pub fn forget(&mut self, out: &mut Outbox) {
        if self.job.is_some() {
            out.push(Effect::Stop(Kind::Sweep));
        }
        *self = Self::default();
    }
}
