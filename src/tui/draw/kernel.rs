//! The pressure strip and the listing under it.

use super::canvas::{Canvas, indent};
use crate::listing::{Filter, Role, Span, glyphs};
use crate::tui::app::App;
use crate::tui::command::Command;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::MARKER_WIDTH;
use crate::tui::strip::Cell;
use crate::tui::text;

pub fn draw(app: &App, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let (layout, emphasis) = (&app.layout, view.emphasis());
    let Some(columns) = &layout.columns else { return };
    strip(app, view, canvas);
    canvas.line(indent(layout.header, MARKER_WIDTH.into()), &view.listing.header(columns, &emphasis));
    for (area, index) in layout.rows.rows().zip(view.scroll.visible()) {
        let spans = view.listing.render(view.lines[index], columns, &emphasis);
        let selected = index == view.scroll.selected;
        // The gutter keeps its colours on the cursor's row: inverted, a full bar would look empty.
        let gutter = spans.iter().position(|span| selected && span.role == Role::Address).unwrap_or(0);
        canvas.item(area, &spans, selected, text::width(&spans[..gutter]));
    }
    if view.lines.is_empty() {
        let key = app.setup.keymap.key(Command::FilterSpills);
        let nothing = (format!("This kernel has no {}.", describe(view.filter())), Role::Strong);
        canvas.placard(layout.rows, &[nothing, (format!("Press {key} to show every row."), Role::Faint)]);
    }
}

/// What a filter keeps, as a plural.
pub fn describe(filter: &Filter) -> String {
    let kind = filter.only.map_or("rows", |only| only.noun());
    filter.grep.as_ref().map_or_else(|| kind.to_owned(), |regex| format!("{kind} matching {regex}"))
}

fn strip(app: &App, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let (area, cells) = (app.layout.strip, &view.strip.cells);
    for (level, row) in area.rows().rev().enumerate() {
        let column = |cell: &Cell| {
            let eighths =
                (usize::from(cell.live) * usize::from(area.height) * 8).div_ceil(view.listing.budget as usize);
            Span::new(
                glyphs::COLUMN[eighths.saturating_sub(level * 8).min(8)],
                Role::Heat(view.listing.heat(cell.live)),
            )
        };
        canvas.line(row, &cells.iter().map(column).collect::<Vec<_>>());
    }
    let cursor = view.strip.column(view.cursor());
    let on_screen = match view.lines[view.scroll.visible()] {
        [first, .., last] if !view.filter().is_active() => {
            view.strip.column(first.row())..=view.strip.column(last.row())
        }
        _ => cursor..=cursor,
    };
    let mark = |(column, cell): (usize, &Cell)| match column {
        _ if column == cursor => Span::new(glyphs::POINTER, Role::Accent),
        _ if cell.has_spill => Span::new(glyphs::SPOT, Role::Spill),
        _ if on_screen.contains(&column) => Span::new(glyphs::HORIZONTAL, Role::Faint),
        _ => Span::new(" ", Role::Plain),
    };
    canvas.line(app.layout.marks, &cells.iter().enumerate().map(mark).collect::<Vec<_>>());
}
