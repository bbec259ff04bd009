//! Routes keys and the mouse to the component that has the focus.

use super::{App, view_of};
use crate::tui::action::{Action, General};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::focus::Focus;
use crate::tui::keymap::{self, Key, Lookup, spell};
use crate::tui::outbox::Effect;
use crate::tui::overlays::{Overlay, Page, Palette};
use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

const WHEEL_LINES: isize = 3;

impl App {
    pub(super) fn on_input(&mut self, event: &Event) {
        // Keys can come faster than frames, and each must act on what the one before it did.
        self.lay_out();
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(Key::from(*key), event),
            Event::Mouse(mouse) => self.on_mouse(*mouse),
            Event::Paste(_) => self.on_paste(event),
            _ => {}
        }
    }

    fn on_key(&mut self, key: Key, event: &Event) {
        self.out.notice = None;
        let mut pressed = std::mem::take(&mut self.pressed);
        pressed.push(key);
        match self.lookup(&pressed) {
            Lookup::Bound(command) => self.dispatch(command),
            Lookup::Prefix => self.pressed = pressed,
            Lookup::Unbound if key == Key::INTERRUPT => self.out.push(Effect::Quit),
            Lookup::Unbound if key == Key::SUSPEND => self.out.push(Effect::Suspend),
            Lookup::Unbound => match &mut self.overlay {
                Some(overlay) => overlay.on_text(event, self.kernel.as_mut().map(|kernel| &mut kernel.view)),
                None if self.picker.is_open() => self.picker.on_text(event),
                None if self.setup.keymap.lookup(keymap::Context::Listing, &[key])
                    == Lookup::Bound(Command::Cancel) => {}
                None => {
                    let help = self.setup.keymap.key(Command::Help);
                    self.out.say(format!("{} does nothing. {help} lists the keys", spell(&pressed)));
                }
            },
        }
    }

    /// Pasted text is only ever text.
    fn on_paste(&mut self, event: &Event) {
        self.out.notice = None;
        self.pressed.clear();
        match &mut self.overlay {
            Some(overlay) if overlay.takes_text() => {
                overlay.on_text(event, self.kernel.as_mut().map(|kernel| &mut kernel.view))
            }
            None if self.picker.is_open() => self.picker.on_text(event),
            None if self.kernel.is_some() => {
                let key = self.setup.keymap.key(Command::Search);
                self.out.say(format!("Pasted text needs a prompt. To search for it, press {key} and paste again"));
            }
            _ => self.out.say("Pasted text needs a prompt"),
        }
    }

    /// A dialog's own keys come first. One that takes no text also borrows the listing's.
    fn lookup(&self, pressed: &[Key]) -> Lookup {
        let listing = self.setup.keymap.lookup(keymap::Context::Listing, pressed);
        let dialog = self.setup.keymap.lookup(keymap::Context::Dialog, pressed);
        match self.focus() {
            Focus::Waiting | Focus::Diff | Focus::Pane(_) | Focus::Listing => listing,
            Focus::Overlay | Focus::Picker if dialog != Lookup::Unbound => dialog,
            Focus::Overlay if self.overlay.as_ref().is_some_and(Overlay::takes_text) => dialog,
            Focus::Overlay => listing,
            Focus::Picker => self.picker.borrow(listing, pressed[0]),
        }
    }

    /// An overlay or the picker has the first say, and then the command goes to its owner.
    pub(super) fn dispatch(&mut self, command: Command) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let is_done = match &mut self.overlay {
            Some(overlay) => {
                overlay.run(command, self.kernel.as_mut().map(|kernel| &mut kernel.view), cx, &mut self.out)
            }
            None if cx.focus == Focus::Picker => {
                self.picker.run(command, &self.loading.catalog, self.kernel.is_some(), &mut self.out)
            }
            None => false,
        };
        if is_done {
            return;
        }
        if let Action::General(general) = command.action() {
            self.run(general);
        } else if self.loading.is_visiting() {
            if command == Command::Cancel && self.loading.catalog.entries().len() > 1 {
                self.loading.stop_opening(&mut self.out);
                self.picker.set_open(true);
            }
        } else if let Some(kernel) = &mut self.kernel {
            kernel.run(command, &self.loading.catalog, cx, &mut self.out);
        }
    }

    fn run(&mut self, command: General) {
        let view = view_of(self.kernel.as_ref());
        match command {
            General::Quit => self.out.push(Effect::Quit),
            General::Help => self.overlay = Some(Overlay::Page(Page::help(&self.setup.keymap, self.setup.look))),
            General::Palette => self.overlay = Some(Overlay::Palette(Palette::default())),
            General::Messages => {
                self.overlay = Some(Overlay::Page(Page::messages(&self.loading, &self.measuring, view)))
            }
            General::Reload => self.loading.reload(true, view, &mut self.out),
            General::Kernels if self.loading.catalog.entries().is_empty() => {
                self.out.say("There are no kernels to pick from yet")
            }
            General::Kernels => self.picker.open(self.loading.position(view)),
            General::NextKernel => self.loading.step_kernel(1, view, &mut self.out),
            General::PreviousKernel => self.loading.step_kernel(-1, view, &mut self.out),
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
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        if let Some(overlay) = self.overlay.as_mut().filter(|overlay| !matches!(overlay, Overlay::Prompt(_))) {
            overlay.step(lines);
        } else if cx.focus == Focus::Picker {
            self.picker.step(lines);
        } else if let Some(kernel) = &mut self.kernel {
            kernel.wheel(at, lines, cx);
        }
    }

    fn on_click(&mut self, at: Position) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        self.out.notice = None;
        if let Some(overlay) = &mut self.overlay {
            overlay.click(at, cx.layout, &mut self.out);
        } else if cx.focus == Focus::Picker {
            self.picker.click(at, &self.loading.catalog, cx, &mut self.out);
        } else if let Some(kernel) = &mut self.kernel {
            kernel.click(at, cx, &mut self.out);
        }
    }
}
