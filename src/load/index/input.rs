//! What kind of thing each named path is.

use crate::load::file::STANDARD_INPUT;
use crate::load::scan::{self, Stamp};
use crate::load::{Outcome, Request};
use crate::problem::Problem;
use crate::toolchain::Cancel;
use std::collections::HashSet;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

pub enum Input {
    File(Stamp),
    Compiled(Outcome),
    Directory { files: Vec<(PathBuf, Stamp)>, unlisted: Vec<Problem> },
    Pipe,
    Unusable(Problem),
}

impl Input {
    pub fn at(path: &Path, request: &Request, cancel: &Cancel) -> Self {
        match path.metadata() {
            _ if path == Path::new(STANDARD_INPUT) => Self::Pipe,
            Ok(metadata) if metadata.is_file() => Self::File(Stamp::of(&metadata)),
            Ok(metadata) if metadata.file_type().is_fifo() => Self::Pipe,
            Ok(metadata) if metadata.is_dir() => Self::directory(path, request, cancel),
            Ok(_) => Self::Unusable(Problem::new(path, "it is a device or a socket", "Name a file or a directory.")),
            Err(error) => Self::Unusable(Problem::unreadable(path, &error)),
        }
    }

    fn directory(root: &Path, request: &Request, cancel: &Cancel) -> Self {
        let mut files = Vec::new();
        let mut unlisted = Vec::new();
        // Links give one library several names, and one stamp.
        let mut seen = HashSet::new();
        for file in scan::files(root).take_while(|_| !cancel.is_cancelled()) {
            match file {
                Ok((path, stamp)) if scan::describes_cubin(&path) || seen.contains(&stamp) => {}
                Ok((path, stamp)) => {
                    seen.insert(stamp);
                    files.push((path, stamp));
                }
                // A build deletes files as it goes.
                Err((path, error)) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
                // Broken links, pipes and sockets are common in a tree, and few stand for device code.
                Err((path, error))
                    if (path.is_symlink() || error.kind() == ErrorKind::Unsupported)
                        && !scan::is_meant_to_be_read(&path, request.is_strict) => {}
                Err((path, error)) => unlisted.push(Problem::unreadable(&path, &error)),
            }
        }
        Self::Directory { files, unlisted }
    }

    pub fn files<'a>(&'a self, path: &'a Path) -> Vec<(&'a Path, Stamp)> {
        match self {
            Self::File(stamp) => vec![(path, *stamp)],
            Self::Directory { files, .. } => files.iter().map(|(file, stamp)| (file.as_path(), *stamp)).collect(),
            Self::Compiled(_) | Self::Pipe | Self::Unusable(_) => Vec::new(),
        }
    }
}
