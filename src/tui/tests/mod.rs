//! These tests type keys and read the screen. Jobs run on the test's thread, with the real workbench.

mod browsing;
mod builds;
mod cancelling;
mod copying;
mod finding;
mod instructions;
mod measuring;
mod owners;
mod palette;
mod panes;
mod panicking;
mod pasting;
mod reloading;
mod screens;
mod trials;

use super::app::App;
use super::component::Setup;
use super::jobs::{Job, Kind, Message};
use super::keymap::{Key, Keymap};
use super::outbox::Effect;
use crate::analysis::Launch;
use crate::listing::Look;
use crate::load::Sources;
use crate::problem::Problem;
use crate::toolchain::Cancel;
use crate::workbench::{Request, Workbench};
use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

struct Explorer {
    app: App,
    workbench: Workbench,
    size: Size,
    /// Started and not yet run.
    jobs: Vec<Job>,
    stopped: Vec<Kind>,
    has_quit: bool,
    edited: Option<(std::path::PathBuf, u32)>,
    copied: Option<String>,
    /// A file's stem, and its text.
    saved: Option<(String, String)>,
    failure: Option<Problem>,
}

impl Explorer {
    /// Nothing has been loaded yet.
    fn start(path: &Path, watch: bool) -> Self {
        Self::start_on(Request { paths: vec![path.to_owned()], ..Request::default() }, watch)
    }

    fn start_on(request: Request, watch: bool) -> Self {
        let setup = Setup {
            keymap: Keymap::load(None, None).unwrap(),
            look: Look { colour: true, ..Look::default() },
            launch: Launch::default(),
            preferences: super::Preferences::default(),
            watch,
            measures: request.run.is_some(),
            input: request.paths[0].display().to_string(),
        };
        let workbench = Workbench::new(Request { no_cache: true, ..request });
        let size = Size::new(80, 24);
        let mut explorer = Self {
            app: App::new(setup),
            workbench,
            size,
            jobs: Vec::new(),
            stopped: Vec::new(),
            has_quit: false,
            edited: None,
            copied: None,
            saved: None,
            failure: None,
        };
        explorer.settle();
        explorer
    }

    fn open(path: &Path, watch: bool) -> Self {
        let mut explorer = Self::start(path, watch);
        explorer.finish_jobs();
        explorer
    }

    fn sample(name: &str) -> Self {
        Self::open(Path::new(&format!("samples/{name}.sass")), false)
    }

    fn sized(mut self, width: u16, height: u16) -> Self {
        self.size = Size::new(width, height);
        self.settle();
        self
    }

    fn settle(&mut self) {
        for effect in self.app.settle(self.size) {
            match effect {
                Effect::Start(job) => self.jobs.push(job),
                Effect::Edit { path, line } => self.edited = Some((path, line)),
                Effect::Copy(text) => self.copied = Some(text),
                Effect::SavePatch { stem, text } => self.saved = Some((stem, text)),
                Effect::Quit => self.has_quit = true,
                Effect::Fail(problem) => self.failure = Some(problem),
                Effect::Stop(kind) => self.stopped.push(kind),
                Effect::Suspend => {}
            }
        }
    }

    fn send(&mut self, message: Message) {
        self.app.update(message);
        self.settle();
    }

    fn run_job(&mut self, position: usize) {
        let messages = Mutex::new(Vec::new());
        self.jobs.remove(position).perform(&self.workbench, &Sources::default(), &Cancel::default(), &|message| {
            messages.lock().unwrap().push(message)
        });
        messages.into_inner().unwrap().into_iter().for_each(|message| self.send(message));
    }

    fn finish_jobs(&mut self) {
        while !self.jobs.is_empty() {
            self.run_job(0);
        }
    }

    /// Presses keys as a keymap names them. A word in quotes is typed letter by letter.
    fn press_only(&mut self, keys: &str) {
        for word in keys.split(' ') {
            let typed = word.strip_prefix('\'').and_then(|word| word.strip_suffix('\''));
            let keys = typed.map_or(vec![word.to_owned()], |text| text.chars().map(String::from).collect());
            for Key { code, modifiers } in keys.iter().map(|key| key.parse().unwrap()) {
                self.send(Message::Input(Event::Key(KeyEvent::new(code, modifiers))));
            }
        }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for word in keys.split(' ') {
            self.press_only(word);
            self.finish_jobs();
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        self.send(Message::Input(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })));
        self.finish_jobs();
        self
    }

    fn cells(&self) -> Buffer {
        let mut terminal = ratatui::Terminal::new(TestBackend::new(self.size.width, self.size.height)).unwrap();
        terminal.draw(|frame| self.app.draw(frame)).unwrap().buffer.clone()
    }

    fn screen(&self) -> String {
        let cells = self.cells();
        let line = |row: ratatui::layout::Rect| row.positions().map(|at| cells[at].symbol()).collect::<String>();
        cells.area.rows().map(|row| line(row).trim_end().to_owned() + "\n").collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no {text:?} on:\n{}", self.screen());
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} on:\n{}", self.screen());
        self
    }

    /// Checks the address on the status line.
    #[track_caller]
    fn is_at(&mut self, address: u32) -> &mut Self {
        let screen = self.screen();
        let status = screen.lines().rev().nth(1).unwrap();
        assert!(status.starts_with(&format!(" {address:#06x} ")), "not at {address:#x}:\n{screen}");
        self
    }

    fn cursor_line(&self) -> String {
        self.screen().lines().find(|line| line.starts_with('▶')).unwrap().to_owned()
    }
}

/// A kernel as cuobjdump prints it, with one instruction every 16 bytes.
fn cuobjdump(name: &str, instructions: &[&str]) -> String {
    let end = format!("BRA {:#x}", instructions.len() * 16);
    let lines = instructions.iter().copied().chain([&*end, "NOP"]).enumerate();
    let body: String = lines.map(|(row, text)| format!("        /*{:04x}*/ {text} ;\n", row * 16)).collect();
    format!("\tcode for sm_90\n\t\tFunction : {name}\n{body}\t\t..........\n")
}

/// The picker matches file names too, so a name of random letters would now and then match a test's query.
fn temporary_listing() -> tempfile::TempPath {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!("{:07}{:03}.sass", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile().unwrap().into_temp_path()
}

/// Opens `text` as a file that lasts as long as the returned value.
fn explore(text: &str, watch: bool) -> (Explorer, tempfile::TempPath) {
    let path = temporary_listing();
    std::fs::write(&path, text).unwrap();
    (Explorer::open(&path, watch), path)
}
