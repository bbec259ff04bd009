//! What the candidates have to go on: a kernel's findings, and those of its sources that may be edited.

use crate::analysis::{Analysis, Launch};
use crate::insight::diagnoses::{Diagnosis, IdleValues, Kind, diagnose};
use crate::insight::{Insight, SourceLine};
use crate::sass::{Author, LocationId};
use crate::source::Editable;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub struct Scene<'a> {
    pub analysis: &'a Analysis,
    pub insight: &'a Insight,
    pub launch: Launch,
    /// It is compiled from CUDA C++, and not from PTX.
    pub has_front_end: bool,
    pub diagnoses: Vec<Diagnosis>,
    pub idle: Vec<IdleValues<'a>>,
    files: BTreeMap<Arc<str>, Editable>,
}

impl<'a> Scene<'a> {
    /// `read` gives the text of a file that may be edited. It is asked only for the user's own, and never for PTX.
    pub fn new(
        analysis: &'a Analysis,
        insight: &'a Insight,
        launch: Launch,
        read: Option<impl Fn(&str) -> Option<String>>,
    ) -> Self {
        let code = &analysis.kernel.code;
        let mut compiled: BTreeMap<Arc<str>, BTreeSet<u32>> = BTreeMap::new();
        let frames = code.statements.iter().flat_map(|&(_, id)| code.lines.chain(id));
        for frame in frames.filter(|frame| frame.author == Author::User) {
            compiled.entry(frame.file.clone()).or_default().insert(frame.line);
        }
        let open = |(file, lines): (Arc<str>, _)| Some((file.clone(), Editable::new(read.as_ref()?(&file)?, &lines)));
        let peak = analysis.peaks.first().map(|peak| peak.row);
        Self {
            analysis,
            insight,
            launch,
            has_front_end: read.is_some(),
            diagnoses: diagnose(analysis, launch),
            idle: peak.map(|row| IdleValues::find(analysis, insight, launch, row)).unwrap_or_default(),
            files: compiled.into_iter().filter_map(open).collect(),
        }
    }

    pub fn has(&self, kinds: &[Kind]) -> bool {
        self.diagnoses.iter().any(|diagnosis| kinds.contains(&diagnosis.kind()))
    }

    pub fn spills(&self) -> bool {
        self.has(&[Kind::LoopSpills, Kind::Spills])
    }

    /// Whether a finding says that fewer live values would help.
    pub fn is_short_of_registers(&self) -> bool {
        self.spills() || !self.idle.is_empty() || self.has(&[Kind::Occupancy, Kind::CannotLaunch, Kind::CostlyCall])
    }

    /// The row that needs the most registers and spill slots.
    pub fn tightest_row(&self) -> Option<usize> {
        Some(self.insight.peak_demand(self.analysis)?.0)
    }

    /// The lines of a row's inline chain that may be edited, innermost first.
    pub fn lines_of(&self, row: usize) -> Vec<(&Editable, SourceLine)> {
        let chain = |id: LocationId| self.analysis.kernel.code.lines.chain(id);
        let frames = self.analysis.instruction(row).location.into_iter().flat_map(chain);
        frames.filter_map(|frame| Some((self.files.get(&frame.file)?, frame.into()))).collect()
    }

    /// A line of the `__global__` function itself.
    pub fn kernel(&self) -> Option<(&Editable, SourceLine)> {
        let code = &self.analysis.kernel.code;
        let outermost = code.lines.chain(code.instructions.iter().find_map(|it| it.location)?).last()?;
        Some((self.files.get(&outermost.file)?, outermost.into()))
    }
}
