//! Remembers what each input held, for as long as it stays unchanged.

use super::origin::Outcome;
use super::scan::Stamp;
use super::triton::Launch;
use crate::toolchain::lock;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// All that a file's entries depend on, besides the request.
#[derive(Clone, PartialEq, Eq)]
pub struct State {
    pub stamp: Stamp,
    pub launch: Option<Launch>,
    pub is_scanned: bool,
}

/// What earlier loads read, so that a reload opens only what changed, and a pipe is read once.
#[derive(Default)]
pub struct Memory {
    files: Mutex<HashMap<PathBuf, (State, Outcome)>>,
    pipes: Mutex<HashMap<PathBuf, Outcome>>,
}

impl Memory {
    pub fn recall(&self, path: &Path, state: &State) -> Option<Outcome> {
        lock(&self.files).get(path).filter(|(then, _)| then == state).map(|(_, outcome)| outcome.clone())
    }

    pub fn remember(&self, path: &Path, state: State, outcome: &Outcome) {
        // An error may pass without the file changing.
        if outcome.first_error().is_none() {
            lock(&self.files).insert(path.to_owned(), (state, outcome.clone()));
        }
    }

    pub fn forget_all_but(&self, paths: &HashSet<&Path>) {
        lock(&self.files).retain(|path, _| paths.contains(path.as_path()));
    }

    pub fn pipe(&self, path: &Path, read: impl FnOnce() -> Outcome) -> Outcome {
        lock(&self.pipes).entry(path.to_owned()).or_insert_with(read).clone()
    }
}
