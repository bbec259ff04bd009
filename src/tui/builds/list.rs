//! The rows of a table of builds: the history, or the steps of a sweep.

use crate::sass::shorten;
use crate::workbench::builds::{Build, History};
use std::sync::Arc;

/// The cells left for a name after a build's figures.
const REMARK: usize = 28;

#[derive(Clone)]
pub struct BuildList {
    pub title: &'static str,
    /// Never empty. Each has a remark.
    pub items: Vec<(Arc<Build>, String)>,
    pub notes: Vec<String>,
    /// The item to start on.
    pub selected: usize,
}

impl BuildList {
    pub const fn new(
        title: &'static str,
        items: Vec<(Arc<Build>, String)>,
        notes: Vec<String>,
        selected: usize,
    ) -> Self {
        Self { title, items, notes, selected }
    }

    /// Newest first, starting on the build that `shown` is measured against.
    pub fn history(history: &History, shown: &Arc<Build>) -> Self {
        let mut builds: Vec<&Arc<Build>> = history.of(shown).rev().collect();
        for other in history.pinned_for(shown).into_iter().chain([shown]) {
            if !builds.iter().any(|listed| listed.id == other.id) {
                builds.push(other);
            }
        }
        let baseline = history.baseline(shown);
        let selected = builds.iter().position(|listed| baseline.is_some_and(|baseline| listed.id == baseline.id));
        let remark = |build: &Build| {
            let variant = build.entry.variant_label().filter(|variant| *variant != build.name);
            let is_renamed = build.entry.info.name != shown.entry.info.name;
            let name = is_renamed.then(|| shorten(build.entry.demangled(), REMARK));
            name.or(variant).or_else(|| Some(age(build.entry.modified?.elapsed().ok()?.as_secs()))).unwrap_or_default()
        };
        let items = builds.into_iter().map(|build| (build.clone(), remark(build))).collect();
        Self::new("Builds, newest first", items, Vec::new(), selected.unwrap_or(0))
    }
}

fn age(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s ago"),
        60..3600 => format!("{} min ago", seconds / 60),
        3600..86400 => format!("{} h ago", seconds / 3600),
        _ => format!("{} d ago", seconds / 86400),
    }
}
