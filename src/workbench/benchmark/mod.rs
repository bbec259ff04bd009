//! Runs the user's benchmark, and takes a figure from it.

mod measurement;
mod printed;
#[cfg(test)]
mod tests;

pub use measurement::Measurement;

use crate::load::scan;
use crate::problem::Problem;
use crate::toolchain::process::{self, Failure};
use crate::toolchain::{Cancel, lock};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

const MAX_LOG_LINES: usize = 100;

pub struct Benchmark {
    command: String,
    inputs: Vec<PathBuf>,
    /// Held while the command runs, so that a cancelled run has left the GPU before the next begins.
    turn: Mutex<()>,
    /// A hash of the inputs' stamps as the last load found them.
    loaded: Mutex<u128>,
}

/// A run that has ended.
pub struct Run {
    pub outcome: Result<Measured, Problem>,
    pub ended: SystemTime,
    /// The inputs are no longer as they were loaded, so the outcome may be another build's.
    pub is_in_doubt: bool,
}

pub struct Measured {
    pub measurement: Measurement,
    /// The line that it was read from, safe to show. Wall time has none.
    pub line: Option<String>,
}

impl Benchmark {
    pub fn new(command: String, inputs: Vec<PathBuf>) -> Self {
        Self { command, inputs, turn: Mutex::default(), loaded: Mutex::default() }
    }

    /// The inputs are about to be read.
    pub fn note_load(&self) {
        *lock(&self.loaded) = scan::hash_of_stamps(&self.inputs);
    }

    pub fn run(&self, cancel: &Cancel) -> Run {
        let outcome = self.measure(cancel);
        let ended = SystemTime::now();
        let is_in_doubt = scan::hash_of_stamps(&self.inputs) != *lock(&self.loaded);
        Run { outcome, ended, is_in_doubt }
    }

    fn measure(&self, cancel: &Cancel) -> Result<Measured, Problem> {
        let _turn = lock(&self.turn);
        let started = Instant::now();
        let log = process::run_shell(&self.command, cancel).map_err(|failure| self.problem(&failure))?;
        let wall_time = started.elapsed();
        Ok(match printed::figure(&log) {
            Some((measurement, line)) => Measured { measurement, line: Some(line.to_owned()) },
            None => Measured { measurement: Measurement::of_wall_time(wall_time), line: None },
        })
    }

    /// Its log is the end of the output, and then how the command ended: a crash may print nothing.
    fn problem(&self, failure: &Failure) -> Problem {
        let mut log = failure.log();
        log.drain(..log.len().saturating_sub(MAX_LOG_LINES));
        if let Failure::Failed { status, .. } = failure {
            log.push(format!("[{status}]"));
        }
        let cause = format!("`{}` {failure}", self.command);
        Problem::new(Path::new("--run"), cause, "Fix that, or the command.").with_log(log)
    }
}
