//! The two panes beside or under the listing: tabs of notes, and the source.

mod actions;
mod details;
mod notes;
mod source;

pub use notes::{NotesPane, Tab, Wording};
pub use source::SourcePane;

use super::app::Outbox;
use super::kernel_view::KernelView;
use super::layout::Layout;
use crate::analysis::Launch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Notes,
    Source,
}

#[derive(Default)]
pub struct Panes {
    /// `None` while the listing takes the keys.
    pub focus: Option<Pane>,
    pub notes: NotesPane,
    pub source: SourcePane,
    /// The tab that the description of an instruction took the place of.
    tab_before_row: Option<Tab>,
}

impl Panes {
    /// Drops what belonged to the last kernel or build, and keeps what the user chose.
    pub fn forget_kernel(&mut self) {
        self.notes.forget_kernel();
        self.source.forget_kernel();
    }

    /// Brings the panes that are on screen up to date with the cursor.
    pub fn follow(&mut self, view: &KernelView, layout: &Layout, launch: Launch, outbox: &mut Outbox) {
        self.focus = self.focus.filter(|&pane| layout.pane(pane).is_some());
        self.notes.sent_to.take_if(|_| self.focus != Some(Pane::Notes));
        if let Some(area) = layout.notes {
            self.notes.follow(view, &self.source.files, launch, area.inner.as_size(), outbox);
        }
        self.source.follow(view, layout.source.map_or(0, |area| area.inner.height.into()));
    }
}
