//! Where symbolic links lead. File events name what was touched, never the links that lead to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

/// The kernel gives up after as many, which also ends a circle.
const MAX_LINKS: usize = 40;

/// The way to a file, as events spell it.
#[derive(Default)]
pub struct Trail {
    pub links: Vec<PathBuf>,
    /// It need not exist, which is why `canonicalize` will not do.
    pub end: PathBuf,
}

impl Trail {
    /// `path` is absolute.
    pub fn of(path: &Path) -> Self {
        let mut trail = Self::default();
        trail.walk(path);
        trail
    }

    fn walk(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = self.end.pop(),
                _ => {
                    self.end.push(component);
                    self.follow_link();
                }
            }
        }
    }

    fn follow_link(&mut self) {
        if self.links.len() < MAX_LINKS
            && let Ok(target) = self.end.read_link()
        {
            self.links.push(self.end.clone());
            self.end.pop();
            self.walk(&target);
        }
    }
}

/// The links inside watched folders.
#[derive(Default)]
pub struct Links {
    /// For each link, the others on its trail, and the end.
    steps: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The same as pairs of a step and its link, to be found by step.
    by_step: BTreeSet<(PathBuf, PathBuf)>,
}

impl Links {
    pub fn add(&mut self, link: &Path) {
        let trail = Trail::of(link);
        let steps = Vec::from_iter(trail.links.into_iter().chain([trail.end]).filter(|step| step != link));
        self.by_step.extend(steps.iter().map(|step| (step.clone(), link.to_owned())));
        self.steps.insert(link.to_owned(), steps);
    }

    pub fn forget_under(&mut self, top: &Path) {
        let from_top = self.steps.range(top.to_owned()..).map(|(link, _)| link);
        let links = Vec::from_iter(from_top.take_while(|link| link.starts_with(top)).cloned());
        for link in links {
            for step in self.steps.remove(&link).unwrap_or_default() {
                self.by_step.remove(&(step, link.clone()));
            }
        }
    }

    /// The links that lead to `path`, or through it.
    pub fn through<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from_path = self.by_step.range((path.to_owned(), PathBuf::new())..);
        from_path.take_while(move |(step, _)| step.starts_with(path)).map(|(_, link)| link)
    }

    pub fn links(&self) -> impl Iterator<Item = &PathBuf> {
        self.steps.keys()
    }

    pub fn steps(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_step.iter().map(|(step, _)| step)
    }
}
