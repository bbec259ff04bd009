//! Starting, stopping and keeping the trials of the kernel in view.

use crate::problem::Problem;
use crate::tui::builds::{Progress, Trials};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::focus::Focus;
use crate::tui::jobs::{Generation, Kind, Task};
use crate::tui::kernel_view::KernelView;
use crate::tui::outbox::{Effect, Outbox, Request};
use std::sync::Arc;

#[derive(Default)]
pub struct Trying {
    /// Of the latest build of the kernel in view.
    done: Option<Arc<Trials>>,
    job: Option<(Generation, Progress)>,
}

impl Trying {
    pub const fn is_running(&self) -> bool {
        self.job.is_some()
    }

    /// `trying 3/8, 12 s`, while they run.
    pub fn activity(&self) -> Option<String> {
        let (_, Progress { done, total, elapsed }) = self.job?;
        let count = if total > 1 { format!(" {done}/{total},") } else { String::new() };
        Some(format!("trying{count} {} s", elapsed.as_secs()))
    }

    pub fn start_or_show(&mut self, view: &KernelView, cx: &Context<'_>, out: &mut Outbox) {
        let launch = cx.setup.launch;
        if let Some(trials) = self.done.as_ref().filter(|trials| trials.launch == launch) {
            return out.request(Request::ListTrials(trials.clone()));
        }
        if self.job.is_none() {
            let task = Task::Try { entry: view.followed.clone(), shown: view.build.clone(), launch };
            self.job = Some((out.start(task), Progress::default()));
        }
        out.say(format!("Compiling changes that might help, on a private copy. {} stops it", cx.key(Command::Cancel)));
    }

    pub fn on_progress(&mut self, generation: Generation, progress: Progress) {
        if let Some((_, latest)) = self.job.as_mut().filter(|(awaited, _)| *awaited == generation) {
            *latest = progress;
        }
    }

    /// Returns a failure that is to get a page. Nothing opens over what the user is busy with.
    pub fn on_tried(
        &mut self,
        generation: Generation,
        trials: Result<Arc<Trials>, Problem>,
        cx: &Context<'_>,
        out: &mut Outbox,
    ) -> Option<Problem> {
        self.job.take_if(|(awaited, _)| *awaited == generation)?;
        out.notice = None;
        let is_busy = matches!(cx.focus, Focus::Overlay | Focus::Picker);
        self.done = trials.as_ref().ok().cloned();
        match trials {
            Ok(_) if is_busy => out.say(format!("The trials are done. {} shows them", cx.key(Command::Try))),
            Ok(trials) => out.request(Request::ListTrials(trials)),
            Err(problem) if is_busy => out.warn(problem.to_string()),
            Err(problem) => return Some(problem),
        }
        None
    }

    /// Trials are of one kernel, and their patches of its sources as they were.
    pub fn forget(&mut self, out: &mut Outbox) {
        if self.is_running() {
            out.push(Effect::Stop(Kind::Try));
        }
        *self = Self::default();
    }
}
