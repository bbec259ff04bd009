//! The first line: which kernel this is, its figures, and what the explorer is doing.

use crate::explain::bound_words;
use crate::listing::{Role, Span, glyphs};
use crate::sass::{lone_name, shorten};
use crate::tui::canvas::Canvas;
use crate::tui::component::Context;
use crate::tui::footer::badge;
use crate::tui::kernel_view::KernelView;
use crate::tui::names::place;
use crate::tui::text::{self, Spans, span};

/// The name keeps this much before any figure gives way.
const MIN_NAME: usize = 12;
const MAX_NAME: usize = 60;
/// Less than this much of a file's name says nothing.
const MIN_PLACE: usize = 16;

pub fn draw(cx: &Context<'_>, view: &KernelView, activity: Spans<'static>, canvas: &mut Canvas<'_, '_>) {
    let info = &view.analysis().kernel.info;
    let width = usize::from(cx.layout.title.width);
    let mut figures = figures(cx, view);
    let arch = span(info.arch.map(|arch| format!("  {arch}")).unwrap_or_default(), Role::Plain);
    let is_outdated = view.analysis().kernel.code.has_stale_profile;
    let state = Vec::from_iter(is_outdated.then(|| badge("stale profile", Role::Warning)).into_iter().chain(activity));
    // The state always shows. The architecture gives way to it first, and then the end of the figures.
    let spare =
        width.saturating_sub(2 + text::width(&state) + shorten(view.entry.demangled(), MIN_NAME).chars().count());
    let arch = if arch.width() + text::width(&figures) <= spare { arch } else { Span::blank(0) };
    let bound = view
        .build
        .figures(cx.setup.launch)
        .estimate
        .map(|it| span(format!("  {}", bound_words(it.bound)), Role::Plain));
    let room = spare.saturating_sub(arch.width() + text::width(&figures));
    figures.extend(bound.filter(|bound| bound.width() <= room));
    let figures = text::clipped(figures, spare);
    let fixed = 1 + arch.width() + text::width(&figures);

    let room = width.saturating_sub(fixed + text::width(&state) + 1).max(MIN_NAME);
    let name = span(lone_name(view.entry.demangled(), room.min(MAX_NAME.max(room * 2 / 3))), Role::Strong);
    let room = room.saturating_sub(name.width() + 2);
    let whole_path = view.entry.variant.is_none().then(|| view.entry.path.display().to_string());
    let place = whole_path.filter(|path| path.len() <= room).unwrap_or_else(|| place(&view.entry));
    let place = span(
        if room < place.len().min(MIN_PLACE) { String::new() } else { format!("  {}", text::tail(&place, room)) },
        Role::Faint,
    );
    let mut left = vec![Span::blank(1), name, arch, place];
    left.extend(figures);
    canvas.ends(cx.layout.title, &left, &state);
}

fn figures(cx: &Context<'_>, view: &KernelView) -> Spans<'static> {
    let figures = view.build.figures(cx.setup.launch);
    let label = |text: &str| span(text, Role::Faint);
    let mut spans = match figures.registers {
        Some(registers) => vec![span(format!("   {registers}"), Role::Strong), label(" regs")],
        None => vec![label("   regs unknown")],
    };
    let hottest = view.analysis().peaks.first().map_or(0, |peak| peak.row);
    spans.extend([
        label("  peak "),
        span(figures.peak.unwrap_or_default().to_string(), Role::Heat(view.listing.heat(hottest))),
    ]);
    if let Some(occupancy) = figures.occupancy {
        let blocks_per_sm = occupancy.unmarked().blocks_per_sm;
        let unit = if blocks_per_sm == 1 { " block/SM" } else { " blocks/SM" };
        let bound = cx.setup.look.text(if occupancy.is_exact() { "" } else { glyphs::AT_MOST });
        spans.extend([span(format!("  {bound}{blocks_per_sm}"), Role::Strong), label(unit)]);
    }
    let spills = figures.spills;
    if spills.unmarked().total().is_empty() {
        spans.push(span(if spills.is_exact() { "  no spills" } else { "  no spills seen" }, Role::Good));
        return spans;
    }
    let about = spills.certainty().mark();
    let spills = spills.unmarked();
    spans.extend([
        label("  spills "),
        span(format!("{about}{}/{} B", spills.local.store_bytes, spills.local.load_bytes), Role::Spill),
    ]);
    if !spills.shared.is_empty() {
        spans.extend([
            span(format!(" +{}/{}", spills.shared.store_bytes, spills.shared.load_bytes), Role::Spill),
            label(" shared"),
        ]);
    }
    spans
}
