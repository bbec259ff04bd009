//! The kernel picker.

use super::{Order, Picker, registers, spills};
use crate::analysis::Spills;
use crate::listing::{Role, Span, glyphs};
use crate::load::Entry;
use crate::sass::{distinct_names, short_path, shorten};
use crate::tui::canvas::{Canvas, indent};
use crate::tui::component::Context;
use crate::tui::focus::Focus;
use crate::tui::text::{self, Spans, span};
use crate::tui::{footer, keymap, names};
use crate::workbench::builds::Catalog;
use ratatui::layout::Rect;

/// The cells of the figures in front of the architecture and the name.
const FIGURES_WIDTH: usize = 34;
const ARCH_WIDTH: usize = 8;

impl Picker {
    pub fn draw(&self, catalog: &Catalog, activity: &[Span<'_>], cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
        let layout = cx.layout;
        let entries = catalog.entries();
        let input = text::tail(&cx.setup.input, usize::from(layout.title.width).saturating_sub(48).max(12));
        let heading = format!("{} in {input}", text::count(entries.len(), "kernel"));
        canvas.ends(layout.title, &[span(" sasscope  ", Role::Strong), span(heading, Role::Faint)], activity);

        let mut top = layout.body.rows();
        if let Some(row) = top.next() {
            let invitation = if self.query.value().is_empty() { "type to find a kernel" } else { "" };
            canvas.field(
                row,
                " > ",
                &self.query,
                span(invitation, Role::Faint),
                self.is_typing && cx.focus == Focus::Picker,
            );
        }
        let visible = Vec::from_iter(self.scroll.visible().map(|index| &*entries[self.shown[index]]));
        // What every row has is left to the details below.
        let has_details = !layout.picker_details().is_empty();
        let has_arch = !has_details || visible.iter().any(|entry| entry.info.arch != visible[0].info.arch);
        let places = names::distinct_places(&visible);
        let room =
            usize::from(layout.body.width).saturating_sub(FIGURES_WIDTH + 1 + ARCH_WIDTH * usize::from(has_arch));
        let longest_place = places.iter().map(|place| place.chars().count() + 2).filter(|&cells| cells > 2).max();
        let longest_name = visible.iter().map(|entry| entry.demangled().len()).max().unwrap_or(0);
        let name_width = longest_name.min(room.saturating_sub(longest_place.unwrap_or(0).min(room / 2))).max(6);
        let place_width = room.saturating_sub(name_width + 2);
        if let Some(row) = top.next() {
            canvas.line(indent(row, 1), &header(self.order, has_arch, name_width, longest_place.is_some()));
        }
        let names = distinct_names(&Vec::from_iter(visible.iter().map(|entry| entry.demangled())), name_width);
        for (at, (row, index)) in layout.picker_rows().rows().zip(self.scroll.visible()).enumerate() {
            let entry = visible[at];
            let place = &places[at];
            let mut spans = figures(catalog, entry);
            let arch = entry.info.arch.map(|arch| arch.to_string()).unwrap_or_default();
            spans.extend(has_arch.then(|| span(format!("{arch:ARCH_WIDTH$}"), Role::Uniform)));
            spans.extend(text::padded(vec![span(&names[at], Role::Plain)], name_width + 2));
            // Settings say the most at their start, and a file's name at its end.
            spans.push(span(
                if entry.is_tritons() { place.clone() } else { text::tail(place, place_width) },
                Role::Faint,
            ));
            canvas.item(row, &spans, index == self.scroll.selected, 0);
        }
        if let Some(position) = self.selected() {
            details(&entries[position], layout.picker_details(), canvas);
        }
        if self.shown.is_empty() {
            let state = if self.is_matching() {
                format!("Searching{}", glyphs::ELLIPSIS)
            } else if entries.is_empty() {
                "The input has no kernels now.".to_owned()
            } else {
                format!("No kernel matches {}. Try fewer letters.", self.query.value())
            };
            canvas.placard(layout.picker_rows(), &[(state, Role::Plain)]);
        }
        status(self, catalog, cx, canvas);
    }
}

/// A rule, the whole name if it fits, and where the kernel is from.
fn details(entry: &Entry, area: Rect, canvas: &mut Canvas<'_, '_>) {
    let width = usize::from(area.width).saturating_sub(2).max(1);
    let height = usize::from(area.height);
    let arch = entry.info.arch.map(|arch| format!("{arch}  ")).unwrap_or_default();
    let variant = entry.variant.as_ref().map(|variant| format!("{variant}  ")).unwrap_or_default();
    let id = format!("  id {}", entry.id());
    let room = width.saturating_sub(arch.len() + variant.len() + id.len()).max(16);
    let path = text::tail(&short_path(&entry.path.display().to_string()), room);
    let origin = text::wrap(&format!("{arch}{variant}{path}{id}"), Role::Faint, width);
    let name = shorten(entry.demangled(), width * height.saturating_sub(1 + origin.len()).max(1));
    let name = Vec::from_iter(name.chars());
    let name = name.chunks(width).map(|line| vec![span(String::from_iter(line), Role::Strong)]);
    let rule = vec![span(glyphs::HORIZONTAL.repeat(width), Role::Faint)];
    canvas.lines(indent(area, 1), &Vec::from_iter([rule].into_iter().chain(name).chain(origin)));
}

fn header(order: Order, has_arch: bool, name_width: usize, has_places: bool) -> Spans<'static> {
    let sortable = |name: &str, column: Order, width: usize| match order == column {
        true => span(format!("{:>width$}", format!("{}{name}", glyphs::DOWN)), Role::Accent),
        false => span(format!("{name:>width$}"), Role::Faint),
    };
    let arch = if has_arch { format!("{:ARCH_WIDTH$}", "arch") } else { String::new() };
    let place = if has_places { "from" } else { "" };
    vec![
        sortable("regs", Order::Registers, 5),
        sortable("peak", Order::Peak, 6),
        sortable("spills st/ld", Order::Spills, 14),
        span(format!("{:>7}  {arch}{:name_width$}  {place}", "instrs", "kernel"), Role::Faint),
    ]
}

fn figures(catalog: &Catalog, entry: &Entry) -> Spans<'static> {
    let summary = catalog.figures_of(entry);
    let number = |value: Option<String>, width: usize, role: Role| match value {
        Some(value) => span(format!("{value:>width$}"), role),
        None => span(format!("{:>width$}", "?"), Role::Faint),
    };
    let mut spans = vec![number(registers(catalog, entry).map(|registers| registers.to_string()), 5, Role::Strong)];
    let waiting = |width: usize| span(format!("{:>width$}", glyphs::ELLIPSIS), Role::Faint);
    let spills = spills(catalog, entry).map(|spills| {
        let total = spills.map(Spills::total);
        number(Some(total.to_string()), 14, if total.unmarked().is_empty() { Role::Faint } else { Role::Spill })
    });
    match (summary, spills) {
        (Some(summary), Some(spills)) => {
            spans.extend([number(summary.peak.map(|peak| peak.to_string()), 6, Role::Plain), spills]);
        }
        (_, spills) if catalog.is_unexamined(entry) => {
            spans.extend([waiting(6), spills.unwrap_or_else(|| waiting(14))])
        }
        (_, Some(spills)) => spans.extend([span(format!("{:>6}", "?"), Role::Error), spills]),
        (_, None) => spans.push(span(format!("{:>20}", "unreadable"), Role::Error)),
    }
    let instructions = summary.map(|summary| summary.instructions).or(entry.info.instruction_count);
    spans.push(number(instructions.map(|count| count.to_string()), 7, Role::Faint));
    spans.push(Span::blank(2));
    spans
}

fn status(picker: &Picker, catalog: &Catalog, cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
    let mut left = vec![span(
        format!(" {}/{}", picker.shown.len().min(picker.scroll.selected + 1), picker.shown.len()),
        Role::Accent,
    )];
    let selected = picker.selected().map(|position| &catalog.entries()[position]);
    let mut right = footer::troubles(cx, catalog, None, keymap::Context::Dialog);
    if picker.is_matching() {
        right.insert(0, span("searching  ", Role::Faint));
    } else if picker.is_summarising() {
        right.insert(
            0,
            span(format!("analysed {} of {}  ", catalog.figures.len(), catalog.entries().len()), Role::Faint),
        );
    }
    let failure = selected.and_then(|entry| catalog.failures.get(&entry.fingerprint));
    left.extend(failure.map(|problem| span(format!("  {}. {}", problem.cause, problem.remedy), Role::Warning)));
    canvas.ends(cx.layout.status, &left, &right);
}
