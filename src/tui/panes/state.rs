//! What the two panes hold between commands.

use super::notes::{NotesPane, Tab};
use super::source::SourcePane;
use crate::analysis::Launch;
use crate::explain::{Note, Subject, Topic};
use crate::listing::Look;
use crate::tui::clipboard::clipping;
use crate::tui::command::Command;
use crate::tui::component::Hint;
use crate::tui::focus::Pane;
use crate::tui::jobs::{Generation, Task};
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::Layout;
use crate::tui::outbox::Outbox;
use crate::tui::scroll::Scroll;
use crate::tui::study::Files;
use std::ops::Range;

#[derive(Default)]
pub struct Panes {
    /// `None` while the listing takes the keys.
    pub focus: Option<Pane>,
    pub(super) notes: NotesPane,
    pub(super) source: SourcePane,
    /// The tab that the description of an instruction took the place of.
    pub(super) tab_before_row: Option<Tab>,
    /// Once the notes are written, their selection moves off a heading.
    pub(super) wants_first_lead: bool,
    pub(super) reading_sources: Option<Generation>,
}

impl Panes {
    /// Drops what belonged to the last kernel or build, and keeps what the user chose.
    pub fn forget_kernel(&mut self) {
        self.notes.forget_kernel();
        self.source.forget_kernel();
    }

    /// The notes name values, so they are written again when the names have changed.
    pub fn forget_wording(&mut self) {
        self.notes.forget_wording();
    }

    /// Brings the panes that are on screen up to date with the cursor.
    pub fn follow(&mut self, view: &KernelView, layout: &Layout, launch: Launch, outbox: &mut Outbox) {
        self.focus = self.focus.filter(|&pane| layout.pane(pane).is_some());
        if self.focus != Some(Pane::Notes) {
            self.notes.sent_to = None;
        }
        if let Some(area) = layout.notes {
            self.notes.follow(view, &self.source.files, launch, area.inner.as_size(), outbox);
        }
        if self.wants_first_lead {
            self.wants_first_lead = false;
            self.notes.select_first_lead();
        }
        self.source.follow(view, layout.source.map_or(0, |area| area.inner.height.into()));
    }

    /// Starts reading the files that the kernel in view names, or looking at them again.
    pub fn read_sources(&mut self, view: &KernelView, out: &mut Outbox) {
        if !view.study.lines.is_empty() {
            self.reading_sources = Some(out.start(Task::Sources(view.entry.clone(), view.study.files())));
        }
    }

    pub fn on_sources(&mut self, generation: Generation, files: Files) {
        if self.reading_sources != Some(generation) {
            return;
        }
        self.reading_sources = None;
        let before = std::mem::replace(&mut self.source.files, files.into());
        let is_unchanged = self.source.files.iter().all(|(name, new)| match (before.get(name), new) {
            (Some(Ok((old, _))), Ok((new, _))) => old == new,
            (old, new) => matches!((old, new), (Some(Err(_)), Err(_))),
        });
        if !is_unchanged {
            self.source.refollow();
            self.notes.forget_wording();
        }
    }

    /// Gives the keys back to the listing.
    pub const fn leave(&mut self) {
        self.focus = None;
        self.source.refollow();
    }

    #[cfg(test)]
    pub fn selected_note(&self) -> Option<&Note> {
        self.notes.selected()
    }

    pub fn on_notes(&mut self, generation: Generation, notes: Vec<Note>) {
        self.notes.on_notes(generation, notes);
    }

    pub fn scroll(&self, pane: Pane) -> &Scroll {
        match pane {
            Pane::Notes => &self.notes.sheet().scroll,
            Pane::Source => &self.source.scroll,
        }
    }

    pub fn scroll_mut(&mut self, pane: Pane) -> &mut Scroll {
        match pane {
            Pane::Notes => self.notes.scroll(),
            Pane::Source => &mut self.source.scroll,
        }
    }

    /// The rows of the line that is selected in the source pane, while it has the focus.
    pub fn marked_rows<'a>(&self, view: &'a KernelView) -> &'a [usize] {
        if self.focus == Some(Pane::Source) { self.source.selected_rows(view) } else { &[] }
    }

    pub fn clip(&self, pane: Pane, view: &KernelView, range: Range<usize>, look: Look) -> Option<String> {
        match pane {
            Pane::Notes => clipping(self.notes.sheet().notes[range].iter().map(|note| note.spans.clone()), look),
            Pane::Source => {
                let text = self.source.text(view);
                clipping(text.iter().flat_map(|text| range.clone().map(|index| text.spans(index, 0))), look)
            }
        }
    }

    /// What can be done with the selected note.
    fn line_hints(&self) -> Vec<Hint> {
        let go_there = Hint::listing(Command::Follow, "go there");
        let next_use = Hint::listing(Command::NextRelated, "next use");
        match self.notes.selected().and_then(|note| note.subject.as_ref()) {
            Some(Subject::Function(fold)) => vec![
                Hint::listing(Command::Follow, if fold.is_open { "fold" } else { "unfold" }),
                Hint::listing(Command::ToggleFolds, "all functions"),
            ],
            Some(Subject::Owner(_)) => vec![Hint::listing(Command::PickOwner, "trace"), go_there, next_use],
            None => vec![go_there, next_use],
        }
    }

    /// Whether the findings are open, and changes to mend them can be compiled.
    pub fn offers_trials(&self, view: &KernelView) -> bool {
        self.notes.tab == Tab::Topic(Topic::Findings) && view.followed.can_be_recompiled()
    }

    pub fn hints(&self, pane: Pane) -> Vec<Hint> {
        match pane {
            Pane::Notes => {
                let mut hints = self.line_hints();
                hints.extend([
                    Hint::listing(Command::Back, "back"),
                    Hint::listing(Command::NextTab, "next tab"),
                    Hint::listing(Command::NextPane, "source"),
                    Hint::listing(Command::SetBlockSize, "block size"),
                    Hint::listing(Command::Cancel, "listing"),
                    Hint::listing(Command::Help, "help"),
                ]);
                hints
            }
            Pane::Source => vec![
                Hint::listing(Command::Follow, "its instructions"),
                Hint::listing(Command::NextFrame, "caller"),
                Hint::listing(Command::TogglePtx, "PTX"),
                Hint::listing(Command::Edit, "edit"),
                Hint::listing(Command::Back, "back"),
                Hint::listing(Command::Cancel, "listing"),
                Hint::listing(Command::Help, "help"),
            ],
        }
    }
}
