//! What keys and clicks do in the picker.

use super::Picker;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::jobs::Generation;
use crate::tui::keymap::{Key, Lookup};
use crate::tui::outbox::{Outbox, Request};
use crate::tui::typing;
use crate::workbench::builds::Catalog;
use crossterm::event::Event;
use ratatui::layout::Position;

impl Picker {
    /// False if the command is not the picker's. It can be closed only if there `is_kernel_behind` it.
    pub fn run(&mut self, command: Command, catalog: &Catalog, is_kernel_behind: bool, out: &mut Outbox) -> bool {
        self.arrange(catalog);
        if let Some(lines) = command.step(self.scroll.height()) {
            self.step(lines);
            return true;
        }
        match command {
            Command::Accept if self.is_matching() && self.held.is_none() => self.accept_when_matched = true,
            Command::Accept => self.open_selected(catalog, out),
            Command::Diff => {
                if let Some(entry) = self.selected_entry(catalog) {
                    out.request(Request::DiffWithKernel(entry));
                }
            }
            Command::Sort => self.cycle_order(),
            Command::Search | Command::Kernels => self.is_typing = true,
            Command::Cancel if is_kernel_behind => self.is_open = false,
            Command::Cancel => {
                self.open(None);
                self.is_typing = false;
            }
            _ => return false,
        }
        true
    }

    /// What is left of the `listing`'s meaning for keys that could be text.
    pub fn borrow(&self, listing: Lookup, first: Key) -> Lookup {
        use Command::{Down, Help, Kernels, Quit, Search, Up};
        let is_letter = first.modifiers.is_empty();
        match listing {
            Lookup::Bound(Down | Up | Help | Quit | Search | Kernels) if !self.is_typing => listing,
            Lookup::Bound(Quit) | Lookup::Prefix if !is_letter => listing,
            _ => Lookup::Unbound,
        }
    }

    pub fn on_text(&mut self, event: &Event) {
        if typing::edit(&mut self.query, event) {
            self.on_query_changed();
        }
    }

    pub fn step(&mut self, lines: isize) {
        self.scroll.step(lines);
        self.hold_selection();
    }

    pub fn click(&mut self, at: Position, catalog: &Catalog, cx: &Context<'_>, out: &mut Outbox) {
        match self.scroll.under(at, cx.layout.picker_rows()) {
            Some(index) if index == self.scroll.selected => self.open_selected(catalog, out),
            Some(index) => {
                self.scroll.select_within(index, 0);
                self.hold_selection();
            }
            None => {}
        }
    }

    pub fn on_matched(&mut self, generation: Generation, ranked: Vec<usize>, catalog: &Catalog, out: &mut Outbox) {
        if self.matching != Some(generation) {
            return;
        }
        self.matching = None;
        self.ranked = ranked;
        self.needs_arranging = true;
        if self.accept_when_matched && self.is_open {
            self.open_selected(catalog, out);
        }
        self.accept_when_matched = false;
    }

    fn open_selected(&mut self, catalog: &Catalog, out: &mut Outbox) {
        self.accept_when_matched = false;
        self.arrange(catalog);
        if let Some(entry) = self.selected_entry(catalog) {
            out.request(Request::Visit(entry));
        }
    }

    pub fn hints(&self, is_kernel_behind: bool) -> Vec<Hint> {
        match (self.is_typing, is_kernel_behind) {
            (false, _) => vec![
                Hint::dialog(Command::Accept, "open"),
                Hint::dialog(Command::Sort, "sort"),
                Hint::listing(Command::Help, "help"),
                Hint::listing(Command::Quit, "quit"),
            ],
            (true, false) => vec![
                Hint::dialog(Command::Accept, "open"),
                Hint::dialog(Command::Sort, "sort"),
                Hint::dialog(Command::Cancel, "clear"),
            ],
            (true, true) => vec![
                Hint::dialog(Command::Accept, "open"),
                Hint::dialog(Command::Diff, "diff with the kernel in view"),
                Hint::dialog(Command::Sort, "sort"),
                Hint::dialog(Command::Cancel, "back"),
            ],
        }
    }
}
