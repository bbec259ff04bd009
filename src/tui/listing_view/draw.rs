//! The listing, under the pressure strip.

use super::strip;
use crate::listing::{Columns, Filter, Line, Role, Span, glyphs, highlight};
use crate::tui::canvas::{Canvas, indent};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::MARKER_WIDTH;
use crate::tui::text::{self, Spans};

/// `marked` are the rows of the line that is selected in the source pane.
pub fn draw(cx: &Context<'_>, view: &KernelView, marked: &[usize], canvas: &mut Canvas<'_, '_>) {
    let layout = cx.layout;
    let emphasis = view.emphasis();
    let Some(columns) = &layout.columns else { return };
    strip::draw(cx, view, marked, canvas);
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

/// The cursor's instruction, if its row is too narrow for it.
pub fn cut_instruction<'a>(cx: &Context<'_>, view: &'a KernelView) -> Option<Spans<'a>> {
    let columns = Columns { source: 0, ..cx.layout.columns? };
    let row = view.listing.render(*view.lines.get(view.scroll.selected)?, &columns, &view.emphasis());
    let is_cut = text::width(&row) + usize::from(MARKER_WIDTH) > usize::from(cx.layout.rows.width);
    is_cut.then(|| [vec![Span::blank(1)], highlight(&view.analysis().instruction(view.cursor()).text)].concat())
}
