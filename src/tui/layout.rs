//! Where everything goes on the screen. Drawing and the mouse both work from this.

use super::kernel_view::KernelView;
use super::menu::Menu;
use crate::listing::{Columns, Pick, Wishes};
use ratatui::layout::{Constraint, Margin, Rect, Size};

/// The cursor's marker, left of each row.
pub const MARKER_WIDTH: u16 = 1;
const MIN_PANE: u16 = 44;
const MAX_PANE: u16 = 76;

/// What the user has turned on or off. It outlasts the kernel in view.
#[derive(Clone, Copy, Default)]
pub struct Preferences {
    pub columns: Wishes,
    /// `None` shows it if there is room.
    pub side_pane: Option<bool>,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub title: Rect,
    /// Everything between the title and the last two lines.
    pub body: Rect,
    pub strip: Rect,
    /// Under the strip: spills and the cursor.
    pub marks: Rect,
    pub header: Rect,
    pub rows: Rect,
    pub side_pane: Option<Rect>,
    pub status: Rect,
    /// A prompt, a notice or hints.
    pub message: Rect,
    pub columns: Option<Columns>,
}

/// A framed box over the body.
pub struct Popup {
    pub frame: Rect,
    pub inner: Rect,
}

impl Layout {
    pub fn of(size: Size, preferences: Preferences, view: Option<&KernelView>) -> Self {
        let mut rest = Rect::new(0, 0, size.width, size.height);
        let message = take_bottom(&mut rest, u16::from(size.height >= 4));
        let status = take_bottom(&mut rest, 1);
        let title = take_top(&mut rest, u16::from(size.height >= 3));
        let body = rest;

        let pick = view.and_then(|view| view.pick.as_ref()).map_or(0, |_| Pick::WIDTH);
        let side_pane = view.and_then(|view| {
            // Lanes would take any width, so the pane is sized as if the heat bar were there.
            let columns = view.listing.columns(Wishes { lanes_from: None, ..preferences.columns });
            let needed = view.listing.width(&columns) + usize::from(MARKER_WIDTH) + Pick::WIDTH + 1;
            let spare = usize::from(size.width).saturating_sub(needed) as u16;
            let has_room = spare >= MIN_PANE && preferences.columns.lanes_from.is_none();
            let widest = if preferences.columns.lanes_from.is_some() { MIN_PANE } else { MAX_PANE };
            let width = spare.clamp(MIN_PANE, widest).min(size.width / 2);
            preferences.side_pane.unwrap_or(has_room).then(|| {
                rest.width -= width;
                Rect { x: rest.right(), width, ..rest }
            })
        });
        let strip_height = match size.height {
            ..12 => 0,
            12..24 => 1,
            24..40 => 2,
            40.. => 3,
        };
        let strip = take_top(&mut rest, strip_height).inner(Margin::new(1, 0));
        let marks = take_top(&mut rest, strip_height.min(1)).inner(Margin::new(1, 0));
        let header = take_top(&mut rest, u16::from(size.height >= 8));
        let room = usize::from(rest.width.saturating_sub(MARKER_WIDTH)).saturating_sub(pick);
        let columns = view.map(|view| view.listing.fit(preferences.columns, room));
        Self { title, body, strip, marks, header, rows: rest, side_pane, status, message, columns }
    }

    /// Under the picker's query and column names.
    pub fn picker_rows(&self) -> Rect {
        let mut rest = self.body;
        take_top(&mut rest, 2);
        rest
    }

    /// A box in the middle of the body, around as much of this content as fits.
    pub fn popup(&self, width: usize, height: usize) -> Popup {
        let length = |content: usize, frame: usize| Constraint::Length((content + frame).min(u16::MAX.into()) as u16);
        let frame = self.body.centered(length(width, 4), length(height, 2));
        Popup { frame, inner: frame.inner(Margin::new(2, 1)) }
    }

    pub fn menu(&self, menu: &Menu) -> Popup {
        self.popup(menu.width, menu.items.len())
    }
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height: height.min(rest.height), ..*rest };
    (rest.y, rest.height) = (taken.bottom(), rest.height - taken.height);
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    let height = height.min(rest.height);
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}
