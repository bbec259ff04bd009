//! Which source files are behind a build's kernels.

use super::entry::{Entry, Source};
use super::{Problem, Request, Sources, scan};
use crate::binary::{Cubin, Unpacker};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

const HEADER_EXTENSIONS: [&str; 7] = ["cuh", "h", "hh", "hpp", "hxx", "inl", "inc"];
const SOURCE_EXTENSIONS: [&str; 6] = ["cu", "ptx", "c", "cc", "cpp", "cxx"];
/// Bounds on a search that may start in a home directory.
const MAX_VISITED: usize = 50_000;
const MAX_SOURCES: usize = 5_000;

/// The sources to watch, and a warning if line info does not lead to them.
pub fn sources(request: &Request, entries: &[Arc<Entry>]) -> (BTreeSet<PathBuf>, Option<Problem>) {
    let (finder, mut found) = (Sources::new(request.source_roots.clone()), HashMap::new());
    let mut untraced = None;
    for same in entries.chunk_by(|one, other| shares_cubin(one, other)) {
        let mut is_traced = false;
        for file in named_files(same).unwrap_or_default() {
            let find = |file: &Arc<str>| finder.get(file, &same[0]).ok().map(|source| source.path.clone());
            is_traced |= found.entry(file).or_insert_with_key(find).is_some();
        }
        untraced = untraced.or((!is_traced).then_some(&same[0].path));
    }
    let mut files: BTreeSet<PathBuf> = found.into_values().flatten().map(absolute).collect();
    // A header of constants or macros leaves no trace in a line table.
    let folders: BTreeSet<PathBuf> = files
        .iter()
        .filter(|file| has(file, &SOURCE_EXTENSIONS))
        .filter_map(|file| Some(file.parent()?.into()))
        .collect();
    let beside = folders.iter().flat_map(|folder| walk(folder, 1));
    files.extend(beside.filter(|file| has(file, &HEADER_EXTENSIONS)));
    let nearby = nearby(request);
    files.extend(nearby.iter().filter(|file| !has(file, &SOURCE_EXTENSIONS)).cloned());
    let warning = untraced.map(|path| {
        let cause = format!(
            "no line info leads to its sources, so --build watches every source under the working directory and \
            beside the inputs ({})",
            nearby.len()
        );
        files.extend(nearby);
        Problem::new(path, cause, "Build with -lineinfo, or name their folder with --source-root.")
    });
    (files, warning)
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
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

fn shares_cubin(one: &Entry, other: &Entry) -> bool {
    matches!((&one.source, &other.source), (Source::Cubin(a), Source::Cubin(b)) if Arc::ptr_eq(&a.cubin, &b.cubin))
}

/// The files in the line info of one listing, or of some kernels of one cubin.
fn named_files(entries: &[Arc<Entry>]) -> Option<BTreeSet<Arc<str>>> {
    let stored = match &entries[0].source {
        Source::Cubin(place) => &place.cubin,
        Source::Listing(code) => {
            let locations = code.instructions.iter().filter_map(|instruction| instruction.location);
            return Some(locations.flat_map(|id| code.lines.chain(id)).map(|location| location.file.clone()).collect());
        }
    };
    let (packed, mut unpacker) = (stored.read(&entries[0].path).ok()?, Unpacker::default());
    let cubin = Cubin::parse(unpacker.unpack(&packed, stored.image.packing).ok()?).ok()?;
    let sections = entries.iter().filter_map(|entry| match &entry.source {
        Source::Cubin(place) => Some(place.section),
        Source::Listing(_) => None,
    });
    Some(sections.flat_map(|section| cubin.source_files(section)).cloned().collect())
}
