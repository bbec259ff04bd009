//! The notes and the source, beside or under the listing.

use super::source::SourcePane;
use super::state::Panes;
use crate::insight::{LinePressure, SourceLine};
use crate::listing::{Heat, Role, Span, bar, glyphs, measured};
use crate::tui::canvas::{Canvas, indent};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::focus::Pane;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::PaneArea;
use crate::tui::text::{self, Spans, span};
use ratatui::layout::Rect;

/// A pane narrower than this has no room for a bar beside each line.
const WIDE: u16 = 70;

pub fn draw(panes: &Panes, cx: &Context<'_>, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    if let Some(area) = cx.layout.notes {
        notes(panes, cx, view, area, canvas);
    }
    if let Some(area) = cx.layout.source {
        source(panes, cx, view, area, canvas);
    }
}

/// A rule with the title in it, and a left edge where the listing is beside it. The focus makes them heavy.
fn frame(panes: &Panes, cx: &Context<'_>, pane: Pane, area: PaneArea, title: &[Span<'_>], canvas: &mut Canvas<'_, '_>) {
    let (across, down, role) = match panes.focus == Some(pane) {
        true => (glyphs::HEAVY_HORIZONTAL, glyphs::HEAVY_VERTICAL, Role::Accent),
        false => (glyphs::HORIZONTAL, glyphs::VERTICAL, Role::Faint),
    };
    canvas.line(area.frame, &[span(across.repeat(area.frame.width.into()), role)]);
    for row in area.frame.rows().filter(|_| area.frame.x > 0) {
        let edge = match row.y {
            y if y > area.frame.y => down,
            _ if role == Role::Accent => glyphs::HEAVY_TOP_LEFT,
            y if y == cx.layout.banner.bottom() => glyphs::TOP_LEFT,
            _ => glyphs::TEE_RIGHT,
        };
        canvas.line(row, &[span(edge, role)]);
    }
    canvas.line(area.title, title);
}

fn notes(panes: &Panes, cx: &Context<'_>, view: &KernelView, area: PaneArea, canvas: &mut Canvas<'_, '_>) {
    let pane = &panes.notes;
    let has_focus = panes.focus == Some(Pane::Notes);
    let tabs: Spans<'_> = pane.tab.bar(area.title.width.into()).into_iter().map(|(title, _)| title).collect();
    frame(panes, cx, Pane::Notes, area, &tabs, canvas);
    let sheet = pane.sheet();
    if sheet.notes.is_empty() {
        canvas.line(indent(area.inner, 1), &[span(format!("Analysing{}", glyphs::ELLIPSIS), Role::Faint)]);
    }
    for (row, index) in area.inner.rows().zip(sheet.scroll.visible()) {
        canvas.markable(row, &sheet.notes[index].spans, has_focus.then_some(&sheet.scroll), index, 0);
    }
    // Where the findings leave no room, the last line of the screen has the key.
    if let Some(row) = area.inner.rows().nth(sheet.notes.len() + 1).filter(|_| panes.offers_trials(view)) {
        let words = span(" compiles likely fixes, and lists those that help", Role::Faint);
        canvas.line(indent(row, 1), &[span(cx.key(Command::Try), Role::Accent), words]);
    }
    let below = sheet.notes.len() - sheet.scroll.visible().end;
    if below > 0 {
        let more = [span(format!(" {} {below} ", glyphs::DOWN), Role::Faint)];
        let fits_in_title = text::width(&tabs) + text::width(&more) < usize::from(area.title.width);
        canvas.ends(area.inner.rows().next_back().filter(|_| !fits_in_title).unwrap_or(area.title), &[], &more);
    }
}

fn source(panes: &Panes, cx: &Context<'_>, view: &KernelView, area: PaneArea, canvas: &mut Canvas<'_, '_>) {
    let pane = &panes.source;
    let has_focus = panes.focus == Some(Pane::Source);
    frame(panes, cx, Pane::Source, area, &source_title(pane, view, area.title.width.into()), canvas);
    canvas.line(indent(area.subtitle, 1), &chain(panes, cx, area.subtitle.width.saturating_sub(1).into()));
    let Some(text) = pane.text(view) else {
        return canvas.placard(area.inner, &absence(panes, cx, view));
    };
    let digits = text.line_count().max(1).ilog10() as usize + 1;
    for (row, index) in area.inner.rows().zip(pane.scroll.visible()) {
        let number = index as u32 + 1;
        let is_here = pane.line == Some(number);
        let line = pane.pressure(view, number);
        let mut spans = pressure(view, line, area.inner);
        spans.extend(samples(view, line));
        let gutter = text::width(&spans);
        spans.push(span(format!("{number:digits$}"), if is_here { Role::Accent } else { Role::Faint }));
        spans.push(span(if is_here { glyphs::ARROW_HEAD } else { " " }, Role::Accent));
        spans.push(Span::blank(1));
        spans.extend(text.spans(index, pane.skip));
        canvas.markable(row, &spans, has_focus.then_some(&pane.scroll), index, gutter);
        if is_here && !has_focus {
            canvas.embolden(indent(row, gutter + 1));
        }
    }
}

/// The most registers on a line's instructions, and the bytes that they spill and refill.
fn pressure(view: &KernelView, line: Option<&LinePressure>, area: Rect) -> Spans<'static> {
    let bar_width = if area.width >= WIDE { 4 } else { 0 };
    let spills = view.listing.most_spill_slots() > 0;
    let width = 4 + bar_width + usize::from(bar_width > 0) + 6 * usize::from(spills);
    let Some(line) = line else { return vec![Span::blank(width)] };
    // A line's rows nearly always share one budget.
    let budget = line.rows.first().map_or(view.listing.budget, |&row| view.listing.budget_at(row));
    let heat = Role::Heat(Heat::of(line.peak.into(), budget));
    let mut spans = vec![span(format!("{:3} {}", line.peak, bar(line.peak.into(), budget, bar_width)), heat)];
    let bytes = match line.spill_bytes {
        0 => None,
        bytes @ ..10_000 => Some(format!("{bytes}B")),
        bytes => Some(format!("{}K", bytes / 1024)),
    };
    let room = width.saturating_sub(text::width(&spans) + 1);
    spans.extend(bytes.filter(|_| spills).map(|bytes| span(format!("{bytes:>room$}"), Role::Spill)));
    text::padded(spans, width)
}

/// The share of a profile's samples that fell on a line's instructions.
fn samples(view: &KernelView, line: Option<&LinePressure>) -> Option<Span<'static>> {
    let profile = view.analysis().kernel.code.profile.as_ref()?;
    let total = profile.total.samples.filter(|&total| total > 0)?;
    let rows = line.iter().flat_map(|line| &line.rows);
    let on_line = rows.filter_map(|&row| profile.at(row)?.samples).fold(0, u64::saturating_add);
    let share = 100.0 * on_line as f64 / total as f64;
    let text = if on_line > 0 { measured::percent(share) } else { String::new() };
    Some(span(format!("{text:>5} "), measured::heat(share)))
}

fn source_title(pane: &SourcePane, view: &KernelView, width: usize) -> Spans<'static> {
    let name = match pane.place() {
        _ if pane.shows_ptx => pane.line.map_or("PTX".to_owned(), |line| format!("PTX line {line}")),
        Some(place) => place.to_string(),
        None => "Source".to_owned(),
    };
    let mut title = vec![span(format!(" {name} "), Role::Strong)];
    let file = pane.file().filter(|_| !pane.shows_ptx);
    if file.is_some_and(|file| file.is_newer) {
        title.push(span(" edited since the build: lines may be off ", Role::Warning));
    } else if file.zip(pane.line).is_some_and(|(file, line)| line > 0 && file.line(line).is_none()) {
        title.push(span(" the file is too short: is it the right one? ", Role::Warning));
    } else if pane.line.is_none() && pane.text(view).is_some() {
        title.push(span(" this row has no line of its own ", Role::Faint));
    } else if let Some(folder) = file.and_then(|file| file.path.parent()?.to_str()).filter(|folder| !folder.is_empty())
    {
        let room = width.saturating_sub(text::width(&title) + 6);
        title.extend((room >= 12).then(|| span(format!("in {} ", text::tail(folder, room)), Role::Faint)));
    }
    title
}

/// `a.cuh:3 ← [k.cu:12] ← k.cu:40`, from as far in as leaves room for the frame shown.
fn chain(panes: &Panes, cx: &Context<'_>, width: usize) -> Spans<'static> {
    let pane = &panes.source;
    if pane.chain.len() < 2 {
        return Vec::from_iter(pane.place().map(|place| span(place.to_string(), Role::Faint)));
    }
    let link = |(frame, line): (usize, &SourceLine)| {
        let arrow = span(if frame == 0 { String::new() } else { format!(" {} ", glyphs::FROM) }, Role::Faint);
        let is_shown = frame == pane.frame;
        [arrow, if is_shown { span(format!("[{line}]"), Role::Accent) } else { span(line.to_string(), Role::Source) }]
    };
    let links: Vec<_> = pane.chain.iter().enumerate().map(link).collect();
    let fits = |&first: &usize| text::width(links[first..=pane.frame].as_flattened()) + 4 <= width;
    let first = (0..pane.frame).rev().take_while(fits).last().unwrap_or(pane.frame);
    let mut spans = Vec::from_iter((first > 0).then(|| span(glyphs::ELLIPSIS, Role::Faint)));
    spans.extend_from_slice(links[first..].as_flattened());
    let hint = [span(format!("  {}", cx.key(Command::NextFrame)), Role::Accent), span(" caller", Role::Faint)];
    if text::width(&spans) + text::width(&hint) <= width {
        spans.extend(hint);
    }
    spans
}

/// Why there is no text to show, and what to do about it.
fn absence(panes: &Panes, cx: &Context<'_>, view: &KernelView) -> Vec<(String, Role)> {
    let pane = &panes.source;
    let toggle = cx.key(Command::TogglePtx);
    let rebuild = "Compile with -lineinfo, which leaves the code as it is, and open the cubin or the binary.";
    let (what, remedy) = match pane.place().map(|place| (place, pane.files.get(&place.file))) {
        _ if pane.shows_ptx => {
            ("This input has no embedded PTX.".to_owned(), format!("{rebuild} {toggle} goes back to the source."))
        }
        _ if view.study.lines.is_empty() => ("This input has no source lines.".to_owned(), rebuild.to_owned()),
        Some((place, Some(Err(problem)))) => {
            let ptx = view.study.ptx.as_ref().map(|_| format!(" {toggle} shows the PTX."));
            (format!("{}: {}.", place.file, problem.cause), problem.remedy.clone() + &ptx.unwrap_or_default())
        }
        Some((place, None)) if panes.reading_sources.is_some() => {
            (format!("Reading {place}{}", glyphs::ELLIPSIS), String::new())
        }
        _ => ("The compiler gave this row no line.".to_owned(), String::new()),
    };
    vec![(what, Role::Plain), (remedy, Role::Faint)]
}
