//! Sends each key and click to the part of the screen that has the focus.

use super::app::{App, Effect, Overlay};
use super::command::Command;
use super::keymap::{Context, Key, Lookup, spell};
use super::menu::Choice;
use super::palette::Palette;
use super::prompt::Question;
use crate::listing::Filter;
use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};
use tui_input::backend::crossterm::EventHandler;

const WHEEL_LINES: isize = 3;

impl App {
    pub fn on_input(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(Key::from(*key), event),
            Event::Mouse(mouse) => self.on_mouse(*mouse),
            _ => {}
        }
    }

    fn on_key(&mut self, key: Key, event: &Event) {
        self.notice = None;
        let mut pressed = std::mem::take(&mut self.pressed);
        pressed.push(key);
        match self.lookup(&pressed) {
            Lookup::Bound(command) => self.dispatch(command),
            Lookup::Prefix => self.pressed = pressed,
            Lookup::Unbound if key == Key::INTERRUPT => self.outbox.push(Effect::Quit),
            Lookup::Unbound if key == Key::SUSPEND => self.outbox.push(Effect::Suspend),
            Lookup::Unbound => match (&mut self.overlay, &mut self.view) {
                (Some(Overlay::Prompt(prompt)), Some(view)) => {
                    if prompt.input.handle_event(event).is_some_and(|changed| changed.value) {
                        prompt.preview(view);
                    }
                }
                (Some(Overlay::Palette(palette)), _) => {
                    if palette.query.handle_event(event).is_some_and(|changed| changed.value) {
                        palette.rank();
                    }
                }
                (Some(_), _) => {}
                (None, _) if self.picker.is_open => {
                    if self.picker.query.handle_event(event).is_some_and(|changed| changed.value) {
                        self.picker.on_query_changed();
                    }
                }
                (None, _) if self.setup.keymap.lookup(Context::Listing, &[key]) == Lookup::Bound(Command::Cancel) => {}
                (None, _) => self.say(format!(
                    "{} does nothing. {} lists the keys",
                    spell(&pressed),
                    self.setup.keymap.key(Command::Help)
                )),
            },
        }
    }

    /// A dialog's own keys come first. One that takes no text also borrows the listing's.
    fn lookup(&self, pressed: &[Key]) -> Lookup {
        let [listing, dialog] =
            [Context::Listing, Context::Dialog].map(|context| self.setup.keymap.lookup(context, pressed));
        match (&self.overlay, dialog) {
            (None, _) if !self.picker.is_open => listing,
            (Some(Overlay::Menu(_) | Overlay::Page(_) | Overlay::Builds(_)), Lookup::Unbound) => listing,
            (None, Lookup::Unbound) => {
                use Command::{Down, Help, Kernels, Quit, Search, Up};
                let is_letter = pressed[0].modifiers.is_empty();
                match listing {
                    Lookup::Bound(Down | Up | Help | Quit | Search | Kernels) if !self.picker.is_typing => listing,
                    Lookup::Bound(Quit) | Lookup::Prefix if !is_letter => listing,
                    _ => Lookup::Unbound,
                }
            }
            (_, dialog) => dialog,
        }
    }

    fn dispatch(&mut self, command: Command) {
        match (&mut self.overlay, command) {
            (None, _) if self.picker.is_open => self.run_in_picker(command),
            (None, _) => self.run(command),
            (Some(Overlay::Prompt(prompt)), _) => {
                let Some(view) = &mut self.view else { return };
                match command {
                    Command::Accept => match prompt.accept(view) {
                        Err(objection) => prompt.objection = Some(objection),
                        Ok(outcome) => {
                            if let (Question::BlockSize, Ok(size)) = (prompt.question, prompt.block_size()) {
                                self.set_block_size(size);
                            }
                            self.overlay = None;
                            outcome.into_iter().for_each(|text| self.say(text));
                        }
                    },
                    Command::Cancel => {
                        prompt.undo(view);
                        self.overlay = None;
                    }
                    _ => {}
                }
            }
            (Some(Overlay::Builds(_)), _) => self.run_in_build_list(command),
            (Some(Overlay::Palette(palette)), Command::Accept) => {
                if let Some(command) = palette.selected() {
                    self.overlay = None;
                    self.dispatch(command);
                }
            }
            (Some(Overlay::Page(page)), Command::Copy | Command::CopyAll) => {
                let lines = page.lines.clone();
                self.copy(self.clipping(lines));
            }
            // The user did not open this page, so these keep their meaning.
            (
                Some(Overlay::Page(page)),
                Command::Quit | Command::Reload | Command::Help | Command::Messages | Command::Edit,
            ) if page.is_failure => {
                self.run(command);
            }
            (Some(Overlay::Menu(menu)), Command::Accept) => {
                let choice = menu.items[menu.scroll.selected];
                self.overlay = None;
                self.choose(choice);
            }
            (
                Some(_),
                Command::Accept | Command::Cancel | Command::Quit | Command::Back | Command::Help | Command::Messages,
            ) => {
                self.overlay = None;
            }
            (Some(Overlay::Menu(menu)), _) => menu.scroll.step(command.step(menu.scroll.height()).unwrap_or(0)),
            (Some(Overlay::Palette(Palette { scroll, .. })), _) => {
                scroll.step(command.step(scroll.height()).unwrap_or(0))
            }
            (Some(Overlay::Page(page)), _) => {
                let height = page.popup(&self.layout).inner.height.into();
                page.top = page.top.saturating_add_signed(command.step(height).unwrap_or(0));
            }
        }
    }

    fn run_in_picker(&mut self, command: Command) {
        self.picker.arrange(&self.catalog);
        if let Some(lines) = command.step(self.picker.scroll.height()) {
            self.picker.scroll.step(lines);
            return self.picker.hold_selection();
        }
        match command {
            Command::Accept if self.picker.accept() => self.open_selected(),
            Command::Accept => {}
            Command::Diff => self.diff_with_selected(),
            Command::Sort => self.picker.cycle_order(),
            Command::Search | Command::Kernels => self.picker.is_typing = true,
            Command::Cancel if self.view.is_some() => self.picker.is_open = false,
            Command::Cancel => {
                self.picker.open(None);
                self.picker.is_typing = false;
            }
            _ => self.run(command),
        }
    }

    fn choose(&mut self, choice: Choice) {
        let Some(view) = &mut self.view else { return };
        let unfiltered = view.unfiltered();
        match choice {
            Choice::Row(row) => view.jump(row),
            Choice::Peak(rank) => view.jump(view.analysis().peaks[rank].row),
            Choice::Only(only, _) => view.set_filter(Filter { only: Some(only), ..unfiltered }),
            Choice::Everything => view.set_filter(unfiltered),
            Choice::Regex => self.ask(Question::Filter),
        }
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollDown => self.on_wheel(at, WHEEL_LINES),
            MouseEventKind::ScrollUp => self.on_wheel(at, -WHEEL_LINES),
            MouseEventKind::ScrollLeft => self.dispatch(Command::ScrollLeft),
            MouseEventKind::ScrollRight => self.dispatch(Command::ScrollRight),
            MouseEventKind::Down(MouseButton::Left) => self.on_click(at),
            _ => {}
        }
    }

    fn on_wheel(&mut self, at: Position, lines: isize) {
        if let Some(pane) = self.pane_at(at) {
            return self.scroll_pane(pane, lines);
        }
        match (&mut self.overlay, &mut self.view) {
            (Some(Overlay::Menu(menu)), _) => menu.scroll.step(lines),
            (Some(Overlay::Builds(list)), _) => list.scroll.step(lines),
            (Some(Overlay::Palette(palette)), _) => palette.scroll.step(lines),
            (Some(Overlay::Page(page)), _) => page.top = page.top.saturating_add_signed(lines),
            (None, _) if self.picker.is_open => {
                self.picker.scroll.step(lines);
                self.picker.hold_selection();
            }
            _ if self.builds.diff.is_some() => self.move_in_diff(|diff| diff.scroll.step(lines)),
            (_, Some(view)) => view.step(lines),
            (_, None) => {}
        }
    }

    /// A click selects, and a click on what is selected opens or follows it.
    fn on_click(&mut self, at: Position) {
        self.notice = None;
        if let Some(pane) = self.pane_at(at) {
            return self.click_pane(pane, at);
        }
        if self.overlay.is_none() {
            self.panes.focus = None;
        }
        let layout = self.layout;
        let line_in = |area: Rect| area.contains(at).then(|| at.y - area.y);
        match (&mut self.overlay, &mut self.view) {
            (Some(Overlay::Menu(menu)), _) => {
                match line_in(layout.menu(menu).inner).and_then(|line| menu.scroll.at(line)) {
                    Some(index) => {
                        menu.scroll.select(index);
                        self.dispatch(Command::Accept);
                    }
                    None => self.overlay = None,
                }
            }
            (Some(Overlay::Builds(list)), _) => {
                match line_in(list.areas(&layout).1).and_then(|line| list.scroll.at(line)) {
                    Some(index) if index == list.scroll.selected => self.dispatch(Command::Accept),
                    Some(index) => list.scroll.select_within(index, 0),
                    None => self.overlay = None,
                }
            }
            (Some(Overlay::Palette(palette)), _) => {
                let (popup, rows) = Palette::areas(&layout);
                match line_in(rows).and_then(|line| palette.scroll.at(line)) {
                    Some(index) => {
                        palette.scroll.select(index);
                        self.dispatch(Command::Accept);
                    }
                    None if popup.frame.contains(at) => {}
                    None => self.overlay = None,
                }
            }
            (Some(Overlay::Page(page)), _) if !page.popup(&layout).frame.contains(at) => self.overlay = None,
            (Some(_), _) => {}
            (None, _) if self.picker.is_open => {
                match line_in(layout.picker_rows()).and_then(|line| self.picker.scroll.at(line)) {
                    Some(index) if index == self.picker.scroll.selected => self.open_selected(),
                    Some(index) => {
                        self.picker.scroll.select_within(index, 0);
                        self.picker.hold_selection();
                    }
                    None => {}
                }
            }
            (None, _) if self.builds.diff.is_some() => {
                let summary = self.builds.comparison.as_ref().map_or(0, |own| own.summary_length());
                self.move_in_diff(|diff| {
                    if let Some(index) = line_in(layout.diff(summary).rows).and_then(|line| diff.scroll.at(line)) {
                        diff.scroll.select_within(index, 0);
                    }
                });
            }
            (None, Some(view)) if layout.strip.union(layout.marks).contains(at) => {
                if let Some(cell) = view.strip.cells.get(usize::from(at.x - layout.strip.x)) {
                    view.jump(cell.row);
                }
            }
            (None, Some(view)) => match line_in(layout.rows).and_then(|line| view.scroll.at(line)) {
                Some(line) if line != view.scroll.selected => view.point_at(view.lines[line].row()),
                Some(_) if !view.analysis().targets(view.cursor()).is_empty() => self.run(Command::Follow),
                _ => {}
            },
            (None, None) => {}
        }
    }
}
