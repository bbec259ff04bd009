//! What opens over the screen, and takes the keys until it is closed.

mod builds;
mod menu;
mod page;
mod palette;
mod prompt;
mod trials;

pub use builds::BuildTable;
pub use menu::Menu;
pub use page::Page;
pub use palette::Palette;
pub use prompt::Prompt;
pub use trials::TrialList;

use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::kernel_screen::KernelScreen;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::Layout;
use crate::tui::outbox::Outbox;
use crossterm::event::Event;
use ratatui::layout::Position;

pub enum Overlay {
    Prompt(Prompt),
    Menu(Menu),
    Page(Page),
    Builds(BuildTable),
    Trials(TrialList),
    Palette(Palette),
}

impl Overlay {
    pub const fn takes_text(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Palette(_))
    }

    /// The page of a compiler's errors, if this is it.
    pub const fn failure(&self) -> Option<&Page> {
        match self {
            Self::Page(page) if page.is_failure => Some(page),
            _ => None,
        }
    }

    pub fn hints(&self) -> Vec<Hint> {
        match self {
            Self::Prompt(_) => Vec::new(),
            Self::Menu(_) => Menu::hints(),
            Self::Page(_) => Page::hints(),
            Self::Builds(_) => BuildTable::hints(),
            Self::Trials(list) => list.hints(),
            Self::Palette(_) => Palette::hints(),
        }
    }

    pub fn resize(&mut self, layout: &Layout) {
        match self {
            Self::Prompt(_) => {}
            Self::Menu(menu) => menu.resize(layout),
            Self::Page(page) => page.resize(layout),
            Self::Builds(table) => table.resize(layout),
            Self::Trials(list) => list.resize(layout),
            Self::Palette(palette) => palette.resize(layout),
        }
    }

    pub fn step(&mut self, lines: isize) {
        match self {
            Self::Prompt(_) => {}
            Self::Menu(menu) => menu.step(lines),
            Self::Page(page) => page.step(lines),
            Self::Builds(table) => table.step(lines),
            Self::Trials(list) => list.step(lines),
            Self::Palette(palette) => palette.step(lines),
        }
    }

    pub fn click(&mut self, at: Position, layout: &Layout, out: &mut Outbox) {
        match self {
            Self::Prompt(_) => {}
            Self::Menu(menu) => menu.click(at, layout, out),
            Self::Page(page) => page.click(at, layout, out),
            Self::Builds(table) => table.click(at, layout, out),
            Self::Trials(list) => list.click(at, out),
            Self::Palette(palette) => palette.click(at, layout, out),
        }
    }

    pub fn on_text(&mut self, event: &Event, view: Option<&mut KernelView>) {
        match (self, view) {
            (Self::Prompt(prompt), Some(view)) => prompt.on_text(event, view),
            (Self::Palette(palette), _) => palette.on_text(event),
            (Self::Prompt(_), None) | (Self::Menu(_) | Self::Page(_) | Self::Builds(_) | Self::Trials(_), _) => {}
        }
    }

    /// False if the command is for what lies beneath.
    pub fn run(&mut self, command: Command, view: Option<&mut KernelView>, cx: &Context<'_>, out: &mut Outbox) -> bool {
        match (self, view) {
            (Self::Page(page), _) => return page.run(command, cx, out),
            (Self::Palette(palette), _) => palette.run(command, out),
            (Self::Trials(list), _) => list.run(command, out),
            (Self::Prompt(prompt), Some(view)) => prompt.run(command, view, out),
            (Self::Menu(menu), Some(view)) => menu.run(command, view, out),
            (Self::Builds(table), Some(view)) => table.run(command, &view.build, out),
            (Self::Prompt(_) | Self::Menu(_) | Self::Builds(_), None) => return false,
        }
        true
    }

    pub fn draw(&self, kernel: Option<&KernelScreen>, cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
        match (self, kernel) {
            (Self::Page(page), _) => page.draw(cx.layout, canvas),
            (Self::Palette(palette), _) => palette.draw(cx, canvas),
            (Self::Trials(list), _) => list.draw(canvas),
            (Self::Prompt(prompt), _) => prompt.draw(cx.layout, canvas),
            (Self::Menu(menu), Some(kernel)) => menu.draw(&kernel.view, cx.layout, canvas),
            (Self::Builds(table), Some(kernel)) => {
                table.draw(&kernel.comparing.history, &kernel.view.build, cx, canvas)
            }
            (Self::Menu(_) | Self::Builds(_), None) => {}
        }
    }
}
