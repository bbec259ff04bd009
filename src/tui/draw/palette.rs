//! The command palette.

use super::canvas::Canvas;
use crate::listing::Role;
use crate::tui::app::App;
use crate::tui::palette::Palette;
use crate::tui::text::span;

const SUMMARY_WIDTH: usize = 42;
const KEYS_WIDTH: usize = 14;

pub fn draw(app: &App, palette: &Palette, canvas: &mut Canvas<'_, '_>) {
    let (popup, rows) = Palette::areas(&app.layout);
    let count = palette.commands.len();
    canvas.popup(&popup, "Commands", &format!("{}/{count}", count.min(palette.scroll.selected + 1)));
    let invitation = if palette.query.value().is_empty() { "type to find a command" } else { "" };
    canvas.field(popup.inner, "> ", &palette.query, span(invitation, Role::Faint), true);
    for (row, index) in rows.rows().zip(palette.scroll.visible()) {
        let command = palette.commands[index];
        let spans = [
            span(format!(" {:SUMMARY_WIDTH$}", command.summary()), Role::Plain),
            span(format!("{:KEYS_WIDTH$} ", app.setup.keymap.fitting_keys(command, KEYS_WIDTH)), Role::Accent),
            span(command.name(), Role::Faint),
        ];
        canvas.item(row, &spans, index == palette.scroll.selected, 0);
    }
    if count == 0 {
        canvas.placard(rows, &[("No command matches. Try fewer letters.".to_owned(), Role::Plain)]);
    }
}
