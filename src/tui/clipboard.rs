//! Copying lines as plain text.

use crate::listing::Look;
use crate::tui::outbox::{Effect, Outbox};
use crate::tui::text::{self, Spans};

/// Terminals drop a long sequence without a word. This much passes through tmux.
const MAX_BYTES: usize = 256 << 10;

/// Plain text, with a line end after each line. `None` if there is too much.
pub fn clipping<'a>(lines: impl IntoIterator<Item = Spans<'a>>, look: Look) -> Option<String> {
    let mut text = String::new();
    for spans in lines {
        let line = String::from_iter(spans.iter().map(|span| look.text(&span.text)));
        text.push_str(line.trim_end());
        text.push('\n');
        if text.len() > MAX_BYTES {
            return None;
        }
    }
    Some(text)
}

/// Text that must arrive as it is, such as a patch. `None` if there is too much.
pub fn verbatim(text: String) -> Option<String> {
    Some(text).filter(|text| text.len() <= MAX_BYTES)
}

pub fn copy(clipping: Option<String>, out: &mut Outbox) {
    match clipping {
        None => out.warn("That is more than a terminal will copy. Mark fewer rows, or use `sasscope dump`"),
        Some(text) if text.trim().is_empty() => out.say("There is nothing here to copy"),
        Some(text) => {
            let lines = text::count(text.lines().count(), "line");
            out.say(format!("Copied {lines}, if the terminal allows OSC 52"));
            out.push(Effect::Copy(text));
        }
    }
}
