//! Finds and reads the source files that line info names, which may have moved since the build.

use super::{Entry, demo, read_text_up_to};
use crate::listing::safe;
use crate::problem::Problem;
use crate::source::{Program, Unread};
use crate::toolchain::lock;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub const MAX_SOURCE_BYTES: u64 = 16 << 20;
/// How many of a path's last parts are tried under other folders.
const MAX_TAIL_PARTS: usize = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Where it was found.
    pub path: PathBuf,
    /// Safe to print, with tabs expanded.
    pub lines: Arc<[Box<str>]>,
    /// It changed after the build, so line numbers may have shifted.
    pub is_newer: bool,
    /// It is one of the demo's, and not on disk.
    pub is_embedded: bool,
}

impl SourceFile {
    /// Lines count from one.
    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines.get(number.checked_sub(1)? as usize).map(|line| &**line)
    }
}

/// A file's time of last change and its size.
type Stamp = (Option<SystemTime>, u64);
type Lines = Arc<[Box<str>]>;

/// Shared between threads. Its calls block.
#[derive(Debug, Default)]
pub struct Sources {
    roots: Vec<PathBuf>,
    read: Mutex<HashMap<PathBuf, (Stamp, Lines)>>,
}

impl Sources {
    pub fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots, read: Mutex::default() }
    }

    /// The file that `entry`'s line info calls `file`, as it is now.
    pub fn get(&self, file: &str, entry: &Entry) -> Result<Arc<SourceFile>, Problem> {
        if let Some(text) = demo::source(file, entry) {
            let source = SourceFile { path: file.into(), lines: split(text), is_newer: false, is_embedded: true };
            return Ok(Arc::new(source));
        }
        let regular = |path: PathBuf| Some((fs::metadata(&path).ok().filter(Metadata::is_file)?, path));
        let Some((metadata, path)) = self.candidates(file, &entry.path).into_iter().find_map(regular) else {
            let remedy = "Put it beside the input, or name its folder with --source-root.";
            return Err(Problem::new(Path::new(file), "the source file was not found", remedy));
        };
        let modified = metadata.modified().ok();
        let lines = self.lines(&path, (modified, metadata.len()))?;
        let is_newer = modified.zip(entry.modified).is_some_and(|(source, build)| is_later(source, build));
        Ok(Arc::new(SourceFile { path, lines, is_newer, is_embedded: false }))
    }

    /// The sources that can name `entry`'s values: those that have not changed since it was built.
    pub fn program<'a>(&'a self, entry: &'a Entry) -> Program<'a> {
        let read = move |file: &str| match self.get(file, entry) {
            Ok(file) if file.is_newer => Err(Unread::Newer),
            Ok(file) => Ok(file.lines.clone()),
            Err(_) => Err(Unread::Missing),
        };
        let program = Program::new(Box::new(read));
        let ttgir = entry.path.with_extension("ttgir");
        match ttgir.is_file().then(|| read_text_up_to(&ttgir, MAX_SOURCE_BYTES)) {
            Some(Ok(text)) => program.with_ttgir(&text),
            _ => program,
        }
    }

    /// Where to look, best first. What the user named comes before what the compiler recorded.
    fn candidates(&self, file: &str, input: &Path) -> Vec<PathBuf> {
        let parts: Vec<&str> = file.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let tails: Vec<PathBuf> = (parts.len().saturating_sub(MAX_TAIL_PARTS)..parts.len())
            .map(|first| parts[first..].iter().collect())
            .collect();
        let input = std::path::absolute(input).unwrap_or_default();
        let above: Vec<PathBuf> = input.ancestors().skip(1).map(Path::to_owned).collect();
        let under = |folders: &[PathBuf]| -> Vec<PathBuf> {
            tails.iter().flat_map(|tail| folders.iter().map(move |folder| folder.join(tail))).collect()
        };
        [under(&self.roots), vec![file.into()], under(&above)].concat()
    }

    fn lines(&self, path: &Path, stamp: Stamp) -> Result<Lines, Problem> {
        if let Some((_, lines)) = lock(&self.read).get(path).filter(|(read_at, _)| *read_at == stamp) {
            return Ok(lines.clone());
        }
        let lines = split(&read_text_up_to(path, MAX_SOURCE_BYTES)?);
        lock(&self.read).insert(path.to_owned(), (stamp, lines.clone()));
        Ok(lines)
    }
}

/// A checkout or a copy writes sources and builds within moments of each other, in any order.
fn is_later(source: SystemTime, build: SystemTime) -> bool {
    source.duration_since(build).is_ok_and(|gap| gap.as_secs() >= 1)
}

fn split(text: &str) -> Lines {
    text.lines().map(|line| safe(&line.replace('\t', "    ")).into()).collect()
}
