//! Marking rows and copying them, in whichever list has the focus.

use super::app::{App, Effect};
use super::command::Command;
use super::kernel_view::KernelView;
use super::panes::Pane;
use super::scroll::Scroll;
use super::text::{self, Spans};
use crate::listing::{ColumnChoices, Columns, Emphasis, changes};
use std::ops::Range;

/// Terminals drop a long sequence without a word. This much passes through tmux.
const MAX_BYTES: usize = 256 << 10;
/// Room for both sides of nearly any row.
const DIFF_WIDTH: usize = 163;

impl App {
    /// False if the command is not about marks.
    pub fn run_on_marks(&mut self, command: Command) -> bool {
        let Some(scroll) = self.focused_scroll() else { return false };
        let range = match command {
            Command::Mark => {
                scroll.mark = scroll.mark.xor(Some(scroll.selected));
                return true;
            }
            Command::Cancel => return scroll.mark.take().is_some(),
            Command::Copy => scroll.marked(),
            Command::CopyAll => 0..scroll.length(),
            _ => return false,
        };
        let mark = scroll.mark.take();
        let clipping = self.view.as_ref().and_then(|view| self.clipping_of(view, range));
        if let Some(scroll) = self.focused_scroll().filter(|_| clipping.is_none()) {
            scroll.mark = mark;
        }
        self.copy(clipping);
        true
    }

    fn focused_scroll(&mut self) -> Option<&mut Scroll> {
        let view = self.view.as_mut()?;
        Some(match (&mut self.builds.diff, self.panes.focus) {
            (Some(diff), _) => &mut diff.scroll,
            (None, Some(Pane::Notes)) => self.panes.notes.scroll(),
            (None, Some(Pane::Source)) => &mut self.panes.source.scroll,
            (None, None) => &mut view.scroll,
        })
    }

    /// How many lines are marked where the focus is.
    pub fn marked_lines(&self) -> Option<usize> {
        let scroll = match (&self.builds.diff, self.panes.focus) {
            (Some(diff), _) => &diff.scroll,
            (None, Some(Pane::Notes)) => &self.panes.notes.sheet().scroll,
            (None, Some(Pane::Source)) => &self.panes.source.scroll,
            (None, None) => &self.view.as_ref()?.scroll,
        };
        scroll.mark.map(|_| scroll.marked().len())
    }

    fn clipping_of(&self, view: &KernelView, range: Range<usize>) -> Option<String> {
        match (&self.builds.diff, self.panes.focus) {
            (Some(_), _) => self.clipping(self.builds.comparison.iter().flat_map(|own| {
                let pairs = own.alignment.pairs.get(range.clone()).unwrap_or_default();
                pairs.iter().map(|&pair| changes::side_by_side(&own.old, &own.new, pair, DIFF_WIDTH))
            })),
            (None, Some(Pane::Notes)) => {
                self.clipping(self.panes.notes.sheet().notes[range].iter().map(|note| note.spans.clone()))
            }
            (None, Some(Pane::Source)) => {
                let text = self.panes.source.text(view);
                self.clipping(text.iter().flat_map(|text| range.clone().map(|index| text.spans(index, 0))))
            }
            (None, None) => {
                // Whole rows, however narrow the screen, and no drawing that the user did not ask for.
                let own = self.preferences.columns;
                let choices = ColumnChoices {
                    uniform: own.uniform.or(Some(false)),
                    predicates: own.predicates.or(Some(false)),
                    ..own
                };
                let columns = Columns { bar: 0, arrows: 0, ..view.listing.columns(choices) };
                self.clipping(
                    view.lines[range].iter().map(|&line| view.listing.render(line, &columns, &Emphasis::default())),
                )
            }
        }
    }

    /// Plain text, with a line end after each line. `None` if there is too much.
    pub fn clipping<'a>(&self, lines: impl IntoIterator<Item = Spans<'a>>) -> Option<String> {
        lines.into_iter().try_fold(String::new(), |text, spans| {
            let line = String::from_iter(spans.iter().map(|span| self.setup.look.text(&span.text)));
            Some(text + line.trim_end() + "\n").filter(|text| text.len() <= MAX_BYTES)
        })
    }

    pub fn copy(&mut self, clipping: Option<String>) {
        match clipping {
            None => self.warn("That is more than a terminal will copy. Mark fewer rows, or use `sasscope dump`"),
            Some(text) if text.trim().is_empty() => self.say("There is nothing here to copy"),
            Some(text) => {
                let lines = text::count(text.lines().count(), "line");
                self.say(format!("Copied {lines}, if the terminal allows OSC 52"));
                self.outbox.push(Effect::Copy(text));
            }
        }
    }
}
