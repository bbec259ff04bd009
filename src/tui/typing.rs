//! Puts keys and pasted text into a field of one line.

use crossterm::event::Event;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

/// Longer than any query. A whole file that is pasted by mistake must not hold up the keys.
const MAX_PASTED_CHARS: usize = 2000;

/// Says whether the text changed.
pub fn edit(field: &mut Input, event: &Event) -> bool {
    let Event::Paste(text) = event else {
        return field.handle_event(event).is_some_and(|change| change.value);
    };
    // A copied line often comes with its line break, which must not become part of a query.
    let pieces = Vec::from_iter(text.split(char::is_control).filter(|piece| !piece.is_empty()));
    for letter in pieces.join(" ").chars().take(MAX_PASTED_CHARS) {
        field.handle(InputRequest::InsertChar(letter));
    }
    !pieces.is_empty()
}
