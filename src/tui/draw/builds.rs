//! The side-by-side diff, and the table of builds.

use super::canvas::{Canvas, indent};
use super::title;
use crate::listing::{Role, Span, changes, glyphs};
use crate::sass::shorten;
use crate::tui::app::App;
use crate::tui::builds::{Build, BuildList, DiffView};
use crate::tui::command::Command;
use crate::tui::kernel_view::KernelView;
use crate::tui::text::{self, span};

pub fn diff(app: &App, view: &KernelView, diff: &DiffView, canvas: &mut Canvas<'_, '_>) {
    let (Some(comparison), Some(baseline)) = (&app.builds.comparison, app.builds.baseline(view)) else {
        return canvas.placard(app.layout.diff(0).rows, &[(format!("Comparing{}", glyphs::ELLIPSIS), Role::Strong)]);
    };
    let areas = app.layout.diff(comparison.summary_length());
    let hidden = comparison.summary_length().saturating_sub(areas.summary.height.into());
    for (row, line) in areas.summary.rows().zip(comparison.summary()) {
        let more = (hidden > 0 && row.bottom() == areas.summary.bottom())
            .then(|| span(format!("{hidden} more ({}) ", app.setup.keymap.key(Command::ShowFindings)), Role::Faint));
        canvas.ends(indent(row, 1), &line, more.as_slice());
    }
    let width = usize::from(areas.rows.width).saturating_sub(1);
    let half = width.saturating_sub(3) / 2;
    let heading = |build: &Build, other: &Build| {
        let (own, other) = (&build.entry, &other.entry);
        let is_renamed = own.info.name != other.info.name;
        let places = super::names::distinct_places(&[own, other]);
        let mut parts = vec![if is_renamed { shorten(own.demangled(), half) } else { build.name.clone() }];
        parts.extend(own.info.arch.filter(|_| own.info.arch != other.info.arch).map(|arch| arch.to_string()));
        parts.extend(places.into_iter().take(1).filter(|place| !place.is_empty() && *place != build.name));
        if parts.len() == 1 && !is_renamed {
            parts.extend((title::place(own) != build.name).then(|| title::place(own)));
        }
        let mut spans = text::clipped(vec![span(parts.join("  ") + " ", Role::Accent)], half);
        spans.push(span(glyphs::HORIZONTAL.repeat(half.saturating_sub(text::width(&spans))), Role::Faint));
        spans
    };
    let header = [heading(baseline, &view.build), vec![Span::blank(3)], heading(&view.build, baseline)].concat();
    canvas.line(indent(areas.header, 1), &header);
    for (row, index) in areas.rows.rows().zip(diff.scroll.visible()) {
        let spans = changes::side_by_side(&comparison.old, &comparison.new, comparison.alignment.pairs[index], width);
        canvas.markable(row, &spans, Some(&diff.scroll), index, 0);
    }
}

pub fn list(app: &App, view: &KernelView, list: &BuildList, canvas: &mut Canvas<'_, '_>) {
    let (popup, rows) = list.areas(&app.layout);
    canvas.popup(&popup, list.title, &format!("{}/{}", list.scroll.selected + 1, list.items.len()));
    canvas.line(popup.inner, &BuildList::header());
    for (row, index) in rows.rows().zip(list.scroll.visible()) {
        let spans = list.describe(index, &app.builds.history, &view.build, app.setup.launch);
        canvas.item(row, &spans, index == list.scroll.selected, 0);
    }
    for (row, line) in popup.inner.rows().skip(usize::from(rows.height) + 2).zip(list.note_lines(&app.layout)) {
        canvas.line(row, &line);
    }
}
