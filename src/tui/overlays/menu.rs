//! Short lists to choose from: jump targets, peaks and filters.

use crate::listing::{Filter, Only, Role, Span, highlight};
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::Hint;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::{Layout, Popup};
use crate::tui::outbox::{Choices, Outbox, Question, Request};
use crate::tui::peaks::{describe_peak, location};
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use clap::ValueEnum;
use ratatui::layout::Position;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Row(usize),
    /// A position in the ranked peaks.
    Peak(usize),
    /// With the number of rows that it keeps.
    Only(Only, usize),
    Regex,
    Everything,
}

pub struct Menu {
    title: String,
    items: Vec<Choice>,
    scroll: Scroll,
    width: usize,
}

/// Only this many items are measured, and only visible ones are drawn, so a long menu costs no more than a short one.
const MEASURED: usize = 64;

impl Menu {
    fn new(title: String, items: Vec<Choice>, view: &KernelView) -> Self {
        let widest = items.iter().take(MEASURED).map(|item| text::width(&item.describe(view))).max();
        Self { width: widest.unwrap_or(0).max(title.len() + 12) + 2, title, scroll: Scroll::over(items.len()), items }
    }

    pub fn of(choices: Choices, view: &KernelView) -> Self {
        match choices {
            Choices::Rows { title, rows } => Self::new(title, rows.into_iter().map(Choice::Row).collect(), view),
            Choices::Peaks => Self::peaks(view),
            Choices::Filters => Self::filters(view),
        }
    }

    pub fn hints() -> Vec<Hint> {
        vec![Hint::dialog(Command::Accept, "choose"), Hint::dialog(Command::Cancel, "close")]
    }

    fn popup(&self, layout: &Layout) -> Popup {
        layout.popup(self.width, self.items.len())
    }

    pub fn resize(&mut self, layout: &Layout) {
        self.scroll.resize(self.popup(layout).inner.height.into());
    }

    pub fn step(&mut self, lines: isize) {
        self.scroll.step(lines);
    }

    pub fn run(&mut self, command: Command, view: &mut KernelView, out: &mut Outbox) {
        if let Some(lines) = command.step(self.scroll.height()) {
            self.step(lines);
        } else if command.closes_overlay() {
            out.request(Request::CloseOverlay);
        }
        if command == Command::Accept {
            self.items[self.scroll.selected].apply(view, out);
        }
    }

    pub fn click(&mut self, at: Position, layout: &Layout, out: &mut Outbox) {
        match self.scroll.under(at, self.popup(layout).inner) {
            Some(index) => {
                self.scroll.select(index);
                out.request(Request::Run(Command::Accept));
            }
            None => out.request(Request::CloseOverlay),
        }
    }

    pub fn draw(&self, view: &KernelView, layout: &Layout, canvas: &mut Canvas<'_, '_>) {
        let popup = self.popup(layout);
        canvas.popup(&popup, &self.title, &format!("{}/{}", self.scroll.selected + 1, self.items.len()));
        for (row, index) in popup.inner.rows().zip(self.scroll.visible()) {
            let spans = [vec![Span::blank(1)], self.items[index].describe(view)].concat();
            canvas.item(row, &spans, index == self.scroll.selected, 0);
        }
    }

    fn peaks(view: &KernelView) -> Self {
        Self::new("Peaks, highest first".to_owned(), (0..view.analysis().peaks.len()).map(Choice::Peak).collect(), view)
    }

    fn filters(view: &KernelView) -> Self {
        let kinds = Only::value_variants()
            .iter()
            .map(|&only| Choice::Only(only, view.analysis().rows.iter().filter(|row| only.keeps(row)).count()));
        Self::new("Show".to_owned(), kinds.chain([Choice::Regex, Choice::Everything]).collect(), view)
    }
}

impl Choice {
    fn apply(self, view: &mut KernelView, out: &mut Outbox) {
        let unfiltered = view.unfiltered();
        match self {
            Self::Row(row) => view.jump(row),
            Self::Peak(rank) => view.jump(view.analysis().peaks[rank].row),
            Self::Only(only, _) => view.set_filter(Filter { only: Some(only), ..unfiltered }),
            Self::Everything => view.set_filter(unfiltered),
            Self::Regex => out.request(Request::Ask(Question::Filter)),
        }
    }

    fn describe(self, view: &KernelView) -> Spans<'_> {
        let counted = |name: &str, count: usize| {
            vec![span(format!("{name:20}"), Role::Plain), span(format!("{count:6} rows"), Role::Faint)]
        };
        match self {
            Self::Row(row) => {
                let mut spans = vec![span(view.address(row) + "  ", Role::Address)];
                spans.extend(view.listing.label(row).map(|label| span(text::tail(label, 32) + ": ", Role::Label)));
                spans.extend(highlight(&view.analysis().instruction(row).text));
                spans.extend(location(view, row));
                spans
            }
            Self::Peak(rank) => describe_peak(view, view.analysis().peaks[rank], 8),
            Self::Only(only, rows) => counted(only.noun(), rows),
            Self::Regex => vec![span("matches of a regex", Role::Plain)],
            Self::Everything => counted("everything", view.analysis().rows.len()),
        }
    }
}
