//! The tabbed pane: what `explain` says, as lines that lead into the listing.

use super::details;
use crate::analysis::Launch;
use crate::explain::{Fold, Folds, Note, Outline, Topic};
use crate::listing::{Pick, Role, Span, glyphs};
use crate::tui::jobs::{Generation, Task};
use crate::tui::kernel_view::KernelView;
use crate::tui::outbox::Outbox;
use crate::tui::scroll::Scroll;
use crate::tui::study::Files;
use crate::tui::wording::{Inputs, Wording};
use ratatui::layout::Size;
use std::sync::Arc;

/// With more rows than this, notes on the whole kernel take too long to write between a key and its frame.
const LARGE_KERNEL: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Topic(Topic),
    /// The cursor's instruction and the register file around it.
    Row,
}

impl Tab {
    fn all() -> Vec<Self> {
        Topic::ALL.into_iter().map(Self::Topic).chain([Self::Row]).collect()
    }

    fn title(self) -> &'static str {
        match self {
            Self::Topic(topic) => topic.title(),
            Self::Row => "Row",
        }
    }

    fn follows_cursor(self) -> bool {
        match self {
            Self::Topic(topic) => topic.follows_cursor(),
            Self::Row => true,
        }
    }

    fn position(self) -> usize {
        Self::all().iter().position(|&tab| tab == self).unwrap_or(0)
    }

    pub fn step(self, by: isize) -> Self {
        let all = Self::all();
        all[(self.position() as isize + by).rem_euclid(all.len() as isize) as usize]
    }

    /// The titles around this one that fit in `width`, each with the tab that a click on it opens.
    /// A count at either end stands for those left out.
    pub fn bar(self, width: usize) -> Vec<(Span<'static>, Self)> {
        let all = Self::all();
        let open = self.position();
        let bar = |first: usize, last: usize, gap: &str| {
            let title = |at: usize| match all[at].title() {
                title if at == open => (Span::new(format!("{gap}[{title}]"), Role::Accent), self),
                title => (Span::new(format!("{gap} {title} "), Role::Faint), all[at]),
            };
            let more = |text: String, tab: &Self| (Span::new(text, Role::Accent), *tab);
            let before = all[..first].last().map(|tab| more(format!("{}{first}", glyphs::EARLIER), tab));
            let after = all.get(last + 1).map(|tab| more(format!("{}{}", all.len() - 1 - last, glyphs::LATER), tab));
            Vec::from_iter(before.into_iter().chain((first..=last).map(title)).chain(after))
        };
        let mut first = 0;
        let mut last = all.len() - 1;
        let mut gap = " ";
        loop {
            let titles = bar(first, last, gap);
            if first == last || titles.iter().map(|(title, _)| title.width()).sum::<usize>() <= width {
                return titles;
            }
            match gap {
                " " => gap = "",
                _ if last - open > open - first => last -= 1,
                _ => first += 1,
            }
        }
    }
}

#[derive(Default)]
pub struct Sheet {
    pub notes: Vec<Note>,
    pub scroll: Scroll,
    inputs: Option<Inputs>,
}

impl Sheet {
    fn fill(&mut self, notes: Vec<Note>) {
        self.scroll.relist(notes.len(), self.scroll.selected);
        self.notes = notes;
    }
}

pub struct NotesPane {
    pub tab: Tab,
    /// One per tab.
    sheets: Vec<Sheet>,
    /// The row that the notes are about.
    row: usize,
    /// The notes themselves sent the cursor here, so they stay as they were.
    pub sent_to: Option<usize>,
    /// The job that is writing a tab's notes.
    awaited: Option<(Generation, Tab)>,
    folds: Folds,
}

impl Default for NotesPane {
    fn default() -> Self {
        let sheets = Tab::all().iter().map(|_| Sheet::default()).collect();
        Self { tab: Tab::Topic(Topic::Findings), sheets, row: 0, sent_to: None, awaited: None, folds: Folds::default() }
    }
}

impl NotesPane {
    pub fn sheet(&self) -> &Sheet {
        &self.sheets[self.tab.position()]
    }

    pub fn scroll(&mut self) -> &mut Scroll {
        &mut self.sheets[self.tab.position()].scroll
    }

    pub fn selected(&self) -> Option<&Note> {
        self.sheet().notes.get(self.sheet().scroll.selected)
    }

    pub fn forget_kernel(&mut self) {
        *self = Self { tab: self.tab, folds: std::mem::take(&mut self.folds), ..Self::default() };
    }

    /// Notes quote the source, so they are written again when it has been read.
    pub fn forget_wording(&mut self) {
        self.sheets.iter_mut().for_each(|sheet| sheet.inputs = None);
    }

    pub fn toggle_fold(&mut self, fold: &Fold) {
        self.folds.toggle(fold);
        self.refold();
    }

    /// Unfolds every function, or goes back to how they started. True for the first.
    pub fn toggle_folds(&mut self) -> bool {
        self.folds = if self.folds.opens_all { Folds::default() } else { Folds::all_open() };
        self.refold();
        self.folds.opens_all
    }

    fn refold(&mut self) {
        self.sheets[Tab::Topic(Topic::Live).position()].inputs = None;
    }

    pub fn follow(&mut self, view: &KernelView, files: &Arc<Files>, launch: Launch, size: Size, outbox: &mut Outbox) {
        self.sent_to = self.sent_to.filter(|&row| row == view.cursor());
        if self.sent_to.is_none() {
            self.row = view.cursor();
        }
        let peak = view.analysis().peaks.first().map_or(0, |peak| peak.row);
        let pick = view.pick.as_ref().filter(|_| self.tab.follows_cursor());
        let inputs = Inputs {
            row: if self.tab.follows_cursor() { self.row } else { peak },
            size,
            picked: pick.and_then(Pick::register),
            picked_owner: pick.and_then(Pick::owner),
            launch,
        };
        let before = self.sheets[self.tab.position()].inputs.replace(inputs);
        if before == Some(inputs) {
            return;
        }
        if before.is_some_and(|before| before.row != inputs.row) {
            *self.scroll() = Scroll::default();
        }
        self.scroll().resize(size.height.into());
        let Tab::Topic(topic) = self.tab else {
            return self.sheets[self.tab.position()].fill(details::notes(view, self.row, inputs.width()));
        };
        let analysis = view.listing.analysis.clone();
        let insight = view.study.insight.clone();
        let outline = Outline { folds: self.folds.clone(), bands: view.listing.owners.bands(inputs.picked_owner) };
        let wording = Wording { analysis, insight, files: files.clone(), outline, topic, inputs };
        if !topic.follows_cursor() && view.analysis().rows.len() > LARGE_KERNEL {
            // Starting a job cancels the last, whose tab must then ask again.
            if let Some((_, other)) = self.awaited.take().filter(|&(_, tab)| tab != self.tab) {
                self.sheets[other.position()].inputs = None;
            }
            self.awaited = Some((outbox.start(Task::Notes(wording)), self.tab));
            return;
        }
        let mut notes = wording.notes();
        if topic == Topic::Live {
            notes.splice(..0, details::heading(view, self.row, inputs.width(), size.height.into()));
        }
        self.sheets[self.tab.position()].fill(notes);
    }

    pub fn on_notes(&mut self, generation: Generation, notes: Vec<Note>) {
        if let Some((_, tab)) = self.awaited.take_if(|(awaited, _)| *awaited == generation) {
            self.sheets[tab.position()].fill(notes);
            self.select_first_lead();
        }
    }

    /// A single step passes over prose to a line that leads somewhere, unless that would pass over some unseen.
    pub fn step(&mut self, lines: isize) {
        let Sheet { notes, scroll, .. } = &mut self.sheets[self.tab.position()];
        let reach = if lines.unsigned_abs() == 1 { scroll.height().saturating_sub(2) as isize } else { 0 };
        let mut near = (1..=reach).filter_map(|steps| scroll.selected.checked_add_signed(steps * lines));
        match near.find(|&index| notes.get(index).is_some_and(leads_somewhere)) {
            Some(index) => scroll.select(index),
            None => scroll.step(lines),
        }
    }

    /// Moves a selection that is still on a heading to the first line in view that leads somewhere.
    pub fn select_first_lead(&mut self) {
        let Sheet { notes, scroll, .. } = &mut self.sheets[self.tab.position()];
        if let Some(index) = scroll.visible().find(|&index| scroll.selected == 0 && leads_somewhere(&notes[index])) {
            scroll.select_within(index, 0);
        }
    }
}

fn leads_somewhere(note: &Note) -> bool {
    note.row.is_some() || !note.related.is_empty() || note.subject.is_some()
}
