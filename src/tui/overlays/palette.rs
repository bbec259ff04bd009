//! The command palette: any command, found by a few of its letters.

use crate::listing::Role;
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::layout::{Layout, Popup};
use crate::tui::outbox::{Outbox, Request};
use crate::tui::scroll::Scroll;
use crate::tui::text::span;
use crate::tui::typing;
use crossterm::event::Event;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Position, Rect};
use std::cmp::Reverse;
use tui_input::Input;

const WIDTH: usize = 80;
const SUMMARY_WIDTH: usize = 42;
const KEYS_WIDTH: usize = 14;
const ROWS: usize = 16;

pub struct Palette {
    query: Input,
    /// Best match first.
    commands: Vec<Command>,
    scroll: Scroll,
}

impl Default for Palette {
    fn default() -> Self {
        let mut palette = Self { query: Input::default(), commands: Vec::new(), scroll: Scroll::default() };
        palette.rank();
        palette
    }
}

impl Palette {
    pub fn hints() -> Vec<Hint> {
        vec![Hint::dialog(Command::Accept, "run"), Hint::dialog(Command::Cancel, "close")]
    }

    pub fn resize(&mut self, layout: &Layout) {
        self.scroll.resize(Self::areas(layout).1.height.into());
    }

    pub fn step(&mut self, lines: isize) {
        self.scroll.step(lines);
    }

    pub fn on_text(&mut self, event: &Event) {
        if typing::edit(&mut self.query, event) {
            self.rank();
        }
    }

    pub fn run(&mut self, command: Command, out: &mut Outbox) {
        if let Some(lines) = command.step(self.scroll.height()) {
            self.step(lines);
        } else if command == Command::Accept {
            if let Some(chosen) = self.selected() {
                out.request(Request::CloseOverlay);
                out.request(Request::Run(chosen));
            }
        } else if command.closes_overlay() {
            out.request(Request::CloseOverlay);
        }
    }

    pub fn click(&mut self, at: Position, layout: &Layout, out: &mut Outbox) {
        let (popup, rows) = Self::areas(layout);
        match self.scroll.under(at, rows) {
            Some(index) => {
                self.scroll.select(index);
                self.run(Command::Accept, out);
            }
            None if popup.frame.contains(at) => {}
            None => out.request(Request::CloseOverlay),
        }
    }

    pub fn draw(&self, cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
        let (popup, rows) = Self::areas(cx.layout);
        let count = self.commands.len();
        canvas.popup(&popup, "Commands", &format!("{}/{count}", count.min(self.scroll.selected + 1)));
        let invitation = if self.query.value().is_empty() { "type to find a command" } else { "" };
        canvas.field(popup.inner, "> ", &self.query, span(invitation, Role::Faint), true);
        for (row, index) in rows.rows().zip(self.scroll.visible()) {
            let command = self.commands[index];
            let spans = [
                span(format!(" {:SUMMARY_WIDTH$}", command.summary()), Role::Plain),
                span(format!("{:KEYS_WIDTH$} ", cx.setup.keymap.fitting_keys(command, KEYS_WIDTH)), Role::Accent),
                span(command.name(), Role::Faint),
            ];
            canvas.item(row, &spans, index == self.scroll.selected, 0);
        }
        if count == 0 {
            canvas.placard(rows, &[("No command matches. Try fewer letters.".to_owned(), Role::Plain)]);
        }
    }

    /// A command's whole name comes first. Equal matches stay in the order of the table.
    fn rank(&mut self) {
        let query = self.query.value().trim();
        let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::new(Config::DEFAULT);
        let mut letters = Vec::new();
        // These mean something only inside another dialog.
        let offered =
            Command::all().filter(|command| !matches!(command, Command::Palette | Command::Accept | Command::Sort));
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

    fn selected(&self) -> Option<Command> {
        self.commands.get(self.scroll.selected).copied()
    }

    /// The box, and within it the rows of commands, under the query. It keeps its size as the matches change.
    fn areas(layout: &Layout) -> (Popup, Rect) {
        let popup = layout.popup(WIDTH, 1 + ROWS);
        let query = popup.inner.height.min(1);
        let rows = Rect { y: popup.inner.y + query, height: popup.inner.height - query, ..popup.inner };
        (popup, rows)
    }
}
