//! Paints the state. Nothing here changes it, and only what is on screen is rendered.

mod builds;
mod canvas;
mod footer;
mod kernel;
mod names;
mod palette;
mod panes;
mod picker;
mod title;

use super::app::{App, Overlay};
use super::command::Command;
use super::text::{self, span};
use crate::listing::{Role, Span, bar, glyphs};
use crate::sass::shorten;
use canvas::{Canvas, indent};

pub fn draw(app: &App, frame: &mut ratatui::Frame<'_>) {
    let canvas = &mut Canvas { frame, look: app.setup.look };
    match &app.view {
        _ if app.picker.is_open => picker::draw(app, canvas),
        Some(view) if !app.is_visiting() => {
            title::draw(app, view, canvas);
            canvas.lines(indent(app.layout.banner, 1), &app.banner);
            if let Some(diff) = &app.builds.diff {
                builds::diff(app, view, diff, canvas);
            } else {
                kernel::draw(app, view, canvas);
                panes::draw(app, view, canvas);
            }
            footer::status(app, view, canvas);
        }
        _ => waiting(app, canvas),
    }
    footer::message(app, canvas);
    match (&app.overlay, &app.view) {
        (Some(Overlay::Menu(menu)), Some(view)) => {
            let popup = app.layout.menu(menu);
            canvas.popup(&popup, &menu.title, &format!("{}/{}", menu.scroll.selected + 1, menu.items.len()));
            for (row, index) in popup.inner.rows().zip(menu.scroll.visible()) {
                let spans = [vec![Span::blank(1)], menu.items[index].describe(view)].concat();
                canvas.item(row, &spans, index == menu.scroll.selected, 0);
            }
        }
        (Some(Overlay::Builds(list)), Some(view)) => builds::list(app, view, list, canvas),
        (Some(Overlay::Palette(palette)), _) => palette::draw(app, palette, canvas),
        (Some(Overlay::Page(page)), _) => {
            let popup = page.popup(&app.layout);
            let below = page.lines.len().saturating_sub(page.top + usize::from(popup.inner.height));
            canvas.popup(
                &popup,
                page.title,
                &if below > 0 { format!("{} {below} more", glyphs::DOWN) } else { String::new() },
            );
            canvas.lines(popup.inner, page.lines.iter().skip(page.top));
        }
        _ => {}
    }
}

/// There is no kernel to show: says why, and what happens next.
fn waiting(app: &App, canvas: &mut Canvas<'_, '_>) {
    let heading = [span(" sasscope  ", Role::Strong), span(&app.setup.input, Role::Faint)];
    canvas.ends(app.layout.title, &heading, &title::activity(app));
    let mut paragraphs = Vec::new();
    if let Some(opening) = &app.opening {
        paragraphs
            .push((format!("Analysing {}{}", shorten(opening.entry.demangled(), 64), glyphs::ELLIPSIS), Role::Strong));
    } else if let Some(load) = &app.load {
        paragraphs
            .push((format!("{} {}{}", load.stage, text::tail(&app.setup.input, 64), glyphs::ELLIPSIS), Role::Strong));
        if let Some(percent) = load.progress.map(percent) {
            let filled = bar(percent, 100, 30).replace(' ', glyphs::DOT);
            paragraphs.push((format!("{filled} {percent}%"), Role::Accent));
        }
    } else {
        paragraphs.push(("No kernels to show yet".to_owned(), Role::Strong));
        let problems = app.catalog.found.errors.iter().chain(app.catalog.failures.values());
        paragraphs.extend(problems.take(3).map(|problem| (problem.to_string(), Role::Plain)));
        let next = if app.setup.watch {
            "Watching for changes: build, and the kernels will appear here.".to_owned()
        } else {
            format!("Press {} to try again.", app.setup.keymap.key(Command::Reload))
        };
        paragraphs.push((next, Role::Faint));
    }
    let mut area = app.layout.body;
    if let Some(Overlay::Page(page)) = app.overlay.as_ref().filter(|_| app.load.is_none())
        && page.is_failure
    {
        area.height -= page.popup(&app.layout).frame.height;
        paragraphs.retain(|(_, role)| *role != Role::Plain);
    }
    canvas.placard(area, &paragraphs);
}

fn percent((done, total): (u64, u64)) -> u32 {
    (u128::from(done.min(total)) * 100 / u128::from(total.max(1))) as u32
}
