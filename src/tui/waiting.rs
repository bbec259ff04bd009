//! The screen while there is no kernel to show.

use crate::listing::{Role, Span, bar, glyphs};
use crate::sass::shorten;
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::footer::percent;
use crate::tui::loading::Loading;
use crate::tui::text::{self, span};

pub fn hints() -> Vec<Hint> {
    vec![Hint::listing(Command::Help, "help"), Hint::listing(Command::Quit, "quit")]
}

/// Says why, and what happens next. A compiler's errors may take `failure_height` lines at the bottom.
pub fn draw(
    loading: &Loading,
    activity: &[Span<'_>],
    failure_height: Option<u16>,
    cx: &Context<'_>,
    canvas: &mut Canvas<'_, '_>,
) {
    let heading = [span(" sasscope  ", Role::Strong), span(&cx.setup.input, Role::Faint)];
    canvas.ends(cx.layout.title, &heading, activity);
    let mut paragraphs = Vec::new();
    if let Some(opening) = &loading.opening {
        paragraphs
            .push((format!("Analysing {}{}", shorten(opening.entry.demangled(), 64), glyphs::ELLIPSIS), Role::Strong));
    } else if let Some(load) = &loading.load {
        paragraphs
            .push((format!("{} {}{}", load.stage, text::tail(&cx.setup.input, 64), glyphs::ELLIPSIS), Role::Strong));
        if let Some(percent) = load.progress.map(percent) {
            let filled = bar(percent, 100, 30).replace(' ', glyphs::DOT);
            paragraphs.push((format!("{filled} {percent}%"), Role::Accent));
        }
    } else {
        paragraphs.push(("No kernels to show yet".to_owned(), Role::Strong));
        let problems = loading.catalog.found.errors.iter().chain(loading.catalog.failures.values());
        paragraphs.extend(problems.take(3).map(|problem| (problem.to_string(), Role::Plain)));
        let next = if cx.setup.watch {
            "Watching for changes: build, and the kernels will appear here.".to_owned()
        } else {
            format!("Press {} to try again.", cx.key(Command::Reload))
        };
        paragraphs.push((next, Role::Faint));
    }
    let mut area = cx.layout.body;
    if let Some(height) = failure_height.filter(|_| loading.load.is_none()) {
        area.height -= height;
        paragraphs.retain(|(_, role)| *role != Role::Plain);
    }
    canvas.placard(area, &paragraphs);
}
