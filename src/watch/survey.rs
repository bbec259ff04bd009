//! The last known state of every watched file.

use super::links::{Links, Trail};
use crate::load::scan::{self, Stamp};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Default)]
pub struct Survey {
    /// As the user wrote them, made absolute while the working directory still exists.
    paths: Vec<PathBuf>,
    /// The same as events spell them. A link to a file counts twice: itself and its target.
    roots: BTreeSet<PathBuf>,
    links_to_roots: BTreeSet<PathBuf>,
    links_inside: Links,
    files: BTreeMap<PathBuf, Known>,
    /// Paths that may never exist, and so are not waited for.
    optional: BTreeSet<PathBuf>,
}

struct Known {
    stamp: Stamp,
    /// Whether it could hold kernels. Finding out means opening it, which is left to the watching thread.
    matters: Option<bool>,
}

impl Survey {
    pub fn take(paths: Vec<PathBuf>) -> Self {
        let paths = paths.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path)).collect();
        let mut survey = Self { paths, ..Self::default() };
        survey.find_roots();
        let files = survey.roots.iter().flat_map(|root| scan::files(root).flatten());
        survey.files = files.map(|(path, stamp)| (path, Known { stamp, matters: None })).collect();
        survey
    }

    /// Watches these files in place of the others, and says whether that is any different. The next
    /// update reports a newcomer that changed after `since`.
    pub fn follow(&mut self, files: BTreeSet<PathBuf>, since: SystemTime) -> bool {
        let paths: Vec<PathBuf> = files.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path)).collect();
        if paths == self.paths {
            return false;
        }
        self.optional = paths.iter().filter(|path| !path.exists()).cloned().collect();
        self.paths = paths;
        self.find_roots();
        self.files.retain(|path, _| self.roots.contains(path));
        for root in &self.roots {
            if let Some(stamp) = Stamp::at(root).filter(|stamp| !stamp.has_changed_since(since)) {
                self.files.entry(root.clone()).or_insert(Known { stamp, matters: Some(true) });
            }
        }
        true
    }

    pub fn find_roots(&mut self) {
        self.roots.clear();
        self.links_to_roots.clear();
        for path in &self.paths {
            let trail = Trail::of(path);
            if !trail.end.is_dir()
                && let (Some(folder), Some(name)) = (path.parent(), path.file_name())
            {
                self.roots.insert(Trail::of(folder).end.join(name));
            }
            self.roots.insert(trail.end);
            self.links_to_roots.extend(trail.links);
        }
    }

    pub fn roots(&self) -> &BTreeSet<PathBuf> {
        &self.roots
    }

    /// The roots, and files that a link has stopped leading to.
    pub fn everything(&self) -> BTreeSet<PathBuf> {
        let strays = self.files.keys().chain(self.links_inside.links()).filter(|path| !self.is_inside_root(path));
        self.roots.iter().chain(strays).cloned().collect()
    }

    /// A root is inside itself.
    pub fn is_inside_root(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.roots.contains(above))
    }

    /// The folders outside the roots that hold a root, a link on the way to one, or what a link in one leads to.
    pub fn folders_around(&self) -> BTreeSet<PathBuf> {
        let places = self.roots.iter().chain(&self.links_to_roots).chain(self.links_inside.steps());
        let above = BTreeSet::from_iter(places.flat_map(|place| place.ancestors().skip(1)));
        above.into_iter().filter(|folder| !self.is_inside_root(folder)).map(Path::to_owned).collect()
    }

    pub fn links_through<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.links_inside.through(path)
    }

    pub fn lacks_a_root(&self) -> bool {
        self.paths.iter().any(|path| !path.exists() && !self.optional.contains(path))
    }

    /// Whether `path` is a root, a link on the way to one, or a directory above either.
    pub fn leads_to_root(&self, path: &Path) -> bool {
        self.roots.iter().chain(&self.links_to_roots).any(|place| place.starts_with(path))
    }

    /// Whether a scan would reach `path`, or did.
    pub fn covers(&self, path: &Path) -> bool {
        let Some(depth) = path.ancestors().position(|above| self.roots.contains(above)) else { return false };
        let is_skipped = |(up, inner): (usize, &Path)| scan::is_skipped(inner, up > 0 || inner.is_dir());
        self.known_under(path).next().is_some() || !path.ancestors().take(depth).enumerate().any(is_skipped)
    }

    /// Looks again at and under `touched`, and says whether anything that matters has changed.
    pub fn update(&mut self, touched: &BTreeSet<PathBuf>) -> bool {
        let mut has_changed = false;
        for top in touched.iter().filter(|path| !path.ancestors().skip(1).any(|above| touched.contains(above))) {
            let mut gone: BTreeSet<PathBuf> = self.known_under(top).cloned().collect();
            let is_reached = self.covers(top) && !(top.is_symlink() && top.is_dir());
            self.links_inside.forget_under(top);
            for found in is_reached.then(|| scan::files(top)).into_iter().flatten() {
                // A link whose target is missing comes as an error, and must be followed all the same.
                let (Ok((path, _)) | Err((path, _))) = &found;
                if path.is_symlink() {
                    self.links_inside.add(path);
                }
                let Ok((path, stamp)) = found else { continue };
                gone.remove(&path);
                let before = self.files.get(&path).map(|known| (known.stamp == stamp, known.matters));
                let matters = match before {
                    Some((true, Some(_))) => continue,
                    _ => self.roots.contains(&path) || scan::matters(&path),
                };
                has_changed |= match before {
                    Some((true, _)) => false,
                    Some((false, mattered)) => matters || mattered != Some(false),
                    None => matters,
                };
                self.files.insert(path, Known { stamp, matters: Some(matters) });
            }
            for path in gone {
                has_changed |= self.files.remove(&path).is_some_and(|known| known.matters != Some(false));
            }
        }
        has_changed
    }

    fn known_under<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from_top = self.files.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
        from_top.map(|(path, _)| path).take_while(move |path| path.starts_with(top))
    }
}
