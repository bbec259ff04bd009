//! The last two lines: where the cursor is, and a prompt, a notice or the keys to try.

use super::canvas::Canvas;
use super::kernel::describe;
use crate::listing::{Columns, Role, Span, highlight};
use crate::load::is_source;
use crate::tui::app::{App, Overlay};
use crate::tui::command::Command;
use crate::tui::kernel_view::KernelView;
use crate::tui::keymap::{Context, spell};
use crate::tui::layout::MARKER_WIDTH;
use crate::tui::panes::Pane;
use crate::tui::text::{self, Spans, span};

pub fn status(app: &App, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let (analysis, row) = (view.analysis(), view.row());
    let mut left = vec![span(format!(" {}", view.address(view.cursor())), Role::Accent)];
    let mut add = |text: String, role: Role| left.push(span(format!("  {text}"), role));
    add(format!("{}/{}", view.cursor() + 1, analysis.rows.len()), Role::Faint);
    if !row.reachable {
        add("never runs".to_owned(), Role::Faint);
    } else if row.loop_depth > 0 {
        add(format!("loop depth {}", row.loop_depth), Role::Plain);
    }
    if let Some(budget) = row.budget {
        add(format!("budget {budget}"), Role::Plain);
    }
    if view.filter().is_active() {
        let context = view.filter().context;
        let context = if context > 0 { format!(", context {context}") } else { String::new() };
        add(format!("only {}{context}", describe(view.filter())), Role::Spill);
    }
    if let Some(lines) = app.marked_lines() {
        add(format!("{} marked", text::count(lines, "line")), Role::Accent);
    }
    if let Some(search) = &view.search {
        add(format!("/{search}"), Role::Constant);
    }
    if let Some(pick) = &view.pick {
        let names = view.variables(view.cursor(), pick.reg).filter(|_| pick.covers(view.cursor()));
        add(
            format!("tracing {}{}", pick.reg, names.map(|names| format!(" ({names})")).unwrap_or_default()),
            Role::Accent,
        );
    }
    if let Some(location) = analysis.kernel.code.location(view.cursor()) {
        add(location.to_string(), Role::Source);
    }
    let caveat = match () {
        () if !analysis.approximate.is_empty() => Some("approximate"),
        () if !analysis.spills.is_exact() => Some("spills inferred"),
        () => None,
    };
    canvas.ends(app.layout.status, &left, &troubles(app, caveat, Context::Listing));
}

/// What the messages page holds, and its key.
pub fn troubles(app: &App, caveat: Option<&str>, context: Context) -> Spans<'static> {
    let found = &app.catalog.found;
    let counts = [(found.errors.len() + app.catalog.failures.len(), "error"), (found.warnings.len(), "warning")];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(count, noun));
    let all: Vec<String> = caveat.map(str::to_owned).into_iter().chain(counts).collect();
    if all.is_empty() {
        return Vec::new();
    }
    let key = app.setup.keymap.keys(context, Command::Messages).next().map(|key| format!(" ({key})"));
    vec![span(all.join(", "), Role::Local), span(key.unwrap_or_default() + " ", Role::Faint)]
}

pub fn message(app: &App, canvas: &mut Canvas<'_, '_>) {
    let area = app.layout.message;
    if let Some(Overlay::Prompt(prompt)) = &app.overlay {
        let objection = span(prompt.objection.as_deref().unwrap_or_default(), Role::Warning);
        return canvas.field(area, &format!(" {}", prompt.label()), &prompt.input, objection, true);
    }
    let spans = if !app.pressed.is_empty() {
        let mut spans = vec![span(format!(" {} then", spell(&app.pressed)), Role::Plain)];
        let next = app.setup.keymap.continuations(Context::Listing, &app.pressed);
        spans.extend(next.flat_map(|(keys, command)| hint(format!(" {}", spell(keys)), command.name())));
        spans
    } else if let Some(notice) = &app.notice {
        vec![span(format!(" {}", notice.text), notice.role)]
    } else {
        cut_instruction(app).unwrap_or_else(|| hints(app))
    };
    canvas.line(area, &spans);
}

/// The cursor's instruction, if its row is too narrow for it.
fn cut_instruction(app: &App) -> Option<Spans<'_>> {
    let is_browsing = app.overlay.is_none() && !app.picker.is_open && !app.is_visiting() && app.builds.diff.is_none();
    let view = app.view.as_ref().filter(|_| is_browsing && app.panes.focus.is_none())?;
    let columns = Columns { source: 0, ..app.layout.columns? };
    let row = view.listing.render(*view.lines.get(view.scroll.selected)?, &columns, &view.emphasis());
    let is_cut = text::width(&row) + usize::from(MARKER_WIDTH) > usize::from(app.layout.rows.width);
    is_cut.then(|| [vec![Span::blank(1)], highlight(&view.analysis().instruction(view.cursor()).text)].concat())
}

fn hint(key: String, meaning: &str) -> [Span<'static>; 2] {
    [span(format!(" {key}"), Role::Accent), span(format!(" {meaning} "), Role::Faint)]
}

/// The keys most worth knowing here. When space is short the last two stay, and the others go from the end.
fn hints(app: &App) -> Spans<'static> {
    use Command::*;
    use Context::{Dialog, Listing};
    let wanted: &[(Context, Command, &str)] = match (&app.overlay, &app.view) {
        (Some(Overlay::Menu(_)), _) => &[(Dialog, Accept, "choose"), (Dialog, Cancel, "close")],
        (Some(Overlay::Palette(_)), _) => &[(Dialog, Accept, "run"), (Dialog, Cancel, "close")],
        (Some(Overlay::Builds(_)), _) => &[
            (Dialog, Accept, "open"),
            (Listing, Diff, "diff with the build in view"),
            (Listing, PinBaseline, "pin as baseline"),
            (Dialog, Cancel, "close"),
        ],
        (Some(_), _) => &[(Listing, Down, "down"), (Listing, Up, "up"), (Dialog, Cancel, "close")],
        (None, view) if app.picker.is_open => match (app.picker.is_typing, view) {
            (false, _) => {
                &[(Dialog, Accept, "open"), (Dialog, Sort, "sort"), (Listing, Help, "help"), (Listing, Quit, "quit")]
            }
            (true, None) => &[(Dialog, Accept, "open"), (Dialog, Sort, "sort"), (Dialog, Cancel, "clear")],
            (true, Some(_)) => &[
                (Dialog, Accept, "open"),
                (Dialog, Diff, "diff with the kernel in view"),
                (Dialog, Sort, "sort"),
                (Dialog, Cancel, "back"),
            ],
        },
        (None, Some(_)) if app.marked_lines().is_some() && !app.is_visiting() => {
            &[(Listing, Down, "down"), (Listing, Up, "up"), (Listing, Copy, "copy"), (Listing, Cancel, "stop marking")]
        }
        (None, Some(_)) if app.builds.diff.is_some() && !app.is_visiting() => &[
            (Listing, NextChange, "next change"),
            (Listing, PreviousChange, "previous"),
            (Listing, ShowFindings, "summary"),
            (Listing, Builds, "builds"),
            (Listing, Hottest, "hottest"),
            (Listing, Cancel, "listing"),
            (Listing, Help, "help"),
        ],
        (None, Some(_)) if app.panes.focus == Some(Pane::Notes) && !app.is_visiting() => &[
            (Listing, Follow, "go there"),
            (Listing, NextRelated, "next use"),
            (Listing, Back, "back"),
            (Listing, NextTab, "next tab"),
            (Listing, NextPane, "source"),
            (Listing, SetBlockSize, "block size"),
            (Listing, Cancel, "listing"),
            (Listing, Help, "help"),
        ],
        (None, Some(_)) if app.panes.focus == Some(Pane::Source) && !app.is_visiting() => &[
            (Listing, Follow, "its instructions"),
            (Listing, NextFrame, "caller"),
            (Listing, TogglePtx, "PTX"),
            (Listing, Edit, "edit"),
            (Listing, Back, "back"),
            (Listing, Cancel, "listing"),
            (Listing, Help, "help"),
        ],
        (None, Some(view)) if view.filter().is_active() && !app.is_visiting() => &[
            (Listing, FilterSpills, "show all"),
            (Listing, MoreContext, "more context"),
            (Listing, LessContext, "less"),
            (Listing, ChooseFilter, "other filters"),
            (Listing, Help, "help"),
            (Listing, Quit, "quit"),
        ],
        (None, Some(_)) if !app.is_visiting() => &[
            (Listing, Hottest, "hottest"),
            (Listing, ShowFindings, "explain"),
            (Listing, ShowSource, "source"),
            (Listing, NextSpill, "spill"),
            (Listing, FilterSpills, "filter"),
            (Listing, Kernels, "kernels"),
            (Listing, Palette, "commands"),
            (Listing, Describe, "describe"),
            (Listing, NextPane, "panes"),
            (Listing, NextTab, "next tab"),
            (Listing, NextBranch, "branch"),
            (Listing, Search, "search"),
            (Listing, NextPeak, "peak"),
            (Listing, NextCall, "call"),
            (Listing, Follow, "follow"),
            (Listing, PickRegister, "trace register"),
            (Listing, ToggleLanes, "lanes"),
            (Listing, Copy, "copy"),
            (Listing, Help, "help"),
            (Listing, Quit, "quit"),
        ],
        (None, _) => &[(Listing, Help, "help"), (Listing, Quit, "quit")],
    };
    let is_browsing = wanted.first().is_some_and(|(_, command, _)| *command == Hottest);
    let view = app.view.as_ref().filter(|_| is_browsing);
    let diff =
        view.and_then(|view| app.builds.baseline(view)).map(|_| [(Listing, Diff, "diff"), (Listing, Builds, "builds")]);
    let sweep = view.filter(|view| is_source(&view.followed.path)).map(|_| (Listing, Sweep, "sweep"));
    let bound = diff.iter().flatten().chain(&sweep).chain(wanted).filter_map(|&(context, command, meaning)| {
        Some(hint(app.setup.keymap.keys(context, command).next()?, meaning))
    });
    let mut hints: Vec<[Span<'static>; 2]> = bound.collect();
    while hints.len() > 2 && text::width(hints.as_flattened()) > usize::from(app.layout.message.width) {
        hints.remove(hints.len() - 3);
    }
    hints.into_flattened()
}
