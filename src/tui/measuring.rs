//! When the user's benchmark runs, which kernels its figure is for, and that figure in words.

use crate::listing::{Role, Span, glyphs};
use crate::problem::Problem;
use crate::tui::jobs::{Generation, Kind, Task};
use crate::tui::outbox::{Effect, Outbox};
use crate::tui::text::span;
use crate::workbench::benchmark::{Measured, Measurement, Run};
use crate::workbench::builds::{Build, Catalog, History};
use std::collections::HashSet;
use std::time::SystemTime;

#[derive(Default)]
pub struct Measuring {
    state: State,
    /// The fingerprints of the last load, which `state` is about.
    kernels: HashSet<u128>,
    /// When the newest of their files was written.
    modified: Option<SystemTime>,
}

#[derive(Default)]
enum State {
    /// There is no good build.
    #[default]
    Idle,
    Due,
    Running(Generation),
    /// It counts once a load has shown that the kernels are still the same.
    Unconfirmed(Run),
    Done(Run),
}

impl Measuring {
    pub const fn is_busy(&self) -> bool {
        matches!(self.state, State::Due | State::Running(_) | State::Unconfirmed(_))
    }

    /// Of the latest build.
    pub const fn outcome(&self) -> Option<&Result<Measured, Problem>> {
        match &self.state {
            State::Done(run) => Some(&run.outcome),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&Problem> {
        self.outcome()?.as_ref().err()
    }

    /// The build that it is about is being replaced.
    pub fn stop(&mut self, out: &mut Outbox) {
        if matches!(self.state, State::Running(_)) {
            out.push(Effect::Stop(Kind::Measure));
        }
        self.state = State::Idle;
    }

    /// A load that finds the same build changes nothing, as the benchmark itself may write among the inputs.
    pub fn on_loaded(&mut self, catalog: &Catalog, forced: bool, out: &mut Outbox) {
        let entries = catalog.with_copies();
        let kernels = HashSet::from_iter(entries.iter().map(|entry| entry.fingerprint));
        let modified = entries.iter().filter_map(|entry| entry.modified).max();
        // Host code may have changed around the same kernels.
        let is_relinked = match &self.state {
            State::Unconfirmed(run) | State::Done(run) => modified != self.modified && modified > Some(run.ended),
            State::Idle | State::Due | State::Running(_) => false,
        };
        let is_good = !kernels.is_empty() && catalog.found.errors.iter().all(|error| error.log.is_empty());
        if forced || is_relinked || !is_good || kernels != self.kernels {
            self.stop(out);
        }
        if is_good && matches!(self.state, State::Idle) {
            self.state = State::Due;
        }
        self.kernels = kernels;
        self.modified = modified;
    }

    pub fn start_if_due(&mut self, out: &mut Outbox) {
        if matches!(self.state, State::Due) {
            self.state = State::Running(out.start(Task::Measure));
        }
    }

    /// Returns whether it takes another load to confirm the run.
    pub fn on_ended(&mut self, generation: Generation, run: Run) -> bool {
        if !matches!(self.state, State::Running(awaited) if awaited == generation) {
            return false;
        }
        let is_in_doubt = run.is_in_doubt;
        self.state = State::Unconfirmed(run);
        is_in_doubt
    }

    /// For when no load is under way. Returns the outcome if it is news.
    pub fn confirm(&mut self) -> Option<&Result<Measured, Problem>> {
        match std::mem::take(&mut self.state) {
            State::Unconfirmed(run) => {
                self.state = State::Done(run);
                self.outcome()
            }
            other => {
                self.state = other;
                None
            }
        }
    }

    /// Gives the figure to the builds that it measured, also to those that were opened after the run.
    pub fn credit(&self, history: &mut History, shown: &Build) {
        if let Some(Ok(measured)) = self.outcome() {
            history.set_measurement(&self.kernels, shown, &measured.measurement);
        }
    }
}

/// `run 1.5→1.2 ms (-20%) ✓`, `wall time 0.41 s`
pub fn verdict(old: Option<&Measurement>, new: &Measurement) -> Span<'static> {
    let name = match new.label() {
        Some(label) => format!("run {label}"),
        None if new.is_wall_time() => "wall time".to_owned(),
        None => "run".to_owned(),
    };
    let Some(shift) = old.and_then(|old| new.since(old)) else { return span(format!("{name} {new}"), Role::Plain) };
    let change = match shift.ratio {
        Some(ratio) if ratio >= 10.0 => format!(" ({}x)", Measurement::digits(ratio.round())),
        Some(ratio) if (ratio - 1.0).abs() >= 0.005 => format!(" ({:+.0}%)", ((ratio - 1.0) * 100.0).max(-99.0)),
        _ => String::new(),
    };
    let words = format!("{name} {}{}{new}{change}", Measurement::digits(shift.old), glyphs::TO);
    match shift.is_better {
        Some(true) => span(format!("{words} {}", glyphs::BETTER), Role::Good),
        Some(false) => span(format!("{words} {}", glyphs::WORSE), Role::Warning),
        None => span(words, Role::Plain),
    }
}

/// For a column of the history.
pub fn cell(measurement: &Measurement) -> String {
    if measurement.is_wall_time() { format!("{measurement} wall") } else { measurement.to_string() }
}
