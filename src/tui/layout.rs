//! Where everything goes on the screen. Drawing and the mouse both work from this.

use super::focus::Pane;
use super::kernel_view::KernelView;
use crate::listing::{ColumnChoices, Columns, LongLines, Pick, text};
use ratatui::layout::{Constraint, Margin, Rect, Size};

/// The cursor's marker, left of each row.
pub const MARKER_WIDTH: u16 = 1;
const MIN_PANE: u16 = 44;
/// On a narrower screen, panes that are asked for go under the listing.
const MIN_SIDE_BY_SIDE: u16 = 130;
/// From here, the listing gives up some of its lesser columns to the panes.
const WIDE_SCREEN: u16 = 190;
/// In fewer lines than this, one pane shows at a time.
const MIN_STACKED: u16 = 22;
/// Right of the strip, for the figures that its bands stand for.
const SCALE_WIDTH: u16 = 5;
const MIN_LEGEND: usize = 12;
const MAX_LEGEND: usize = 24;

/// What the user has turned on or off. It outlasts the kernel in view.
#[derive(Clone, Copy, Default)]
pub struct Preferences {
    pub columns: ColumnChoices,
    /// `None` shows it if there is room.
    pub side_pane: Option<bool>,
    /// The pane shown where only one fits.
    pub front: Pane,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub title: Rect,
    /// Everything between the title and the last two lines.
    pub body: Rect,
    /// At the top of the body: the verdict on this build.
    pub banner: Rect,
    /// Over the strip, where the baseline had more registers than this build has.
    pub excess_band: Rect,
    /// Over the strip, for a kernel that spills: the live spill slots.
    pub spill_band: Rect,
    pub strip: Rect,
    pub scale: Rect,
    /// Right of the scale: the owners that the strip is stacked by.
    pub legend: Rect,
    /// Under the strip: spills and the cursor.
    pub marks: Rect,
    pub header: Rect,
    pub rows: Rect,
    pub notes: Option<PaneArea>,
    pub source: Option<PaneArea>,
    pub status: Rect,
    /// A prompt, a notice or hints.
    pub message: Rect,
    pub columns: Option<Columns>,
}

#[derive(Clone, Copy)]
pub struct PaneArea {
    pub frame: Rect,
    /// Within the top edge.
    pub title: Rect,
    pub subtitle: Rect,
    pub inner: Rect,
}

impl PaneArea {
    fn within(frame: Rect, has_subtitle: bool) -> Self {
        let edge = u16::from(frame.x > 0).min(frame.width);
        let mut inner = Rect { x: frame.x + edge, width: frame.width - edge, ..frame };
        let title = take_top(&mut inner, 1);
        let subtitle = take_top(&mut inner, has_subtitle.into());
        Self { frame, title, subtitle, inner }
    }
}

pub struct DiffAreas {
    pub summary: Rect,
    pub header: Rect,
    pub rows: Rect,
}

/// A framed box over the body.
pub struct Popup {
    pub frame: Rect,
    pub inner: Rect,
}

impl Layout {
    pub fn of(size: Size, preferences: Preferences, view: Option<&KernelView>, banner: u16) -> Self {
        let mut rest = Rect::new(0, 0, size.width, size.height);
        let message = take_bottom(&mut rest, u16::from(size.height >= 4));
        let status = take_bottom(&mut rest, 1);
        let title = take_top(&mut rest, u16::from(size.height >= 3));
        let body = rest;
        let banner = take_top(&mut rest, banner);

        let pick = view.and_then(|view| view.pick.as_ref()).map_or(0, |_| Pick::WIDTH);
        let mut notes = None;
        let mut source = None;
        if let Some((mut area, view)) = view.and_then(|view| Some((take_panes(&mut rest, preferences, view)?, view))) {
            let is_stacked = area.x > 0 && area.height >= MIN_STACKED;
            if is_stacked {
                let has_text = !view.study.lines.is_empty() || view.study.ptx.is_some();
                let height = if has_text { area.height / 2 } else { 7 };
                source = Some(PaneArea::within(take_bottom(&mut area, height), view.study.has_inlining));
            }
            match preferences.front {
                Pane::Source if !is_stacked => source = Some(PaneArea::within(area, view.study.has_inlining)),
                _ => notes = Some(PaneArea::within(area, false)),
            }
        }
        let strip_height = strip_height(rest.height + banner.height, view);
        let spills = strip_height > 1 && view.is_some_and(|view| view.listing.most_spill_slots() > 0);
        let excess = u16::from(strip_height > 0 && view.is_some_and(|view| view.earlier_excess.is_some()));
        let mut chart = take_top(&mut rest, u16::from(spills) + excess + strip_height + strip_height.min(1))
            .inner(Margin::new(1, 0));
        let legend_width = view.filter(|_| strip_height > 1).map_or(0, legend_width).min(chart.width / 4);
        chart.width -= legend_width;
        let legend = Rect { x: chart.right(), width: legend_width + u16::from(legend_width > 0), ..chart };
        let scale_width = if strip_height > 1 { SCALE_WIDTH.min(chart.width) } else { 0 };
        chart.width -= scale_width;
        let scale = Rect { x: chart.right(), width: scale_width, ..chart };
        let spill_band = take_top(&mut chart, spills.into());
        let excess_band = take_top(&mut chart, excess);
        let strip = take_top(&mut chart, strip_height);
        let marks = chart;
        let header = take_top(&mut rest, u16::from(size.height >= 8));
        let room = usize::from(rest.width.saturating_sub(MARKER_WIDTH)).saturating_sub(pick);
        let columns = view.map(|view| view.listing.fit(preferences.columns, room, LongLines::Scroll));
        Self {
            title,
            body,
            banner,
            excess_band,
            spill_band,
            strip,
            scale,
            legend,
            marks,
            header,
            rows: rest,
            notes,
            source,
            status,
            message,
            columns,
        }
    }

    pub const fn pane(&self, pane: Pane) -> Option<PaneArea> {
        match pane {
            Pane::Notes => self.notes,
            Pane::Source => self.source,
        }
    }

    pub fn has_panes(&self) -> bool {
        self.notes.or(self.source).is_some()
    }

    /// Whether a pane lies under the listing, for want of room beside it.
    pub fn is_docked(&self) -> bool {
        self.notes.or(self.source).is_some_and(|area| area.frame.x == 0)
    }

    /// Under the picker's query and column names.
    pub fn picker_rows(&self) -> Rect {
        let mut rest = self.body;
        take_top(&mut rest, 2);
        take_bottom(&mut rest, self.picker_details().height);
        rest
    }

    /// Under the picker's rows: a rule, the selected kernel's whole name, and its origin.
    pub fn picker_details(&self) -> Rect {
        let height = if self.body.height < 14 { 0 } else { (self.body.height / 4).min(8) };
        take_bottom(&mut { self.body }, height)
    }

    /// The diff, with as much of a summary this long as there is room for.
    pub fn diff(&self, summary: usize) -> DiffAreas {
        let mut rows = self.body;
        take_top(&mut rows, self.banner.height);
        let height = summary.min(usize::from(rows.height / 4)) as u16;
        DiffAreas { summary: take_top(&mut rows, height), header: take_top(&mut rows, 1), rows }
    }

    /// A box across the bottom of the body, which leaves its top in sight if `shares`.
    pub fn drawer(&self, height: usize, shares: bool) -> Popup {
        let most = if shares { (self.body.height - self.body.height / 3).max(3) } else { self.body.height };
        let frame = take_bottom(&mut { self.body }, (height + 2).min(most.into()) as u16);
        Popup { frame, inner: frame.inner(Margin::new(2, 1)) }
    }

    /// A box in the middle of the body, around as much of this content as fits.
    pub fn popup(&self, width: usize, height: usize) -> Popup {
        let length = |content: usize, frame: usize| Constraint::Length((content + frame).min(u16::MAX.into()) as u16);
        let frame = self.body.centered(length(width, 4), length(height, 2));
        Popup { frame, inner: frame.inner(Margin::new(2, 1)) }
    }
}

/// A cell has one fill, so a stack needs more lines than heat does.
fn strip_height(room: u16, view: Option<&KernelView>) -> u16 {
    let is_stacked = view.is_some_and(|view| !view.listing.owners.layers.is_empty());
    match (room, is_stacked) {
        (..9, _) => 0,
        (9..20, _) | (20, false) => 1,
        (21..37, false) => 2,
        (37.., false) | (20..29, true) => 3,
        (29..37, true) => 4,
        (37..45, true) => 5,
        (45.., true) => 6,
    }
}

/// It does not change with what is picked, so that the strip keeps still.
fn legend_width(view: &KernelView) -> u16 {
    let widest = view.legend(None).iter().map(|line| text::width(line)).max();
    widest.map_or(0, |width| width.clamp(MIN_LEGEND, MAX_LEGEND) as u16)
}

/// The room for the panes, if they are to show.
fn take_panes(rest: &mut Rect, preferences: Preferences, view: &KernelView) -> Option<Rect> {
    // Lanes would take any width, so the panes are sized as if the heat bar were there.
    // The source pane says what the line column would, so that column gives way to it.
    let source = preferences.columns.source.or(Some(false));
    let spare = |names: Option<bool>| {
        let columns = view.listing.columns(ColumnChoices { lanes_from: None, source, names, ..preferences.columns });
        let needed = view.listing.width(&columns) + usize::from(MARKER_WIDTH) + Pick::WIDTH + 1;
        usize::from(rest.width).saturating_sub(needed) as u16
    };
    let most_spare = spare(preferences.columns.names.or(Some(false)));
    let has_lanes = preferences.columns.lanes_from.is_some();
    let has_room = (most_spare >= MIN_PANE || rest.width >= MIN_SIDE_BY_SIDE + 30) && !has_lanes && rest.width > 100;
    if !preferences.side_pane.unwrap_or(has_room) {
        return None;
    }
    if !has_room && rest.width < MIN_SIDE_BY_SIDE {
        return Some(take_bottom(rest, rest.height / 2 + u16::from(rest.height > 12)));
    }
    let least = if rest.width >= WIDE_SCREEN { rest.width / 5 * 2 } else { rest.width / 3 };
    // The strip is as wide as the listing, and needs some width however short the instructions are.
    let most = rest.width / 5 * 3;
    let spare = Some(spare(preferences.columns.names)).filter(|&spare| spare >= least).unwrap_or(most_spare);
    let width = if has_lanes { MIN_PANE } else { spare.clamp(least, most).max(MIN_PANE) };
    rest.width -= width;
    Some(Rect { x: rest.right(), width, ..*rest })
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height: height.min(rest.height), ..*rest };
    rest.y = taken.bottom();
    rest.height -= taken.height;
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    let height = height.min(rest.height);
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}
