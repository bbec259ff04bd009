//! Writing a tab's notes, which a job does for a large kernel.

use crate::analysis::{Analysis, Launch};
use crate::explain::{Explainer, Note, Outline, Topic};
use crate::insight::{Insight, OwnerId, SourceLine};
use crate::sass::Reg;
use crate::tui::study::{Files, MAX_LINE};
use ratatui::layout::Size;
use std::sync::Arc;

/// The most entries in one list.
const LIMIT: usize = 256;

/// All that a tab's notes depend on, other than the kernel and its sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inputs {
    pub row: usize,
    pub size: Size,
    pub picked: Option<Reg>,
    pub picked_owner: Option<OwnerId>,
    pub launch: Launch,
}

impl Inputs {
    /// One cell goes to the selection's marker.
    pub fn width(self) -> usize {
        usize::from(self.size.width.saturating_sub(1)).max(20)
    }
}

/// What it takes to write one topic's notes, on any thread.
pub struct Wording {
    pub analysis: Arc<Analysis>,
    pub insight: Arc<Insight>,
    pub files: Arc<Files>,
    pub outline: Outline,
    pub topic: Topic,
    pub inputs: Inputs,
}

impl Wording {
    pub fn notes(&self) -> Vec<Note> {
        let Self { analysis, insight, files, outline, topic, inputs } = self;
        // A file edited since this build would be misquoted, so its instructions are shown instead.
        let source = |line: &SourceLine| {
            let (file, _) = files.get(&line.file)?.as_ref().ok().filter(|(file, _)| !file.is_newer)?;
            file.line(line.line).map(|text| text[..text.floor_char_boundary(MAX_LINE)].to_owned())
        };
        Explainer { analysis, insight, launch: inputs.launch, source: &source, width: inputs.width(), limit: LIMIT }
            .notes_in(outline, *topic, inputs.row)
    }
}
