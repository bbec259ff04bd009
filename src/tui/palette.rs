//! The command palette: any command, found by a few of its letters.

use super::command::Command;
use super::layout::{Layout, Popup};
use super::scroll::Scroll;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::Rect;
use std::cmp::Reverse;
use tui_input::Input;

const WIDTH: usize = 80;
const ROWS: usize = 16;

pub struct Palette {
    pub query: Input,
    /// Best match first.
    pub commands: Vec<Command>,
    pub scroll: Scroll,
}

impl Default for Palette {
    fn default() -> Self {
        let mut palette = Self { query: Input::default(), commands: Vec::new(), scroll: Scroll::default() };
        palette.rank();
        palette
    }
}

impl Palette {
    /// A command's whole name comes first. Equal matches stay in the order of the table.
    pub fn rank(&mut self) {
        let query = self.query.value().trim();
        let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
        let (mut matcher, mut letters) = (Matcher::new(Config::DEFAULT), Vec::new());
        // These mean something only inside another dialog.
        let offered = Command::all().filter(|own| !matches!(own, Command::Palette | Command::Accept | Command::Sort));
        let mut scored = Vec::from_iter(offered.filter_map(|command| {
            let text = format!("{} {}", command.name(), command.summary());
            let score = pattern.score(Utf32Str::new(&text, &mut letters), &mut matcher)?;
            let is_in_name = pattern.score(Utf32Str::new(command.name(), &mut letters), &mut matcher) == Some(score);
            // To a hand that knows vi, `:q` is a whole name.
            let is_named = command.name() == query || (query == "q" && command == Command::Quit);
            Some(((is_named, score, is_in_name), command))
        }));
        scored.sort_by_key(|&(rank, _)| Reverse(rank));
        self.commands = scored.into_iter().map(|(_, command)| command).collect();
        self.scroll.relist(self.commands.len(), 0);
    }

    pub fn selected(&self) -> Option<Command> {
        self.commands.get(self.scroll.selected).copied()
    }

    /// The box, and within it the rows of commands, under the query. It keeps its size as the matches change.
    pub fn areas(layout: &Layout) -> (Popup, Rect) {
        let popup = layout.popup(WIDTH, 1 + ROWS);
        let query = popup.inner.height.min(1);
        let rows = Rect { y: popup.inner.y + query, height: popup.inner.height - query, ..popup.inner };
        (popup, rows)
    }
}
