//! Which source files are behind a build's kernels.

use crate::load::{self, Entry, Request, Sources, scan};
use crate::problem::Problem;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

const HEADER_EXTENSIONS: [&str; 7] = ["cuh", "h", "hh", "hpp", "hxx", "inl", "inc"];
const SOURCE_EXTENSIONS: [&str; 6] = ["cu", "ptx", "c", "cc", "cpp", "cxx"];
/// Bounds on a search that may start in a home directory.
const MAX_VISITED: usize = 50_000;
const MAX_SOURCES: usize = 5_000;

pub struct BuildSources {
    pub files: BTreeSet<PathBuf>,
    /// Set if line info does not lead to them all.
    pub warning: Option<Problem>,
}

/// The sources to watch for the build that made `entries`.
pub fn of(request: &Request, entries: &[Arc<Entry>]) -> BuildSources {
    let Traced { mut files, first_untraced } = trace(request, entries);
    files.extend(headers_beside(&files));
    let nearby = nearby(request);
    let Some(input) = first_untraced else {
        files.extend(nearby.into_iter().filter(|file| !has(file, &SOURCE_EXTENSIONS)));
        return BuildSources { files, warning: None };
    };
    let cause = format!(
        "no line info leads to its sources, so --build watches every source under the working directory and \
        beside the inputs ({})",
        nearby.len()
    );
    files.extend(nearby);
    let warning = Problem::new(input, cause, "Build with -lineinfo, or name their folder with --source-root.");
    BuildSources { files, warning: Some(warning) }
}

struct Traced<'a> {
    /// Those that line info names, where they were found.
    files: BTreeSet<PathBuf>,
    /// The first input with a cubin that leads to no file.
    first_untraced: Option<&'a Path>,
}

fn trace<'a>(request: &Request, entries: &'a [Arc<Entry>]) -> Traced<'a> {
    let sources = Sources::new(request.source_roots.clone());
    let mut places = HashMap::<Arc<str>, Option<PathBuf>>::new();
    let mut first_untraced = None;
    for (entry, names) in load::named_sources(entries) {
        let mut is_traced = false;
        for name in names {
            let find = |name: &Arc<str>| sources.get(name, entry).ok().map(|source| source.path.clone());
            let place = places.entry(name).or_insert_with_key(find);
            is_traced |= place.is_some();
        }
        if !is_traced && first_untraced.is_none() {
            first_untraced = Some(entry.path.as_path());
        }
    }
    Traced { files: places.into_values().flatten().map(absolute).collect(), first_untraced }
}

/// A header of constants or macros leaves no trace in a line table.
fn headers_beside(files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let sources = files.iter().filter(|file| has(file, &SOURCE_EXTENSIONS));
    let folders: BTreeSet<&Path> = sources.filter_map(|file| file.parent()).collect();
    folders.into_iter().flat_map(|folder| walk(folder, 1)).filter(|file| has(file, &HEADER_EXTENSIONS)).collect()
}

/// Every source that could be meant, for when no kernel says.
pub fn nearby(request: &Request) -> BTreeSet<PathBuf> {
    let trees = request.source_roots.iter().cloned().chain([".".into()]).flat_map(|root| walk(&root, usize::MAX));
    let beside = request.paths.iter().filter_map(|path| Some(walk(absolute(path.clone()).parent()?, 1))).flatten();
    let is_source = |file: &PathBuf| {
        has(file, &SOURCE_EXTENSIONS) || has(file, &HEADER_EXTENSIONS) || file.ends_with("CMakeLists.txt")
    };
    trees.chain(beside).filter(is_source).take(MAX_SOURCES).collect()
}

fn walk(root: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(absolute(root.to_owned())).max_depth(depth).into_iter();
    let walk = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || !scan::is_skipped(entry.path(), true)
    });
    walk.flatten().take(MAX_VISITED).map(|entry| entry.into_path()).filter(|path| path.is_file())
}

fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

fn has(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|extension| extensions.iter().any(|known| extension == *known))
}
