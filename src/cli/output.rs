//! Standard output for results; standard error for progress, warnings and errors.

use crate::listing::Role;
use crate::load::Problem;
use crate::report::Page;
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::time::{Duration, Instant};

/// A command that ends sooner than this shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(400);

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// How text for standard output should be laid out.
pub fn page() -> Page {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let width = size.map(|(columns, _)| usize::from(columns)).filter(|&columns| columns > 0);
    Page { colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never, width }
}

pub fn error(message: &str) {
    notice("error", Role::Error, message);
}

pub fn warning(message: &str) {
    notice("warning", Role::Warning, message);
}

pub fn warning_about(problem: &Problem) {
    log_of(problem);
    warning(&crate::listing::safe(&problem.to_string()));
}

/// A compiler's own words, which go above the message about them.
pub fn log_of(problem: &Problem) {
    problem.log.iter().for_each(|line| _ = writeln!(io::stderr(), "{line}"));
}

fn notice(label: &str, role: Role, message: &str) {
    let style = role.style();
    // With standard error closed there is nowhere left to complain.
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}

pub struct Progress {
    bar: ProgressBar,
    hidden_since: Option<Instant>,
}

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%  {eta}").expect("a valid template");
        Self { bar: ProgressBar::hidden().with_style(style).with_message(activity), hidden_since: Some(Instant::now()) }
    }

    /// For work of unknown length.
    pub fn spinner(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {spinner} {elapsed}").expect("a valid template");
        let bar = ProgressBar::new_spinner().with_style(style).with_message(activity);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { bar, hidden_since: None }
    }

    pub fn set(&mut self, done: u64, total: u64) {
        if self.hidden_since.take_if(|start| start.elapsed() > QUIET_START).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_length(total);
        self.bar.set_position(done);
    }

    /// Takes the bar off the screen while `write` runs.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
