//! Which files a compile read, or wanted to.

use super::arguments;
use regex::Regex;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The prerequisites in the Makefile rule that `nvcc -MD` writes, one to a line.
pub fn listed_in(rule: &Path) -> BTreeSet<PathBuf> {
    let rule = std::fs::read_to_string(rule).unwrap_or_default();
    let files = rule.split_once(" : ").map_or("", |(_, files)| files).lines();
    let files = files.map(|line| line.trim_end_matches('\\').trim()).filter(|file| !file.is_empty());
    files.map(|file| file.replace("\\ ", " ").into()).collect()
}

/// The files that errors point into, and wherever a missing header might be put.
pub fn blamed_in(log: &[String], source: &Path, arguments: &[String]) -> BTreeSet<PathBuf> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:.* from )?(.+?)[:(]\d+(?:.*error: (.+): No such file)?").expect("a valid pattern")
    });
    let folders = [arguments::include_folders(arguments), arguments::system_folders(arguments)].concat();
    let mut files = BTreeSet::new();
    for found in log.iter().filter_map(|line| PLACE.captures(line)) {
        let file = Path::new(&found[1]);
        if let Some(missing) = found.get(2) {
            let folders = folders.iter().map(Path::new).chain(file.parent()).chain(source.parent());
            files.extend(folders.map(|folder| folder.join(missing.as_str())));
        }
        files.extend(file.is_file().then(|| file.to_owned()));
    }
    files
}
