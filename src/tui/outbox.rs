//! What components ask for: effects of the shell, and requests of each other.

use crate::listing::Role;
use crate::load::Entry;
use crate::problem::Problem;
use crate::tui::builds::{BuildList, Trials};
use crate::tui::command::Command;
use crate::tui::jobs::{Generation, Job, Kind, Task};
use crate::workbench::builds::Build;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

pub enum Effect {
    Start(Job),
    Stop(Kind),
    Suspend,
    Edit {
        path: PathBuf,
        line: u32,
    },
    /// Text for the terminal's clipboard.
    Copy(String),
    /// To a new file in the working directory.
    SavePatch {
        stem: String,
        text: String,
    },
    Quit,
    Fail(Problem),
}

/// Something that is another component's to do. Requests are routed in order, before the next message.
pub enum Request {
    Run(Command),
    CloseOverlay,
    Ask(Question),
    Offer(Choices),
    ListBuilds(BuildList),
    ListTrials(Arc<Trials>),
    /// The whole summary of the diff.
    ShowChanges,
    /// Open another kernel.
    Visit(Arc<Entry>),
    /// Show an earlier build, a sweep's or a trial's.
    Recall(Arc<Build>),
    DiffWithKernel(Arc<Entry>),
    DiffWithBuild(Arc<Build>),
    TogglePin(Arc<Build>),
    /// `None` goes back to each kernel's own.
    SetBlockSize(Option<u32>),
}

/// What a prompt asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Search,
    Filter,
    GoTo,
    BlockSize,
}

/// What a menu lists.
pub enum Choices {
    Rows { title: String, rows: Vec<usize> },
    Peaks,
    Filters,
}

pub struct Notice {
    pub text: String,
    pub role: Role,
}

#[derive(Default)]
pub struct Outbox {
    effects: Vec<Effect>,
    requests: VecDeque<Request>,
    latest: Generation,
    /// Shown until the next key.
    pub notice: Option<Notice>,
}

impl Outbox {
    pub fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn start(&mut self, task: Task) -> Generation {
        self.latest.0 += 1;
        self.push(Effect::Start(Job { generation: self.latest, task }));
        self.latest
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), role: Role::Plain });
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), role: Role::Warning });
    }

    pub fn request(&mut self, request: Request) {
        self.requests.push_back(request);
    }

    pub fn next_request(&mut self) -> Option<Request> {
        self.requests.pop_front()
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
