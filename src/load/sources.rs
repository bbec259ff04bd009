//! Finds and reads the source files that line info names, which may have moved since the build.

use super::{Entry, Problem, demo, lock, read_text_up_to};
use crate::listing::safe;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::{Cancel, Found, Loader, Request};
    use std::fs::File;
    use std::time::Duration;

    fn first_entry(request: Request) -> Arc<Entry> {
        let mut entries = Vec::new();
        Loader::new(Request { no_cache: true, ..request }).index(&Cancel::default(), &mut |found| {
            if let Found::Kernels(batch) = found {
                entries.extend(batch);
            }
        });
        entries.remove(0)
    }

    fn write(path: &Path, text: &str) -> PathBuf {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        path.to_owned()
    }

    fn build_in(folder: &Path) -> Arc<Entry> {
        let input = write(&folder.join("build/scale.sass"), include_str!("../../samples/scale.sass"));
        first_entry(Request { paths: vec![input], ..Request::default() })
    }

    #[test]
    fn the_longest_tail_wins_and_roots_come_first() {
        let folder = tempfile::tempdir().unwrap();
        let (root, entry) = (folder.path(), build_in(folder.path()));
        let found = |roots, file| Sources::new(roots).get(file, &entry).unwrap().line(1).unwrap().to_owned();
        write(&root.join("build/k.cu"), "beside");
        assert_eq!(found(vec![], "/gone/src/k.cu"), "beside");
        write(&root.join("src/k.cu"), "above");
        assert_eq!(found(vec![], r"C:\gone\src\k.cu"), "above");
        write(&root.join("elsewhere/k.cu"), "root");
        assert_eq!(found(vec![root.join("elsewhere")], "/gone/src/k.cu"), "root");
    }

    #[test]
    fn a_changed_file_is_read_again_and_is_newer() {
        let folder = tempfile::tempdir().unwrap();
        let path = write(&folder.path().join("k.cu"), "\tone\x1b[2J\r\n");
        let (sources, entry) = (Sources::default(), build_in(folder.path()));
        let before = sources.get("k.cu", &entry).unwrap();
        assert_eq!((before.line(0), before.line(1), before.is_newer), (None, Some("    one\u{fffd}[2J"), false));
        write(&path, "two");
        File::open(&path).unwrap().set_modified(SystemTime::now() + Duration::from_secs(9)).unwrap();
        let after = sources.get("k.cu", &entry).unwrap();
        assert_eq!((after.line(1), after.is_newer), (Some("two"), true));
    }

    #[test]
    fn only_regular_files_of_a_sane_size_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let (sources, entry) = (Sources::default(), build_in(folder.path()));
        assert!(sources.get("build", &entry).unwrap_err().remedy.contains("--source-root"));
        assert!(std::process::Command::new("mkfifo").arg(folder.path().join("pipe.cu")).status().unwrap().success());
        for file in ["pipe.cu", "/dev/zero"] {
            assert!(sources.get(file, &entry).unwrap_err().cause.contains("not found"), "{file}");
        }
        assert!(sources.get("/proc/self/status", &entry).unwrap().lines.is_empty());
        File::create(folder.path().join("huge.cu")).unwrap().set_len(MAX_SOURCE_BYTES + 1).unwrap();
        assert!(sources.get("huge.cu", &entry).unwrap_err().cause.contains("16 MiB"));
    }

    #[test]
    fn a_source_in_utf16_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let wide = Vec::from_iter("\u{feff}one\r\nπ\r\n".encode_utf16().flat_map(u16::to_le_bytes));
        fs::write(folder.path().join("k.cu"), wide).unwrap();
        assert_eq!(
            *Sources::default().get("k.cu", &build_in(folder.path())).unwrap().lines,
            ["one".into(), "π".into()]
        );
    }

    #[test]
    fn the_demo_brings_its_sources() {
        let entry = first_entry(Request { demo: true, ..Request::default() });
        let source = Sources::default().get("samples/sgemm.cu", &entry).unwrap();
        assert!(source.is_embedded && source.lines.iter().any(|line| line.contains("__global__")));
    }
}
