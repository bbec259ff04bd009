mod damage;
mod fetching;
mod listing;
mod sources;

use super::*;
use crate::toolchain::lock;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const SCALE_LISTING: &str = include_str!("../../../samples/scale.sass");

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }
}

fn request(path: &Path) -> Request {
    Request { paths: vec![path.to_owned()], no_cache: true, ..Request::default() }
}

#[derive(Default)]
struct Listed {
    entries: Vec<Arc<Entry>>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Listed {
    fn by(workbench: &Workbench) -> Self {
        let mut listed = Self::default();
        workbench.index(&Cancel::default(), &mut |found| match found {
            Found::Kernels(entries) => listed.entries.extend(entries),
            Found::Error(problem) => listed.errors.push(problem.to_string()),
            Found::Warning(problem) => listed.warnings.push(problem.to_string()),
            Found::Stage(_) => {}
            Found::Copies(_) => {}
            Found::Progress { done, total } => assert!(done <= total),
        });
        listed
    }

    fn at(path: &Path) -> Self {
        Self::by(&Workbench::new(request(path)))
    }

    fn names(&self) -> Vec<String> {
        let name = |entry: &Arc<Entry>| format!("{} {}", entry.info.name, entry.variant_label().unwrap_or("-".into()));
        self.entries.iter().map(name).collect()
    }

    fn files(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.path.file_name().unwrap().to_str().unwrap()).collect()
    }

    #[track_caller]
    fn assert_one_error(&self, words: &str) {
        assert!(self.errors.len() == 1 && self.errors[0].contains(words), "{:?}", self.errors);
    }
}

fn fetch(workbench: &Workbench, entries: &[Arc<Entry>], cancel: &Cancel) -> Vec<Result<Kernel, String>> {
    let results = Mutex::new(Vec::new());
    workbench
        .fetch(entries, cancel, &|at, kernel| lock(&results).push((at, kernel.map_err(|error| error.to_string()))));
    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, kernel)| kernel).collect()
}
