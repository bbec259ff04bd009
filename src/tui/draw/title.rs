//! The first line: which kernel this is, its figures, and what the explorer is doing.

use super::canvas::Canvas;
use crate::analysis::Occupancy;
use crate::listing::{Role, Span, glyphs};
use crate::load::Entry;
use crate::sass::shorten;
use crate::tui::app::App;
use crate::tui::catalog::Summary;
use crate::tui::kernel_view::KernelView;
use crate::tui::text::{self, Spans, span};

/// The name keeps this much before any figure gives way.
const MIN_NAME: usize = 12;
const MAX_NAME: usize = 60;
/// Less than this much of a file's name says nothing.
const MIN_PLACE: usize = 16;

pub fn draw(app: &App, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let (info, width) = (&view.analysis().kernel.info, usize::from(app.layout.title.width));
    let figures = figures(app, view);
    let arch = span(info.arch.map(|arch| format!("  {arch}")).unwrap_or_default(), Role::Plain);
    let is_outdated = view.analysis().kernel.code.has_stale_profile;
    let state =
        Vec::from_iter(is_outdated.then(|| badge("stale profile", Role::Warning)).into_iter().chain(activity(app)));
    // The state always shows. The architecture gives way to it first, and then the end of the figures.
    let spare =
        width.saturating_sub(2 + text::width(&state) + shorten(view.entry.demangled(), MIN_NAME).chars().count());
    let arch = if arch.width() + text::width(&figures) <= spare { arch } else { Span::blank(0) };
    let figures = text::clipped(figures, spare);
    let fixed = 1 + arch.width() + text::width(&figures);

    let room = width.saturating_sub(fixed + text::width(&state) + 1).max(MIN_NAME);
    let name = span(shorten(view.entry.demangled(), room.min(MAX_NAME.max(room * 2 / 3))), Role::Strong);
    let room = room.saturating_sub(name.width() + 2);
    let whole_path = view.entry.variant.is_none().then(|| view.entry.path.display().to_string());
    let place = whole_path.filter(|path| path.len() <= room).unwrap_or_else(|| place(&view.entry));
    let place = span(
        if room < place.len().min(MIN_PLACE) { String::new() } else { format!("  {}", text::tail(&place, room)) },
        Role::Faint,
    );
    let mut left = vec![Span::blank(1), name, arch, place];
    left.extend(figures);
    canvas.ends(app.layout.title, &left, &state);
}

/// The file's name, and what tells this kernel from its namesakes.
pub fn place(entry: &Entry) -> String {
    let [file, stem] =
        [entry.path.file_name(), entry.path.file_stem()].map(|name| name.unwrap_or_default().to_string_lossy());
    match &entry.variant_label() {
        Some(variant) if variant.contains(&*stem) => variant.clone(),
        Some(variant) => format!("{file} {variant}"),
        None => file.into_owned(),
    }
}

fn figures(app: &App, view: &KernelView) -> Spans<'static> {
    let (info, summary) = (&view.analysis().kernel.info, Summary::of(view.analysis()));
    let label = |text: &str| span(text, Role::Faint);
    let mut spans = match info.registers {
        Some(registers) => vec![span(format!("   {registers}"), Role::Strong), label(" regs")],
        None => vec![label("   regs unknown")],
    };
    let hottest = view.analysis().peaks.first().map_or(0, |peak| peak.row);
    spans.extend([label("  peak "), span(summary.peak_text(), Role::Heat(view.listing.heat(hottest)))]);
    if let Some(Occupancy { blocks_per_sm, is_upper_bound, .. }) = Occupancy::of(info, app.setup.launch) {
        let unit = if blocks_per_sm == 1 { " block/SM" } else { " blocks/SM" };
        let bound = app.setup.look.text(if is_upper_bound { glyphs::AT_MOST } else { "" });
        spans.extend([span(format!("  {bound}{blocks_per_sm}"), Role::Strong), label(unit)]);
    }
    let spills = summary.spills;
    if summary.spill_bytes() == 0 {
        spans.push(span(if spills.is_exact() { "  no spills" } else { "  no spills seen" }, Role::Good));
        return spans;
    }
    let about = spills.certainty().mark();
    let spills = spills.unmarked();
    spans.extend([
        label("  spills "),
        span(format!("{about}{}/{} B", spills.local.store_bytes, spills.local.load_bytes), Role::Spill),
    ]);
    if spills.shared.store_bytes > 0 || spills.shared.load_bytes > 0 {
        spans.extend([
            span(format!(" +{}/{}", spills.shared.store_bytes, spills.shared.load_bytes), Role::Spill),
            label(" shared"),
        ]);
    }
    spans
}

/// What is going on in the background, in a word or two.
pub fn activity(app: &App) -> Spans<'static> {
    let (text, role) = match &app.load {
        Some(load) => {
            let progress = load.progress.map(|progress| format!(" {}%", super::percent(progress)));
            (format!("{}{}", load.stage.to_string().to_lowercase(), progress.unwrap_or_default()), Role::Accent)
        }
        None if app.opening.is_some() || app.builds.rival.is_some() => ("analysing".to_owned(), Role::Accent),
        None if let Some((_, progress)) = app.builds.sweeping => {
            (format!("sweeping {}%", super::percent(progress)), Role::Accent)
        }
        None if app.view.as_ref().is_some_and(|view| !view.is_latest()) => ("not latest".to_owned(), Role::Warning),
        None if app.stale.is_some() => ("stale".to_owned(), Role::Warning),
        None if app.watch_failure.is_some() => ("polling".to_owned(), Role::Good),
        None if app.setup.watch => ("watching".to_owned(), Role::Good),
        None => return Vec::new(),
    };
    vec![badge(&text, role)]
}

fn badge(text: &str, role: Role) -> Span<'static> {
    span(format!("{} {text} ", glyphs::BULLET), role)
}
