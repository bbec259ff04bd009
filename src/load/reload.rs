//! One load from build to listing, and the watches that ask for the next.

use super::build::Build;
use super::watch::Watch;
use super::{Cancel, Found, Loader, Problem, Stage, behind, index};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

pub struct Watches {
    _inputs: Watch,
    headers: Watch,
    /// Those behind the build's kernels.
    sources: Watch,
}

impl Loader {
    /// From now on, calls `changed` when another load is due: an input, a header that it includes or a
    /// source of the build has changed. `polls` and errors are as for [`Watch::start`].
    pub fn watch(
        &self,
        polls: bool,
        changed: impl Fn(Result<(), Problem>) + Clone + Send + 'static,
    ) -> Result<(), Problem> {
        let provided = |counts: fn(&Build) -> bool| {
            let (build, changed) = (self.build.clone(), changed.clone());
            move |change: Result<(), Problem>| {
                if change.is_err() || build.as_deref().is_none_or(counts) {
                    changed(change);
                }
            }
        };
        _ = self.watches.set(Watches {
            _inputs: Watch::start(&self.request.paths, polls, provided(Build::has_foreign_outputs))?,
            sources: Watch::of(Vec::new(), polls, provided(Build::notice_edits)),
            headers: Watch::of(Vec::new(), polls, changed),
        });
        Ok(())
    }

    /// Has the next load run the build command, for a change that no watch can see.
    pub fn make_build_due(&self) {
        self.build.iter().for_each(|build| build.make_due());
    }

    /// Builds and compiles what is due, then lists the requested kernels in a stable order, in batches,
    /// without disassembling. Finding none ends with an error that says why. Call it again to reload.
    pub fn index(&self, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
        let started = SystemTime::now();
        let watched_build = self.build.as_ref().zip(self.watches.get());
        let follow = |sources: BTreeSet<PathBuf>| {
            if let Some((build, watches)) = watched_build {
                build.set_sources(sources.clone());
                watches.sources.follow(sources, started);
            }
        };
        // Until there are kernels to ask, the edit that matters could be to any source.
        let follow_any = || {
            if let Some((build, _)) = watched_build {
                follow(&build.sources() | &behind::nearby(&self.request));
            }
        };
        if let Some(build) = self.build.as_ref().filter(|build| build.is_due()) {
            found(Found::Stage(Stage::Building));
            if build.sources().is_empty() {
                follow_any();
            }
            match build.run(cancel) {
                _ if cancel.is_cancelled() => return,
                Ok(warning) => warning.into_iter().for_each(|warning| found(Found::Warning(warning))),
                Err(problem) => {
                    follow_any();
                    return found(Found::Error(problem));
                }
            }
            found(Found::Stage(Stage::Reading));
        }
        let mut entries = Vec::new();
        // No kernel is shown until a profile is known to be of this build.
        let unverified =
            self.overlay.as_ref().filter(|overlay| self.request.profile.is_some() && !overlay.is_accepted());
        index::run(&self.request, &self.memory, &self.compiler, cancel, &mut |news| {
            if let Found::Kernels(more) = &news {
                entries.extend(more.iter().filter(|_| watched_build.is_some() || unverified.is_some()).cloned());
                if unverified.is_some() {
                    return;
                }
            }
            found(news);
        });
        if let Some(overlay) = unverified.filter(|_| !entries.is_empty()) {
            let is_narrowed = self.request.kernel.is_some();
            match overlay.verify(&entries, is_narrowed, cancel, |entries| self.fetch_all(entries, cancel)) {
                _ if cancel.is_cancelled() => return,
                Ok(()) => found(Found::Kernels(entries.clone())),
                Err(problem) => found(Found::Error(problem)),
            }
        }
        let Some(watches) = self.watches.get().filter(|_| !cancel.is_cancelled()) else { return };
        watches.headers.follow(self.compiler.headers(), started);
        if entries.is_empty() || watched_build.is_none() {
            return follow_any();
        }
        let (sources, warning) = behind::sources(&self.request, &entries);
        follow(sources);
        warning.into_iter().for_each(|warning| found(Found::Warning(warning)));
    }
}
