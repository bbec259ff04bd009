//! A table of builds to open, diff or pin.

use crate::analysis::{Figure, Launch, Spills};
use crate::listing::{Role, glyphs};
use crate::tui::builds::BuildList;
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::layout::{Layout, Popup};
use crate::tui::measuring;
use crate::tui::outbox::{Outbox, Request};
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use crate::workbench::builds::{Build, History};
use ratatui::layout::{Position, Rect};
use std::sync::Arc;

const WIDTH: usize = 84;
const RUN: &str = "run";

pub struct BuildTable {
    list: BuildList,
    scroll: Scroll,
}

impl BuildTable {
    pub fn new(list: BuildList) -> Self {
        let mut scroll = Scroll::over(list.items.len());
        scroll.resize(list.items.len());
        scroll.select(list.selected);
        Self { list, scroll }
    }

    pub fn hints() -> Vec<Hint> {
        vec![
            Hint::dialog(Command::Accept, "open"),
            Hint::listing(Command::Diff, "diff with the build in view"),
            Hint::listing(Command::PinBaseline, "pin as baseline"),
            Hint::dialog(Command::Cancel, "close"),
        ]
    }

    pub fn resize(&mut self, layout: &Layout) {
        self.scroll.resize(self.areas(layout).1.height.into());
    }

    pub fn step(&mut self, lines: isize) {
        self.scroll.step(lines);
    }

    pub fn run(&mut self, command: Command, shown: &Build, out: &mut Outbox) {
        let build = self.selected().clone();
        match command {
            Command::PinBaseline => out.request(Request::TogglePin(build)),
            Command::Diff if build.id == shown.id => {
                out.say("This build is in view. Choose another to compare it with")
            }
            Command::Diff => {
                out.request(Request::CloseOverlay);
                out.request(Request::DiffWithBuild(build));
            }
            Command::Accept => {
                out.request(Request::CloseOverlay);
                out.request(Request::Recall(build));
            }
            Command::Cancel | Command::Quit | Command::Back | Command::Builds | Command::Sweep => {
                out.request(Request::CloseOverlay)
            }
            other => self.step(other.step(self.scroll.height()).unwrap_or(0)),
        }
    }

    pub fn click(&mut self, at: Position, layout: &Layout, out: &mut Outbox) {
        match self.scroll.under(at, self.areas(layout).1) {
            Some(index) if index == self.scroll.selected => out.request(Request::Run(Command::Accept)),
            Some(index) => self.scroll.select_within(index, 0),
            None => out.request(Request::CloseOverlay),
        }
    }

    pub fn draw(&self, history: &History, shown: &Arc<Build>, cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
        let (popup, rows) = self.areas(cx.layout);
        canvas.popup(&popup, self.list.title, &format!("{}/{}", self.scroll.selected + 1, self.list.items.len()));
        let runs = self.runs(history);
        canvas.line(popup.inner, &Self::header(&runs[0]));
        for (row, index) in rows.rows().zip(self.scroll.visible()) {
            let spans = self.describe(index, &runs[index + 1], history, shown, cx.setup.launch);
            canvas.item(row, &spans, index == self.scroll.selected, 0);
        }
        for (row, line) in popup.inner.rows().skip(usize::from(rows.height) + 2).zip(self.note_lines(cx.layout)) {
            canvas.line(row, &line);
        }
    }

    fn selected(&self) -> &Arc<Build> {
        &self.list.items[self.scroll.selected].0
    }

    fn note_lines(&self, layout: &Layout) -> Vec<Spans<'static>> {
        let width = usize::from(layout.popup(WIDTH, 1).inner.width).max(1);
        self.list.notes.iter().flat_map(|note| text::wrap(note, Role::Plain, width)).collect()
    }

    /// The box, and within it the rows of builds. The header is above them and the notes are below.
    fn areas(&self, layout: &Layout) -> (Popup, Rect) {
        let notes = self.note_lines(layout).len();
        let popup = layout.popup(WIDTH, 1 + self.list.items.len() + notes + notes.min(1));
        let header = popup.inner.height.min(1);
        let height = usize::from(popup.inner.height - header).min(self.list.items.len()) as u16;
        let rows = Rect { y: popup.inner.y + header, height, ..popup.inner };
        (popup, rows)
    }

    /// The column of the benchmark's figures, from its heading down. It has no width if there are none.
    fn runs(&self, history: &History) -> Vec<String> {
        let figure = |build| history.measurement(build).map(measuring::cell).unwrap_or_default();
        let figures = Vec::from_iter(self.list.items.iter().map(|(build, _)| figure(build)));
        let width = figures.iter().map(String::len).max().unwrap_or(0);
        let cell = |text: &str| if width == 0 { String::new() } else { format!("{text:>0$}  ", width.max(RUN.len())) };
        [RUN].into_iter().chain(figures.iter().map(String::as_str)).map(cell).collect()
    }

    fn header(run: &str) -> Spans<'static> {
        vec![span(format!("{:9}regs peak  spills st/ld  in loops  blocks/SM  {run}", ""), Role::Faint)]
    }

    fn describe(
        &self,
        index: usize,
        run: &str,
        history: &History,
        shown: &Arc<Build>,
        launch: Launch,
    ) -> Spans<'static> {
        let (build, remark) = &self.list.items[index];
        let figures = build.figures(launch);
        let known = |figure: Option<Figure<u32>>| figure.map_or("?".to_owned(), |figure| figure.to_string());
        let spill_role = |bytes: u32| if bytes > 0 { Role::Spill } else { Role::Faint };
        let spills = figures.spills.map(Spills::total);
        let bound = if figures.occupancy.is_some_and(|occupancy| !occupancy.is_exact()) { glyphs::AT_MOST } else { "" };
        let blocks = figures
            .occupancy
            .map_or("?".to_owned(), |occupancy| format!("{bound}{}", occupancy.unmarked().blocks_per_sm));
        let in_loops = figures.spills.map(|_| build.analysis.spill_bytes_in_loops());
        let in_view = if build.id == shown.id { "in view  " } else { "" };
        let pinned = if history.is_pinned(build) { "pinned  " } else { "" };
        vec![
            span(format!("{:8.8}{:>4}", build.name, known(figures.registers)), Role::Strong),
            span(format!("{:>5}", known(figures.peak)), Role::Plain),
            span(format!("{spills:>14}"), spill_role(spills.unmarked().bytes())),
            span(format!("{in_loops:>10}"), spill_role(in_loops.unmarked())),
            span(format!("{blocks:>11}  "), Role::Plain),
            span(run, Role::Strong),
            span(format!("{in_view}{pinned}"), Role::Accent),
            span(remark, Role::Plain),
        ]
    }
}
