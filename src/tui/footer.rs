//! The last line, and the troubles at the end of the one above it.

use crate::listing::{Role, Span, glyphs};
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::keymap::{self, Key, spell};
use crate::tui::text::{self, Spans, span};
use crate::workbench::builds::Catalog;

/// What the messages page holds, and its key.
pub fn troubles(cx: &Context<'_>, catalog: &Catalog, caveat: Option<&str>, context: keymap::Context) -> Spans<'static> {
    let found = &catalog.found;
    let counts = [(found.errors.len() + catalog.failures.len(), "error"), (found.warnings.len(), "warning")];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(count, noun));
    let all: Vec<String> = caveat.map(str::to_owned).into_iter().chain(counts).collect();
    if all.is_empty() {
        return Vec::new();
    }
    let key = cx.setup.keymap.keys(context, Command::Messages).next().map(|key| format!(" ({key})"));
    vec![span(all.join(", "), Role::Local), span(key.unwrap_or_default() + " ", Role::Faint)]
}

/// What can follow the start of a sequence of keys.
pub fn continuations(cx: &Context<'_>, pressed: &[Key]) -> Spans<'static> {
    let mut spans = vec![span(format!(" {} then", spell(pressed)), Role::Plain)];
    let next = cx.setup.keymap.continuations(keymap::Context::Listing, pressed);
    spans.extend(next.flat_map(|(keys, command)| hint(format!(" {}", spell(keys)), command.name())));
    spans
}

fn hint(key: String, meaning: &str) -> [Span<'static>; 2] {
    [span(format!(" {key}"), Role::Accent), span(format!(" {meaning} "), Role::Faint)]
}

/// When space is short the last two stay, and the others go from the end.
pub fn hints(cx: &Context<'_>, wanted: &[Hint]) -> Spans<'static> {
    let bound = wanted
        .iter()
        .filter_map(|wanted| Some(hint(cx.setup.keymap.keys(wanted.keys, wanted.command).next()?, wanted.meaning)));
    let mut hints: Vec<[Span<'static>; 2]> = bound.collect();
    while hints.len() > 2 && text::width(hints.as_flattened()) > usize::from(cx.layout.message.width) {
        hints.remove(hints.len() - 3);
    }
    hints.into_flattened()
}

/// A state, for the end of the title.
pub fn badge(text: &str, role: Role) -> Span<'static> {
    span(format!("{} {text} ", glyphs::BULLET), role)
}

pub fn percent((done, total): (u64, u64)) -> u32 {
    (u128::from(done.min(total)) * 100 / u128::from(total.max(1))) as u32
}
