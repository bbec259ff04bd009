//! Notices a database that the user did not name. It is only read: it can name programs to run.

use super::{FILE_NAME, invocations};
use std::path::{Path, PathBuf};

/// How far above a source its project's root may be.
const MAX_ANCESTORS: usize = 6;
const MAX_CHILDREN: usize = 256;
/// As in `out/build/release`.
const MAX_DEPTH: usize = 3;

/// A remedy that gives the flag, if a database near `path` or the working directory says how to compile it.
pub fn advice(path: &Path) -> Option<String> {
    let here = std::env::current_dir().ok()?;
    let real = path.canonicalize().ok()?;
    let mut roots = vec![here.as_path()];
    for folder in real.ancestors().skip(1).take(MAX_ANCESTORS) {
        roots.extend((folder != here).then_some(folder));
        if folder.join(".git").exists() {
            break;
        }
    }
    let mut folders = roots.into_iter().flat_map(build_folders);
    let found = folders.find(|folder| folder.join(FILE_NAME).is_file() && invocations(folder, path, None).is_ok())?;
    let relative = pathdiff::diff_paths(&found, &here).unwrap_or(found).display().to_string();
    let shown = shlex::try_quote(if relative.is_empty() { "." } else { &relative }).ok()?;
    Some(format!("To compile it with your build's flags, add -p {shown}"))
}

/// `root`, its folders, and what is inside those that are named like builds.
fn build_folders(root: &Path) -> Vec<PathBuf> {
    let mut folders = vec![root.to_owned()];
    let mut level = folders.clone();
    for _ in 0..MAX_DEPTH {
        let children = level.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        level = children.map(|child| child.path()).filter(|child| child.is_dir()).take(MAX_CHILDREN).collect();
        level.sort();
        folders.extend_from_slice(&level);
        level.retain(|folder| {
            folder.file_name().is_some_and(|name| name == "out" || name.to_string_lossy().contains("build"))
        });
    }
    folders
}
