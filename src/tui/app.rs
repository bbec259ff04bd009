//! The explorer's state. Messages go in and effects come out; nothing here touches a file or the terminal.

use super::builds::{BuildList, Builds};
use super::catalog::{Catalog, Entries};
use super::jobs::{Generation, Job, Kind, Report, Task};
use super::kernel_view::KernelView;
use super::keymap::{Key, Keymap};
use super::layout::{Layout, Preferences};
use super::loading::{Load, Opening};
use super::menu::Menu;
use super::pages::Page;
use super::palette::Palette;
use super::panes::Panes;
use super::picker::Picker;
use super::prompt::Prompt;
use super::text::Spans;
use crate::analysis::Launch;
use crate::listing::{Look, Role};
use crate::problem::Problem;
use ratatui::layout::Size;
use std::path::PathBuf;

pub enum Message {
    Input(crossterm::event::Event),
    Job(Generation, Report),
    /// A watched file changed, or watching failed.
    Changed(Result<(), Problem>),
    /// Something that the loader worked around.
    Warning(Problem),
    /// The editor has closed, or this is why it could not be used.
    Edited(Result<(), String>),
}

impl Message {
    /// Whether it is one of a stream, and need not be drawn the moment that it comes.
    pub const fn can_wait(&self) -> bool {
        matches!(self, Self::Job(_, Report::Found(_) | Report::Summary(..)))
    }
}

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
    Quit,
    Fail(Problem),
}

/// What the command line and the configuration chose.
pub struct Setup {
    pub keymap: Keymap,
    pub look: Look,
    pub launch: Launch,
    pub watch: bool,
    /// The paths, for people to read.
    pub input: String,
}

/// Takes the keys while it is open.
pub enum Overlay {
    Prompt(Prompt),
    Menu(Menu),
    Page(Page),
    Builds(BuildList),
    Palette(Palette),
}

pub struct Notice {
    pub text: String,
    pub role: Role,
}

/// Effects that wait for the next [`App::settle`].
#[derive(Default)]
pub struct Outbox {
    effects: Vec<Effect>,
    latest: Generation,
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
}

pub struct App {
    pub setup: Setup,
    pub outbox: Outbox,
    size: Size,
    pub layout: Layout,
    pub preferences: Preferences,

    pub catalog: Catalog,
    pub load: Option<Load>,
    pub opening: Option<Opening>,
    /// Why the view may not be the latest build.
    pub stale: Option<String>,
    pub watch_failure: Option<Problem>,
    /// The input's kernels when the one in view was last found among them.
    pub peers: Entries,
    pub builds: Builds,
    pub banner: Vec<Spans<'static>>,

    pub view: Option<KernelView>,
    pub panes: Panes,
    pub reading_sources: Option<Generation>,
    pub picker: Picker,
    pub overlay: Option<Overlay>,
    /// The start of a sequence of keys.
    pub pressed: Vec<Key>,
    /// Shown until the next key.
    pub notice: Option<Notice>,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        let mut app = Self {
            setup,
            outbox: Outbox::default(),
            size: Size::default(),
            layout: Layout::default(),
            preferences: Preferences::default(),
            catalog: Catalog::default(),
            load: None,
            opening: None,
            stale: None,
            watch_failure: None,
            peers: Entries::default(),
            builds: Builds::default(),
            banner: Vec::new(),
            view: None,
            panes: Panes::default(),
            reading_sources: None,
            picker: Picker::default(),
            overlay: None,
            pressed: Vec::new(),
            notice: None,
        };
        app.start_load(false);
        app
    }

    pub fn update(&mut self, message: Message) {
        match message {
            Message::Input(event) => {
                // Keys can come faster than frames, and each must act on what the one before it did.
                self.lay_out();
                self.on_input(&event);
            }
            Message::Warning(problem) => self.catalog.found.warnings.push(problem),
            Message::Edited(Ok(())) => self.read_sources(),
            Message::Edited(Err(reason)) => self.warn(reason),
            Message::Job(generation, Report::Sources(files)) => self.on_sources(generation, files),
            Message::Job(generation, Report::Notes(notes)) => self.panes.notes.on_notes(generation, notes),
            Message::Changed(outcome) => self.on_change(outcome),
            Message::Job(generation, Report::Found(found)) => self.on_found(generation, found),
            Message::Job(generation, Report::Indexed) => self.on_indexed(generation),
            Message::Job(generation, Report::Opened(listing)) => self.on_opened(generation, listing),
            Message::Job(generation, Report::Compared(comparison)) => {
                if let Some(view) = &mut self.view {
                    self.builds.on_compared(generation, *comparison, view);
                }
            }
            Message::Job(generation, Report::Rival(analysis)) => self.on_rival(generation, analysis),
            Message::Job(generation, Report::Sweeping(done, total)) => self.on_sweeping(generation, (done, total)),
            Message::Job(generation, Report::Swept(sweep)) => self.on_swept(generation, sweep),
            Message::Job(_, Report::Summary(fingerprint, summary)) => self.on_summary(fingerprint, summary),
            Message::Job(generation, Report::Summarised) => self.picker.on_summarised(generation),
            Message::Job(generation, Report::Matched(ranked)) => {
                if self.picker.on_matched(generation, ranked) {
                    self.open_selected();
                }
            }
        }
    }

    /// Readies the state for drawing at `size`, once for any number of updates, and returns what they asked for.
    pub fn settle(&mut self, size: Size) -> Vec<Effect> {
        self.size = size;
        self.lay_out();
        // The kernel that the user is waiting for gets the machine to itself.
        let summarise = self.opening.is_none();
        self.picker.settle(&self.catalog, summarise, &mut self.outbox);
        std::mem::take(&mut self.outbox.effects)
    }

    pub fn lay_out(&mut self) {
        if let Some(view) = &mut self.view {
            view.set_launch(self.setup.launch);
            self.builds
                .diff
                .take_if(|diff| diff.against.is_none() && self.builds.history.baseline(&view.build).is_none());
            self.builds.compare(view, &mut self.outbox);
        }
        self.banner = super::banner::lines(self, self.size);
        self.layout = Layout::of(self.size, self.preferences, self.view.as_ref(), self.banner.len() as u16);
        if let Some(view) = &mut self.view {
            view.resize(&self.layout);
            if let (Some(diff), Some(comparison)) = (&mut self.builds.diff, &self.builds.comparison) {
                diff.follow(view, comparison, self.layout.diff(comparison.summary_length()).rows.height.into());
            }
            self.panes.follow(view, &self.layout, self.setup.launch, &mut self.outbox);
        }
        match &mut self.overlay {
            Some(Overlay::Menu(menu)) => menu.scroll.resize(self.layout.menu(menu).inner.height.into()),
            Some(Overlay::Page(page)) => page.resize(&self.layout),
            Some(Overlay::Builds(list)) => list.scroll.resize(list.areas(&self.layout).1.height.into()),
            Some(Overlay::Palette(palette)) => palette.scroll.resize(Palette::areas(&self.layout).1.height.into()),
            Some(Overlay::Prompt(_)) | None => {}
        }
        self.picker.scroll.resize(self.layout.picker_rows().height.into());
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), role: Role::Plain });
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), role: Role::Warning });
    }
}
