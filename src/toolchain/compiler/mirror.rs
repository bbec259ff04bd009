//! A private copy of a source and its headers, some of them changed. The user's files are only read.

use super::assembler::Steps;
use super::{Compilation, arguments, indirect};
use crate::problem::Problem;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::{fs, os};

impl<'a> Compilation<'a> {
    /// The same compile with more arguments, and with `changed` texts in place of those files. `headers` are
    /// all that it reads. Each is mirrored at its own path, so that includes find the copies as they found the files.
    pub fn with_changes(
        &self,
        more_arguments: &[String],
        changed: &[(PathBuf, String)],
        headers: &BTreeSet<PathBuf>,
    ) -> Result<Compilation<'a>, Problem> {
        let failed = |cause: &dyn std::fmt::Display| {
            Problem::new(self.path, format!("cannot make a private copy of it: {cause}"), "Check TMPDIR.")
        };
        let scratch = self.cancel.scratch().map_err(|error| failed(&error))?;
        let mut arguments = [&self.arguments, more_arguments].concat();
        let mut copy = None;
        if !changed.is_empty() {
            let root = scratch.path().join("mirror");
            for file in headers.iter().map(PathBuf::as_path).chain([self.source()]) {
                mirror(&root, file, changed).map_err(|error| failed(&error))?;
            }
            let all = indirect::with_all_files(&self.arguments);
            for (option, folders) in
                [("-isystem=", arguments::system_folders(&all)), ("-I", arguments::include_folders(&all))]
            {
                let mirrored = folders.iter().filter_map(|folder| under(&root, Path::new(folder)));
                arguments.splice(..0, mirrored.map(|folder| format!("{option}{}", folder.display())));
            }
            copy = under(&root, self.source());
        }
        Ok(Compilation {
            arguments,
            scratch,
            copy,
            compiler: self.compiler.clone(),
            absorbed: self.absorbed.clone(),
            project: self.project.clone(),
            steps: Steps::default(),
            ..*self
        })
    }
}

/// `None` if its `..` would climb out.
fn under(root: &Path, path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let mut depth = 0_usize;
    for part in path.components() {
        depth = match part {
            Component::Normal(_) => depth + 1,
            Component::ParentDir => depth.checked_sub(1)?,
            _ => depth,
        };
    }
    Some(root.join(path.strip_prefix("/").ok()?))
}

fn mirror(root: &Path, file: &Path, changed: &[(PathBuf, String)]) -> io::Result<()> {
    let Some(place) = under(root, file) else { return Ok(()) };
    fs::create_dir_all(place.parent().unwrap_or(root))?;
    if place.symlink_metadata().is_ok() {
        return Ok(());
    }
    let real = file.canonicalize()?;
    match changed.iter().find(|(path, _)| path.canonicalize().is_ok_and(|path| path == real)) {
        Some((_, text)) => fs::File::create_new(place)?.write_all(text.as_bytes()),
        None => os::unix::fs::symlink(real, place),
    }
}
