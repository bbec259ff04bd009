//! The pressure strip and the listing under it.

use crate::listing::{Columns, Filter, Line, Role, Span, glyphs, highlight};
use crate::tui::canvas::{Canvas, indent};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::MARKER_WIDTH;
use crate::tui::strip::Cell;
use crate::tui::text::{self, Spans};
use ratatui::layout::Rect;

/// `marked` are the rows of the line that is selected in the source pane.
pub fn draw(cx: &Context<'_>, view: &KernelView, marked: &[usize], canvas: &mut Canvas<'_, '_>) {
    let layout = cx.layout;
    let emphasis = view.emphasis();
    let Some(columns) = &layout.columns else { return };
    strip(cx, view, marked, canvas);
    canvas.line(indent(layout.header, MARKER_WIDTH.into()), &view.listing.header(columns, &emphasis));
    for (area, index) in layout.rows.rows().zip(view.scroll.visible()) {
        let spans = view.listing.render(view.lines[index], columns, &emphasis);
        let selected = index == view.scroll.selected;
        // The gutter keeps its colours on the cursor's row: inverted, a full bar would look empty.
        let gutter = match spans.iter().position(|span| span.role == Role::Address) {
            Some(address) => text::width(&spans[..address]),
            None => spans[0].width(),
        };
        canvas.markable(area, &spans, Some(&view.scroll), index, gutter);
        if !selected && matches!(view.lines[index], Line::Instruction(row) if marked.binary_search(&row).is_ok()) {
            canvas.line(area, &[Span::new(glyphs::HEAVY_VERTICAL, Role::Accent)]);
        }
    }
    if view.lines.is_empty() {
        let key = cx.key(Command::FilterSpills);
        let nothing = (format!("This kernel has no {}.", describe(view.filter())), Role::Strong);
        canvas.placard(layout.rows, &[nothing, (format!("Press {key} to show every row."), Role::Faint)]);
    }
}

/// What a filter keeps, as a plural.
pub fn describe(filter: &Filter) -> String {
    let kind = filter.only.map_or("rows", |only| only.noun());
    filter.grep.as_ref().map_or_else(|| kind.to_owned(), |regex| format!("{kind} matching {regex}"))
}

fn strip(cx: &Context<'_>, view: &KernelView, marked: &[usize], canvas: &mut Canvas<'_, '_>) {
    let area = cx.layout.strip;
    let cells = &view.strip.cells;
    let listing = &view.listing;
    let mut band = |row: Rect, figure: Span<'_>, column: &dyn Fn(&Cell) -> Span<'static>| {
        canvas.line(row, &cells.iter().map(column).collect::<Vec<_>>());
        canvas.line(Rect { y: row.y, height: row.height, ..cx.layout.scale }, &[Span::blank(1), figure]);
    };
    let eighths =
        |value: u32, full: u32, lines: u16| (value as usize * usize::from(lines) * 8).div_ceil(full.max(1) as usize);
    let most = listing.most_spill_slots();
    band(cx.layout.spill_band, Span::new(format!("+{most}"), Role::Spill), &|cell| {
        Span::new(glyphs::COLUMN[eighths(cell.spill_slots, most, 1).min(8)], Role::Spill)
    });
    // With a target, the top line holds only what is over it.
    let target = listing.target.filter(|&target| area.height > 1 && target < listing.budget);
    let (floor, lines) = target.map_or((listing.budget, area.height), |target| (target, area.height - 1));
    if let Some(most) = view.earlier_excess {
        band(cx.layout.excess_band, Span::new(most.to_string(), Role::Faint), &|cell| {
            let is_over = u32::from(cell.earlier) > listing.budget;
            Span::new(if is_over { glyphs::SHADE } else { " " }, Role::Faint)
        });
    }
    // The eighths of a line that a live count fills.
    let height = |live: u8, level: u16| match u32::from(live) {
        live if level < lines => eighths(live, floor, lines).saturating_sub(usize::from(level) * 8).min(8),
        live => eighths(live.saturating_sub(floor), listing.budget - floor, 1).min(8),
    };
    // Where the baseline was lower, its top is a line through the bar.
    let is_cut = |cell: &Cell, level: u16| {
        let is_top =
            height(cell.earlier, level) > 0 && (level + 1 == area.height || height(cell.earlier, level + 1) == 0);
        is_top && height(cell.live, level) == 8 && height(cell.earlier, level) < 7
    };
    for (level, row) in (0..).zip(area.rows().rev()) {
        let figure = match level + 1 {
            top if top == area.height => listing.budget.to_string(),
            top if top == lines => floor.to_string(),
            _ => String::new(),
        };
        band(row, Span::new(figure, Role::Faint), &|cell| {
            let heat = Role::Heat(listing.heat(cell.row));
            match height(cell.live, level) {
                0 if height(cell.earlier, level) > 0 => Span::new(glyphs::SHADE, Role::Faint),
                0 if level >= lines => Span::new(glyphs::DASHED_HORIZONTAL, Role::Faint),
                _ if is_cut(cell, level) => Span::new(glyphs::HORIZONTAL, heat),
                height => Span::new(glyphs::COLUMN[height], heat),
            }
        });
    }
    for (level, row) in (0..).zip(area.rows().rev()) {
        for (spot, cell) in row.columns().zip(cells) {
            let filled = height(cell.live, level);
            if is_cut(cell, level) {
                canvas.invert(spot);
            } else if filled > 0 && height(cell.earlier, level) > filled + 1 {
                canvas.shade(spot);
            }
        }
    }
    let cursor = view.strip.column(view.cursor());
    let on_screen = match view.lines[view.scroll.visible()] {
        [first, .., last] if !view.filter().is_active() => {
            view.strip.column(first.row())..=view.strip.column(last.row())
        }
        _ => cursor..=cursor,
    };
    let mut is_marked = vec![false; cells.len() + 1];
    for &row in marked {
        is_marked[view.strip.column(row)] = true;
    }
    let mark = |(column, cell): (usize, &Cell)| match column {
        _ if column == cursor => Span::new(glyphs::POINTER, Role::Accent),
        _ if is_marked[column] => Span::new(glyphs::HEAVY_HORIZONTAL, Role::Accent),
        _ if cell.has_spill => Span::new(glyphs::SPOT, Role::Spill),
        _ if on_screen.contains(&column) => Span::new(glyphs::HORIZONTAL, Role::Faint),
        _ => Span::new(" ", Role::Plain),
    };
    canvas.line(cx.layout.marks, &cells.iter().enumerate().map(mark).collect::<Vec<_>>());
}

/// The cursor's instruction, if its row is too narrow for it.
pub fn cut_instruction<'a>(cx: &Context<'_>, view: &'a KernelView) -> Option<Spans<'a>> {
    let columns = Columns { source: 0, ..cx.layout.columns? };
    let row = view.listing.render(*view.lines.get(view.scroll.selected)?, &columns, &view.emphasis());
    let is_cut = text::width(&row) + usize::from(MARKER_WIDTH) > usize::from(cx.layout.rows.width);
    is_cut.then(|| [vec![Span::blank(1)], highlight(&view.analysis().instruction(view.cursor()).text)].concat())
}
