//! A selection in a list, and the window that follows it.

use ratatui::layout::{Position, Rect};
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Scroll {
    pub selected: usize,
    /// The end of the marked range that stays put.
    pub mark: Option<usize>,
    top: usize,
    length: usize,
    height: usize,
}

impl Scroll {
    pub fn over(length: usize) -> Self {
        Self { length, ..Self::default() }
    }

    pub const fn height(&self) -> usize {
        self.height
    }

    pub const fn length(&self) -> usize {
        self.length
    }

    pub fn visible(&self) -> Range<usize> {
        self.top..(self.top + self.height).min(self.length)
    }

    /// From the mark to the selection, or the selection alone.
    pub fn marked(&self) -> Range<usize> {
        let mark = self.mark.unwrap_or(self.selected);
        mark.min(self.selected)..(mark.max(self.selected) + 1).min(self.length)
    }

    /// The item that is `offset` lines from the top of the window.
    pub fn at(&self, offset: u16) -> Option<usize> {
        self.visible().nth(offset.into())
    }

    /// The item under the pointer, when the window is drawn in `area`.
    pub fn under(&self, pointer: Position, area: Rect) -> Option<usize> {
        if area.contains(pointer) { self.at(pointer.y - area.y) } else { None }
    }

    pub fn resize(&mut self, height: usize) {
        if self.height != height {
            self.height = height;
            self.select(self.selected);
        }
    }

    /// Changes the list, keeping the selection on the same line of the screen.
    pub fn relist(&mut self, length: usize, selected: usize) {
        self.top = selected.saturating_sub(self.selected.saturating_sub(self.top));
        self.length = length;
        self.mark = None;
        self.select_within(selected, 0);
    }

    /// Keeps a few lines in view beyond the selection.
    pub fn select(&mut self, index: usize) {
        self.select_within(index, (self.height / 4).min(3));
    }

    pub fn select_within(&mut self, index: usize, margin: usize) {
        self.selected = index.min(self.length.saturating_sub(1));
        let lowest = (self.selected + margin + 1).saturating_sub(self.height.max(1));
        let top = self.top.max(lowest).min(self.selected.saturating_sub(margin));
        self.top = top.min(self.length.saturating_sub(self.height.max(1)));
    }

    pub fn step(&mut self, lines: isize) {
        if lines.unsigned_abs() > 1 {
            self.top = self.top.saturating_add_signed(lines).min(self.length);
        }
        self.select(self.selected.saturating_add_signed(lines));
    }

    pub fn center(&mut self) {
        self.top = self.selected.saturating_sub(self.height / 2);
        self.select(self.selected);
    }
}
