//! The source pane: the line behind the cursor's row, in its file or in the embedded PTX.

use crate::insight::{LinePressure, SourceLine};
use crate::load::SourceFile;
use crate::tui::kernel_view::KernelView;
use crate::tui::scroll::Scroll;
use crate::tui::study::{Files, Text};
use std::sync::Arc;

/// How far up to look for a line, from a row that the compiler gave none.
const LOOK_BACK: usize = 64;

#[derive(Default)]
pub struct SourcePane {
    pub files: Arc<Files>,
    pub shows_ptx: bool,
    /// The cursor's inline chain, innermost first.
    pub chain: Vec<SourceLine>,
    /// The position in `chain` that is shown.
    pub frame: usize,
    /// The cursor's line in the text shown, if its row has one.
    pub line: Option<u32>,
    /// Over the text's lines.
    pub scroll: Scroll,
    /// How far the text is scrolled sideways.
    pub skip: usize,
    /// The frame that the user chose, counted from the outermost. It holds as the cursor moves.
    depth: Option<usize>,
    /// The cursor's row when the pane last moved to it.
    followed: Option<usize>,
}

impl SourcePane {
    pub fn forget_kernel(&mut self) {
        *self = Self { shows_ptx: self.shows_ptx, ..Self::default() };
    }

    /// Makes the pane move to the cursor's line again.
    pub const fn refollow(&mut self) {
        self.followed = None;
    }

    /// Chooses the frame that keeps the selected line in view, once the cursor has gone to one of its rows.
    pub fn choose_frame_of_selection(&mut self, view: &KernelView) {
        let selected = self.selected_line();
        if let Some(wanted) =
            self.place().filter(|_| !self.shows_ptx).map(|place| SourceLine { line: selected, ..place.clone() })
        {
            let chain = chain_of(view, view.cursor());
            let is_usual =
                self.depth.is_none() && SourceLine::of(view.analysis(), view.cursor()).as_ref() == Some(&wanted);
            self.depth = chain.iter().rev().position(|line| *line == wanted).filter(|_| !is_usual);
        }
    }

    pub fn place(&self) -> Option<&SourceLine> {
        self.chain.get(self.frame)
    }

    pub fn file(&self) -> Option<&SourceFile> {
        Some(&self.files.get(&self.place()?.file)?.as_ref().ok()?.0)
    }

    pub fn text<'a>(&'a self, view: &'a KernelView) -> Option<&'a Text> {
        if self.shows_ptx {
            return view.study.ptx.as_ref();
        }
        Some(&self.files.get(&self.place()?.file)?.as_ref().ok()?.1)
    }

    pub const fn selected_line(&self) -> u32 {
        self.scroll.selected as u32 + 1
    }

    /// Of a line of the text shown.
    pub fn pressure<'a>(&self, view: &'a KernelView, line: u32) -> Option<&'a LinePressure> {
        if self.shows_ptx {
            return view.study.ptx_lines.get(&line);
        }
        view.study.lines.get(&SourceLine { file: self.place()?.file.clone(), line })
    }

    /// The rows of the selected line, in order.
    pub fn selected_rows<'a>(&self, view: &'a KernelView) -> &'a [usize] {
        self.text(view).and(self.pressure(view, self.selected_line())).map_or(&[], |line| &line.rows)
    }

    /// Goes out to the caller, and from the outermost back to the innermost.
    pub fn next_frame(&mut self) {
        self.depth = self.chain.len().checked_sub(self.frame + 2).or(Some(usize::MAX));
        self.shows_ptx = false;
        self.refollow();
    }

    pub fn follow(&mut self, view: &KernelView, height: usize) {
        let was_resized = self.scroll.height() != height;
        self.scroll.resize(height);
        let cursor = view.cursor();
        if self.followed == Some(cursor) {
            if was_resized {
                self.scroll.center();
            }
            return;
        }
        self.followed = Some(cursor);
        let instruction = |row: usize| view.analysis().instruction(row);
        let above = || (cursor.saturating_sub(LOOK_BACK)..=cursor).rev();
        let row = above().find(|&row| instruction(row).location.is_some()).unwrap_or(cursor);
        let file_before = self.place().map(|place| place.file.clone());
        self.chain = chain_of(view, row);
        let usual = SourceLine::of(view.analysis(), row);
        self.frame = match self.depth {
            Some(depth) => self.chain.len().saturating_sub(depth.saturating_add(1)),
            None => self.chain.iter().position(|line| Some(line) == usual.as_ref()).unwrap_or(0),
        };
        let (row, line) = if self.shows_ptx {
            above().find_map(|row| Some((row, instruction(row).ptx_line?.get()))).unzip()
        } else {
            (Some(row), self.place().map(|place| place.line))
        };
        self.line = line.filter(|_| row == Some(cursor));

        let index = line.map_or(self.scroll.selected, |line| (line as usize).saturating_sub(1));
        let length = self.text(view).map_or(0, Text::line_count);
        let is_same_text =
            self.scroll.length() == length && self.place().map(|place| &place.file) == file_before.as_ref();
        if is_same_text && !was_resized && self.scroll.visible().contains(&index) {
            return self.scroll.select_within(index, 1);
        }
        self.scroll.relist(length, index);
        self.scroll.center();
    }
}

fn chain_of(view: &KernelView, row: usize) -> Vec<SourceLine> {
    let lines = &view.analysis().kernel.code.lines;
    view.analysis().instruction(row).location.into_iter().flat_map(|id| lines.chain(id)).map(SourceLine::from).collect()
}
