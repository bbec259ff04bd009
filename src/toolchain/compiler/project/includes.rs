//! Which sources may include a header, going by their `#include` lines. The compile then tells for sure.

use super::Invocation;
use crate::toolchain::compiler::arguments;
use regex::bytes::Regex;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Its namesake comes first, and then those that include it most directly.
pub fn reaching(header: &Path, sources: impl Iterator<Item = Invocation>) -> Vec<Invocation> {
    let Ok(real) = header.canonicalize() else { return Vec::new() };
    let mut graph = Graph::default();
    let mut found = Vec::from_iter(sources.filter_map(|source| Some((graph.distance(&source, &real)?, source))));
    found.sort_by_key(|(distance, invocation)| (invocation.source.file_stem() != header.file_stem(), *distance));
    found.into_iter().map(|(_, invocation)| Invocation { is_for_header: true, ..invocation }).collect()
}

/// What each file includes, for each list of folders. The sources of one target share a list.
#[derive(Default)]
struct Graph(HashMap<Vec<String>, HashMap<PathBuf, Rc<[PathBuf]>>>);

impl Graph {
    fn distance(&mut self, invocation: &Invocation, header: &Path) -> Option<usize> {
        let flags = &invocation.arguments;
        let folders = [arguments::include_folders(flags), arguments::system_folders(flags)].concat();
        let known = self.0.entry(folders.clone()).or_default();
        let (forced, _) = arguments::take(flags, &["-include", "--pre-include"]);
        let forced = forced.iter().filter_map(|name| resolve(name, Path::new("/"), &folders));
        let roots = invocation.source.canonicalize().into_iter().chain(forced);
        let mut pending = VecDeque::from_iter(roots.map(|file| (file, 0)));
        let mut seen = HashSet::new();
        while let Some((file, distance)) = pending.pop_front() {
            if file == header {
                return Some(distance);
            }
            let included = known.entry(file).or_insert_with_key(|file| included_by(file, &folders).into());
            let new = included.iter().filter(|file| seen.insert(PathBuf::clone(file)));
            pending.extend(new.map(|file| (file.clone(), distance + 1)));
        }
        None
    }
}

fn included_by(file: &Path, folders: &[String]) -> Vec<PathBuf> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)"#).expect("a valid pattern"));
    let is_readable = file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES);
    let text = if is_readable { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let beside = file.with_file_name("");
    INCLUDE
        .captures_iter(&text)
        .filter_map(|found| resolve(str::from_utf8(&found[1]).ok()?, &beside, folders))
        .collect()
}

fn resolve(name: &str, beside: &Path, folders: &[String]) -> Option<PathBuf> {
    let places = [beside].into_iter().chain(folders.iter().map(Path::new)).map(|folder| folder.join(name));
    places.into_iter().find(|place| place.is_file())?.canonicalize().ok()
}
