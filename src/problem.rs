//! Messages about inputs and tools.

use crate::sass::printable;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Something wrong with an input or a tool. Displays as one message: file, cause, remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}. {remedy}", printable_path(path))]
pub struct Problem {
    pub path: PathBuf,
    pub cause: String,
    pub remedy: String,
    /// What a compiler or a build printed, safe to show. It is no part of the message.
    pub log: Vec<String>,
}

impl Problem {
    pub fn new(path: &Path, cause: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        let [cause, remedy] = [cause.as_ref(), remedy.as_ref()].map(printable);
        Self { path: path.to_owned(), cause, remedy, log: Vec::new() }
    }

    pub fn with_log(self, log: Vec<String>) -> Self {
        Self { log, ..self }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::new(path, "no such file or directory", "Check the path, or build it first."),
            ErrorKind::PermissionDenied => Self::new(path, "permission denied", "Make it readable, and try again."),
            _ => Self::new(path, format!("cannot read it: {error}"), "Check the file, and try again."),
        }
    }

    pub fn damaged(path: &Path, cause: impl AsRef<str>) -> Self {
        Self::new(path, cause, "If a build is still writing it, wait; otherwise build or copy it again.")
    }
}

fn printable_path(path: &Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}
