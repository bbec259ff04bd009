//! A file with a proposal's edits made: as a patch for the user, and as a copy for the compiler.

use crate::source::Edit;
use similar::{ChangeTag, TextDiff};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Rewrite {
    pub path: PathBuf,
    old: String,
    new: String,
}

impl Rewrite {
    /// `None` if the edits overlap, or are not of this text.
    pub fn of(path: &Path, old: &str, mut edits: Vec<&Edit>) -> Option<Self> {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut new = String::new();
        let mut done = 0;
        for edit in edits {
            new.push_str(old.get(done..edit.range.start)?);
            new.push_str(&edit.text);
            done = edit.range.end;
        }
        new.push_str(old.get(done..)?);
        Some(Self { path: path.to_owned(), old: old.to_owned(), new })
    }

    /// For `git apply`, where the file is called `name`.
    pub fn patch(&self, name: &str) -> String {
        // A tab ends a name that holds spaces.
        let end = if name.contains(' ') { "\t" } else { "" };
        let (old, new) = (format!("a/{name}{end}"), format!("b/{name}{end}"));
        TextDiff::from_lines(&self.old, &self.new).unified_diff().header(&old, &new).to_string()
    }

    /// The new text, with directives that keep line info pointing into the user's own file as it is.
    pub fn copy(&self) -> String {
        let diff =
            TextDiff::from_lines(self.old.trim_start_matches('\u{feff}'), self.new.trim_start_matches('\u{feff}'));
        let removed = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Delete);
        let origins: HashMap<&str, Option<usize>> =
            removed.map(|change| (change.value(), change.old_index())).collect();
        let name = self.path.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
        let mut copy = format!("#line 1 \"{name}\"\n");
        let mut expected = 0;
        for change in diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Delete) {
            let origin = change.old_index().or_else(|| *origins.get(change.value())?).unwrap_or(expected);
            if origin != expected && !copy.trim_end().ends_with('\\') {
                copy.push_str(&format!("#line {}\n", origin + 1));
                expected = origin;
            }
            copy.push_str(change.value());
            expected += 1;
        }
        copy
    }
}
