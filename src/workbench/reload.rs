//! One load from build to listing, and the watches that ask for the next.

use super::build_command::BuildCommand;
use super::{Found, Stage, Workbench, build_sources};
use crate::load::{self, Entry, Overlay};
use crate::problem::Problem;
use crate::sass::Kernel;
use crate::toolchain::{Cancel, lock};
use crate::watch::Watch;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub struct Watches {
    _inputs: Watch,
    headers: Watch,
    /// Those behind the build's kernels.
    sources: Watch,
}

impl Workbench {
    /// From now on, calls `changed` when another load is due: an input, a header that it includes or a
    /// source of the build has changed. `polls` and errors are as for [`Watch::start`].
    pub fn watch(
        &self,
        polls: bool,
        changed: impl Fn(Result<(), Problem>) + Clone + Send + 'static,
    ) -> Result<(), Problem> {
        // With a build command, only some changes on disk make a load due.
        let changed_if = |makes_load_due: fn(&BuildCommand) -> bool| {
            let build = self.build.clone();
            let changed = changed.clone();
            move |change: Result<(), Problem>| {
                let is_news = match (&change, &build) {
                    (Ok(()), Some(build)) => makes_load_due(build),
                    _ => true,
                };
                if is_news {
                    changed(change);
                }
            }
        };
        _ = self.watches.set(Watches {
            _inputs: Watch::start(&self.request.paths, polls, changed_if(BuildCommand::has_foreign_outputs))?,
            sources: Watch::of(Vec::new(), polls, changed_if(BuildCommand::notice_edits)),
            headers: Watch::of(Vec::new(), polls, changed),
        });
        Ok(())
    }

    /// Has the next load run the build command, for a change that no watch can see.
    pub fn make_build_due(&self) {
        if let Some(build) = &self.build {
            build.make_due();
        }
    }

    /// Builds and compiles what is due, then lists the requested kernels in a stable order, in batches,
    /// without disassembling. Finding none ends with an error that says why. Call it again to reload.
    pub fn index(&self, cancel: &Cancel, found: &mut dyn FnMut(Found)) {
        let started = SystemTime::now();
        if self.build_if_due(started, cancel, found).is_break() {
            return;
        }
        if let Some(benchmark) = &self.benchmark {
            benchmark.note_load();
        }
        let entries = match self.unverified_profile() {
            Some(overlay) => self.list_if_profiled(overlay, cancel, found),
            None => self.list(cancel, found),
        };
        if !cancel.is_cancelled() {
            self.follow_inputs_of(&entries, started, found);
        }
    }

    fn build_if_due(&self, started: SystemTime, cancel: &Cancel, found: &mut dyn FnMut(Found)) -> ControlFlow<()> {
        let Some(build) = self.due_build() else { return ControlFlow::Continue(()) };
        found(Found::Stage(Stage::Building));
        if build.sources().is_empty() {
            self.follow_any_source(started);
        }
        let result = build.run(cancel);
        if cancel.is_cancelled() {
            return ControlFlow::Break(());
        }
        match result {
            Ok(None) => {}
            Ok(Some(warning)) => found(Found::Warning(warning)),
            Err(problem) => {
                self.follow_any_source(started);
                found(Found::Error(problem));
                return ControlFlow::Break(());
            }
        }
        found(Found::Stage(Stage::Reading));
        ControlFlow::Continue(())
    }

    fn list(&self, cancel: &Cancel, found: &mut dyn FnMut(Found)) -> Vec<Arc<Entry>> {
        let mut entries = Vec::new();
        load::list(&self.request, &self.memory, &self.compiler, cancel, &mut |news| {
            if let Found::Kernels(more) = &news {
                entries.extend_from_slice(more);
            }
            found(news);
        });
        entries
    }

    fn unverified_profile(&self) -> Option<&Overlay> {
        self.overlay.as_ref().filter(|overlay| self.request.profile.is_some() && !overlay.is_accepted())
    }

    /// Reports no kernel until the profile is known to be of this build.
    fn list_if_profiled(&self, overlay: &Overlay, cancel: &Cancel, found: &mut dyn FnMut(Found)) -> Vec<Arc<Entry>> {
        let entries = self.list(cancel, &mut |news| {
            if !matches!(news, Found::Kernels(_)) {
                found(news);
            }
        });
        if entries.is_empty() {
            return entries;
        }
        let is_narrowed = self.request.kernel.is_some();
        let verdict = overlay.verify(&entries, is_narrowed, cancel, |entries| self.fetch_to_verify(entries, cancel));
        match verdict {
            _ if cancel.is_cancelled() => {}
            Ok(()) => found(Found::Kernels(entries.clone())),
            Err(problem) => found(Found::Error(problem)),
        }
        entries
    }

    /// In any order.
    fn fetch_to_verify(&self, entries: &[Arc<Entry>], cancel: &Cancel) -> Result<Vec<Kernel>, Problem> {
        let kernels = Mutex::new(Vec::new());
        self.fetch_without_profile(entries, cancel, &|_, kernel| lock(&kernels).push(kernel));
        std::mem::take(&mut *lock(&kernels)).into_iter().collect()
    }

    /// Points the watches at the headers and sources that `entries` were made from.
    fn follow_inputs_of(&self, entries: &[Arc<Entry>], since: SystemTime, found: &mut dyn FnMut(Found)) {
        let Some(watches) = self.watches.get() else { return };
        watches.headers.follow(self.compiler.headers(), since);
        if self.build.is_none() {
            return;
        }
        if entries.is_empty() {
            return self.follow_any_source(since);
        }
        let sources = build_sources::of(&self.request, entries);
        self.follow_sources(sources.files, since);
        if let Some(warning) = sources.warning {
            found(Found::Warning(warning));
        }
    }

    /// Until there are kernels to ask, the edit that matters could be to any source.
    fn follow_any_source(&self, since: SystemTime) {
        if let Some(build) = &self.build
            && self.watches.get().is_some()
        {
            self.follow_sources(&build.sources() | &build_sources::nearby(&self.request), since);
        }
    }

    fn follow_sources(&self, sources: BTreeSet<PathBuf>, since: SystemTime) {
        if let (Some(build), Some(watches)) = (&self.build, self.watches.get()) {
            build.set_sources(sources.clone());
            watches.sources.follow(sources, since);
        }
    }
}
