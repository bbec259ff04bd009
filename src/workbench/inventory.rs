//! Every kernel of an input, as pairing needs them: with its copies, and before `--kernel` applies.

use crate::diff::{Identity, Place};
use crate::load::Entry;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub struct Inventory {
    /// The files and directories that were asked for.
    pub inputs: Vec<PathBuf>,
    pub listed: Vec<Arc<Entry>>,
    /// Each is the same as a listed kernel in an earlier file.
    pub copies: Vec<Arc<Entry>>,
}

impl Inventory {
    /// The listed kernels, then the copies. Positions count in this order.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.listed.iter().chain(&self.copies)
    }

    pub fn get(&self, position: usize) -> &Arc<Entry> {
        self.listed.get(position).unwrap_or_else(|| &self.copies[position - self.listed.len()])
    }

    pub fn is_copy(&self, position: usize) -> bool {
        position >= self.listed.len()
    }

    pub fn input_of(&self, entry: &Entry) -> Option<&Path> {
        self.inputs.iter().map(PathBuf::as_path).find(|input| entry.path.starts_with(input))
    }

    pub fn identities(&self) -> Vec<Identity<'_>> {
        let here = std::env::current_dir().unwrap_or_default();
        let place =
            |entry: &Entry| Place { whole: here.join(&entry.path), ..Place::of(&entry.path, self.input_of(entry)) };
        self.all().map(|entry| Identity { place: place(entry), ..entry.identity() }).collect()
    }

    /// For each listed kernel, the other files of its input that hold it.
    pub fn other_files(&self) -> Vec<Vec<&Path>> {
        let mut files: HashMap<_, Vec<&Path>> = HashMap::new();
        for copy in &self.copies {
            files.entry((self.input_of(copy), copy.fingerprint)).or_default().push(&copy.path);
        }
        let of = |entry: &Arc<Entry>| files.remove(&(self.input_of(entry), entry.fingerprint)).unwrap_or_default();
        self.listed.iter().map(of).collect()
    }
}
