//! Standard output for results; standard error for progress, warnings and errors.

use crate::listing::{Look, Role};
use crate::problem::Problem;
use crate::report::Page;
use anstream::{AutoStream, ColorChoice};
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// A command that ends sooner than this shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(400);

/// Until one such part of the work is done, its time is mostly that of starting up.
const PARTS_FOR_A_PACE: u64 = 20;

static LOOK: OnceLock<Look> = OnceLock::new();

/// Sets the theme and glyphs of all that is written from here on.
pub fn set_look(look: Look) {
    LOOK.get_or_init(|| look);
}

fn look() -> Look {
    LOOK.get().copied().unwrap_or_default()
}

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// How text for standard output should be laid out.
pub fn page() -> Page {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let width = size.map(|(columns, _)| usize::from(columns)).filter(|&columns| columns > 0);
    Page { look: Look { colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never, ..look() }, width }
}

/// Passes on the Markdown that `write` makes, in the chosen glyphs.
pub fn markdown(mut out: impl Write, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
    let mut document = Vec::new();
    write(&mut document)?;
    out.write_all(look().text(&String::from_utf8_lossy(&document)).as_bytes())
}

/// The status to end with. A reader that stops early must not turn a failure into a pass.
pub(super) fn despite_closed_pipe(written: io::Result<()>, outcome: super::Outcome) -> anyhow::Result<super::Outcome> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(outcome),
    }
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
    let (style, message) = (Look { colour: true, ..look() }.style(role), look().text(message));
    // With standard error closed there is nowhere left to complain.
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}

/// At the mean pace so far, as work ends in bursts. `None` until enough is done to tell.
pub fn time_left(elapsed: Duration, done: u64, total: u64) -> Option<Duration> {
    if done < total / PARTS_FOR_A_PACE {
        return None;
    }
    Duration::try_from_secs_f64(elapsed.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64).ok()
}

/// `{left}` in the template is the time left.
fn bar_style(template: &str) -> ProgressStyle {
    let left = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        if let Some(left) = time_left(state.elapsed(), state.pos(), state.len().unwrap_or(0)) {
            _ = write!(out, "  about {:#} left", HumanDuration(left.max(Duration::from_secs(1))));
        }
    };
    let style = ProgressStyle::with_template(template).expect("a valid template").with_key("left", left);
    if look().ascii { style.progress_chars("#.") } else { style }
}

pub struct Progress {
    bar: ProgressBar,
    hidden_since: Option<Instant>,
}

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = bar_style("{msg} {wide_bar} {percent}%{left}");
        Self { bar: ProgressBar::hidden().with_style(style).with_message(activity), hidden_since: Some(Instant::now()) }
    }

    /// For work of unknown length.
    pub fn spinner(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {spinner} {elapsed}").expect("a valid template");
        let style = if look().ascii { style.tick_chars("|/-\\ ") } else { style };
        let bar = ProgressBar::new_spinner().with_style(style).with_message(activity);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { bar, hidden_since: None }
    }

    /// For compiles, which are few and slow: it shows at once, with the time since `start`.
    pub fn counter(activity: &'static str, start: Instant) -> Self {
        let style = bar_style("{msg} {wide_bar} {pos}/{len}  {elapsed}{left}");
        let bar = ProgressBar::new(1).with_style(style).with_message(activity).with_elapsed(start.elapsed());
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
