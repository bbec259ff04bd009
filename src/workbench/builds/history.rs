//! The builds seen so far, in bounded memory.

use crate::analysis::{Analysis, Figures, Launch};
use crate::insight::Insight;
use crate::load::{Entry, Sources};
use crate::toolchain::lock;
use crate::workbench::benchmark::Measurement;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

const MAX_BUILDS: usize = 24;
/// In all builds together. The newest two and the pinned one stay, whatever their size.
const MAX_ROWS: usize = 250_000;

/// No two builds have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BuildId(u64);

impl BuildId {
    fn fresh() -> Self {
        // Sweeps make builds on other threads.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A kernel with its values named. That needs the sources as they were compiled, so it is done at once, and kept.
#[derive(Clone)]
pub struct Named {
    pub analysis: Arc<Analysis>,
    pub insight: Arc<Insight>,
}

impl Named {
    /// It reads and parses sources, so it is not for the thread that reads keys.
    pub fn of(analysis: impl Into<Arc<Analysis>>, entry: &Entry, sources: &Sources) -> Self {
        let analysis = analysis.into();
        // Every frame shows the estimate.
        analysis.time();
        let insight = Insight::named(&analysis, &sources.program(entry));
        Self { analysis, insight: Arc::new(insight) }
    }
}

pub struct Build {
    pub id: BuildId,
    /// `#3`, `cap 80`, or what tells another kernel from the one in view.
    pub name: String,
    pub entry: Arc<Entry>,
    pub analysis: Arc<Analysis>,
    pub insight: Arc<Insight>,
    /// Shared by the builds of one kernel, whatever it was called in each.
    lineage: usize,
    /// Counts from 1 within the lineage. An alternative has none.
    number: Option<usize>,
    /// For the last launch that they were asked for.
    figures: Mutex<Option<(Launch, Figures)>>,
}

impl Build {
    /// They take passes over the kernel, and every frame shows them.
    pub fn figures(&self, launch: Launch) -> Figures {
        let mut kept = lock(&self.figures);
        let known = kept.filter(|&(then, _)| then == launch);
        kept.insert(known.unwrap_or_else(|| (launch, Figures::of(&self.analysis, launch)))).1
    }

    /// Something to set beside this build, which is no part of the history.
    pub fn alternative(&self, name: String, entry: Arc<Entry>, Named { analysis, insight }: Named) -> Self {
        Self {
            id: BuildId::fresh(),
            name,
            entry,
            analysis,
            insight,
            lineage: self.lineage,
            number: None,
            figures: Mutex::default(),
        }
    }

    pub fn named(&self) -> Named {
        Named { analysis: self.analysis.clone(), insight: self.insight.clone() }
    }
}

#[derive(Default)]
pub struct History {
    /// Oldest first.
    builds: Vec<Arc<Build>>,
    pinned: Option<Arc<Build>>,
    lineages: usize,
    measurements: HashMap<BuildId, Measurement>,
}

impl History {
    /// The build for a kernel that the user chose, which may have been rebuilt since they last saw it.
    pub fn visit(&mut self, entry: Arc<Entry>, named: Named) -> Arc<Build> {
        let key = entry.key();
        match self.builds.iter().rfind(|build| build.entry.key() == key).cloned() {
            Some(seen) if seen.entry.fingerprint == entry.fingerprint => seen,
            Some(seen) => self.succeed(&seen, entry, named),
            None => {
                self.lineages += 1;
                self.record(self.lineages, entry, named)
            }
        }
    }

    /// Records the next build of the kernel that `earlier` is a build of.
    pub fn succeed(&mut self, earlier: &Build, entry: Arc<Entry>, named: Named) -> Arc<Build> {
        self.record(earlier.lineage, entry, named)
    }

    /// Gives a build other names for its values. It stays the same build.
    pub fn rename(&mut self, build: &Build, Named { analysis, insight }: Named) -> Arc<Build> {
        let name = build.name.clone();
        let renamed = Arc::new(Build {
            name,
            entry: build.entry.clone(),
            analysis,
            insight,
            figures: Mutex::default(),
            ..*build
        });
        for seen in self.builds.iter_mut().chain(&mut self.pinned).filter(|seen| seen.id == build.id) {
            *seen = renamed.clone();
        }
        renamed
    }

    fn record(&mut self, lineage: usize, entry: Arc<Entry>, named: Named) -> Arc<Build> {
        let number =
            self.builds.iter().rfind(|build| build.lineage == lineage).and_then(|last| last.number).unwrap_or(0) + 1;
        let build = Arc::new(Build {
            figures: Mutex::default(),
            id: BuildId::fresh(),
            name: format!("#{number}"),
            entry,
            analysis: named.analysis,
            insight: named.insight,
            lineage,
            number: Some(number),
        });
        self.builds.push(build.clone());
        while self.builds.len() > MAX_BUILDS
            || self.builds.iter().map(|build| build.analysis.rows.len()).sum::<usize>() > MAX_ROWS
        {
            // Kernels that were only glanced at go before those that were worked on.
            let kept: Vec<_> = self.of(&build).rev().take(2).chain(&self.pinned).collect();
            let spare = (0..self.builds.len()).filter(|&at| !kept.iter().any(|kept| kept.id == self.builds[at].id));
            let Some(oldest) = spare.min_by_key(|&at| self.of(&self.builds[at]).count() > 1) else { break };
            let forgotten = self.builds.remove(oldest);
            self.measurements.remove(&forgotten.id);
        }
        build
    }

    /// A benchmark ran on the kernels with these fingerprints. An earlier build with the same code keeps its own figure.
    pub fn set_measurement(&mut self, kernels: &HashSet<u128>, shown: &Build, measurement: &Measurement) {
        let newest: HashMap<usize, &Arc<Build>> = self.builds.iter().map(|build| (build.lineage, build)).collect();
        for build in newest.values().filter(|build| kernels.contains(&build.entry.fingerprint)) {
            // Triton's cache also keeps the variants that nothing runs any more.
            let is_tritons = build.entry.is_tritons();
            if !is_tritons || build.lineage == shown.lineage {
                self.measurements.insert(build.id, measurement.clone());
            }
        }
    }

    pub fn measurement(&self, build: &Build) -> Option<&Measurement> {
        self.measurements.get(&build.id)
    }

    /// That of `other`, unless it is of another kernel than `build`: a benchmark does not tell two kernels apart.
    pub fn measurement_beside(&self, other: &Build, build: &Build) -> Option<&Measurement> {
        self.measurement(other).filter(|_| other.lineage == build.lineage)
    }

    /// The recorded builds of the same kernel, oldest first.
    pub fn of(&self, build: &Build) -> impl DoubleEndedIterator<Item = &Arc<Build>> + use<'_> {
        let lineage = build.lineage;
        self.builds.iter().filter(move |seen| seen.lineage == lineage)
    }

    /// The pinned build, if it is of this kernel or a namesake, such as another Triton variant.
    pub fn pinned_for(&self, build: &Build) -> Option<&Arc<Build>> {
        self.pinned
            .as_ref()
            .filter(|pinned| pinned.lineage == build.lineage || pinned.entry.info.name == build.entry.info.name)
    }

    pub fn is_pinned(&self, build: &Arc<Build>) -> bool {
        self.pinned.as_ref().is_some_and(|pinned| pinned.id == build.id)
    }

    pub fn toggle_pin(&mut self, build: &Arc<Build>) {
        self.pinned = (!self.is_pinned(build)).then(|| build.clone());
    }

    /// The pinned build, or the one before. A step of a sweep is measured against the latest.
    pub fn baseline(&self, build: &Arc<Build>) -> Option<&Arc<Build>> {
        let previous = || self.of(build).rfind(|seen| build.number.is_none() || seen.number < build.number);
        self.pinned_for(build).filter(|_| !self.is_pinned(build)).or_else(previous)
    }

    /// What to call `other` beside `build`: numbers count within one kernel.
    pub fn name(&self, other: &Arc<Build>, build: &Build) -> String {
        let name = if other.lineage == build.lineage { &other.name } else { "variant" };
        format!("{}{name}", if self.is_pinned(other) { "pinned " } else { "" })
    }
}
