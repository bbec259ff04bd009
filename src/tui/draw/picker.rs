//! The kernel picker.

use super::canvas::{Canvas, indent};
use super::{footer, title};
use crate::listing::{Role, Span, glyphs};
use crate::load::Entry;
use crate::sass::shorten;
use crate::tui::app::App;
use crate::tui::keymap::Context;
use crate::tui::picker::Order;
use crate::tui::text::{self, Spans, span};

/// The cells of the figures in front of the name.
const FIGURES_WIDTH: usize = 39;

pub fn draw(app: &App, canvas: &mut Canvas<'_, '_>) {
    let (picker, layout, entries) = (&app.picker, &app.layout, app.catalog.entries());
    let input = text::tail(&app.setup.input, usize::from(layout.title.width).saturating_sub(48).max(12));
    let heading = format!("{} in {input}", text::count(entries.len(), "kernel"));
    canvas.ends(layout.title, &[span(" sasscope  ", Role::Strong), span(heading, Role::Faint)], &title::activity(app));

    let mut top = layout.body.rows();
    if let Some(row) = top.next() {
        let invitation = if picker.query.value().is_empty() { "type to find a kernel" } else { "" };
        canvas.field(
            row,
            " > ",
            &picker.query,
            span(invitation, Role::Faint),
            picker.is_typing && app.overlay.is_none(),
        );
    }
    // The place has the last third, or more when the names on screen are short.
    let visible = || picker.scroll.visible().map(|index| (index, &*entries[picker.shown[index]]));
    let room = usize::from(layout.body.width).saturating_sub(FIGURES_WIDTH + 1);
    let longest_place = visible().map(|(_, entry)| title::place(entry).chars().count()).max().unwrap_or(0);
    let longest_name = visible().map(|(_, entry)| entry.demangled().len()).max().unwrap_or(0);
    let name_width = longest_name.min(room.saturating_sub((longest_place + 2).min(room * 2 / 5))).max(6);
    let place_width = room.saturating_sub(name_width + 2);
    if let Some(row) = top.next() {
        canvas.line(indent(row, 1), &header(picker.order, name_width));
    }
    for (row, (index, entry)) in layout.picker_rows().rows().zip(visible()) {
        let mut spans = figures(app, entry);
        spans.extend(text::padded(vec![span(shorten(entry.demangled(), name_width), Role::Plain)], name_width + 2));
        spans.push(span(text::tail(&title::place(entry), place_width), Role::Faint));
        canvas.item(row, &spans, index == picker.scroll.selected, 0);
    }
    if picker.shown.is_empty() {
        let state = match () {
            () if picker.is_matching() => format!("Searching{}", glyphs::ELLIPSIS),
            () if entries.is_empty() => "The input has no kernels now.".to_owned(),
            () => format!("No kernel matches {}. Try fewer letters.", picker.query.value()),
        };
        canvas.placard(layout.picker_rows(), &[(state, Role::Plain)]);
    }
    status(app, canvas);
}

fn header(order: Order, name_width: usize) -> Spans<'static> {
    let sortable = |name: &str, own: Order, width: usize| match order == own {
        true => span(format!("{:>width$}", format!("{}{name}", glyphs::DOWN)), Role::Accent),
        false => span(format!("{name:>width$}"), Role::Faint),
    };
    vec![
        sortable("regs", Order::Registers, 5),
        sortable("peak", Order::Peak, 6),
        sortable("spill B", Order::Spills, 9),
        span(format!("{:>8}  {:9}{:name_width$}  file", "instrs", "arch", "kernel"), Role::Faint),
    ]
}

fn figures(app: &App, entry: &Entry) -> Spans<'static> {
    let summary = app.catalog.summary(entry);
    let number = |value: Option<String>, width: usize, role: Role| match value {
        Some(value) => span(format!("{value:>width$}"), role),
        None => span(format!("{:>width$}", "?"), Role::Faint),
    };
    let mut spans = vec![number(entry.info.registers.map(|registers| registers.to_string()), 5, Role::Strong)];
    match summary {
        Some(summary) => {
            let (bytes, about) = (summary.spill_bytes(), if summary.spills.exact { "" } else { "~" });
            spans.push(number(Some(title::peak(summary)), 6, Role::Plain));
            spans.push(number(Some(format!("{about}{bytes}")), 9, if bytes > 0 { Role::Spill } else { Role::Faint }));
        }
        None if app.catalog.is_unexamined(entry) => {
            spans.push(span(format!("{0:>6}{0:>9}", glyphs::ELLIPSIS), Role::Faint))
        }
        None => spans.push(span(format!("{:>15}", "unreadable"), Role::Error)),
    }
    let instructions =
        summary.map(|summary| summary.instructions).or(entry.info.instruction_count.map(|count| count as usize));
    spans.push(number(instructions.map(|count| count.to_string()), 8, Role::Faint));
    spans.push(Span::blank(2));
    spans.push(span(format!("{:9}", entry.info.arch.map(|arch| arch.to_string()).unwrap_or_default()), Role::Uniform));
    spans
}

fn status(app: &App, canvas: &mut Canvas<'_, '_>) {
    let (picker, catalog) = (&app.picker, &app.catalog);
    let mut left = vec![span(
        format!(" {}/{}", picker.shown.len().min(picker.scroll.selected + 1), picker.shown.len()),
        Role::Accent,
    )];
    let selected = picker.selected().map(|position| &catalog.entries()[position]);
    let mut right = footer::troubles(app, None, Context::Dialog);
    if picker.is_matching() {
        right.insert(0, span("searching  ", Role::Faint));
    } else if picker.is_summarising() {
        right.insert(
            0,
            span(format!("analysed {} of {}  ", catalog.summaries.len(), catalog.entries().len()), Role::Faint),
        );
    }
    let room = usize::from(app.layout.status.width).saturating_sub(text::width(&left) + text::width(&right) + 3);
    left.extend(selected.map(|entry| match catalog.failures.get(&entry.fingerprint) {
        Some(problem) => span(format!("  {}. {}", problem.cause, problem.remedy), Role::Warning),
        None => span(format!("  {}", shorten(entry.demangled(), room)), Role::Plain),
    }));
    canvas.ends(app.layout.status, &left, &right);
}
