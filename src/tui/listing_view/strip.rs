//! The pressure strip, with its scale, its legend and the marks under it.

use crate::listing::{Fill, Pick, Role, Span, glyphs};
use crate::tui::canvas::{Canvas, indent};
use crate::tui::component::Context;
use crate::tui::kernel_view::KernelView;
use crate::tui::strip::Cell;
use crate::tui::text::span;
use ratatui::layout::Rect;

/// What each line of the strip stands for. With a target, the top line holds only what is over it.
struct Levels {
    count: u16,
    /// The lines up to `floor`.
    below: u16,
    floor: u32,
    budget: u32,
}

impl Levels {
    fn of(view: &KernelView, count: u16) -> Self {
        let budget = view.listing.budget;
        match view.listing.target.filter(|&target| count > 1 && target < budget) {
            Some(target) => Self { count, below: count - 1, floor: target, budget },
            None => Self { count, below: count, floor: budget, budget },
        }
    }

    /// The eighths of a line that a live count fills.
    fn height(&self, live: u8, level: u16) -> usize {
        match u32::from(live) {
            live if level < self.below => {
                eighths(live, self.floor, self.below).saturating_sub(usize::from(level) * 8).min(8)
            }
            live => eighths(live.saturating_sub(self.floor), self.budget - self.floor, 1).min(8),
        }
    }

    /// The live count at the foot of a line.
    fn foot(&self, level: u16) -> f32 {
        if level <= self.below {
            self.floor as f32 * f32::from(level) / f32::from(self.below)
        } else {
            self.budget as f32
        }
    }

    /// Where the baseline was lower, its top is a line through the bar.
    fn is_cut(&self, cell: &Cell, level: u16) -> bool {
        let earlier = self.height(cell.earlier, level);
        let is_top = earlier > 0 && (level + 1 == self.count || self.height(cell.earlier, level + 1) == 0);
        is_top && self.height(cell.live, level) == 8 && earlier < 7
    }
}

fn eighths(value: u32, full: u32, lines: u16) -> usize {
    (value as usize * usize::from(lines) * 8).div_ceil(full.max(1) as usize)
}

/// `marked` are the rows of the line that is selected in the source pane.
pub fn draw(cx: &Context<'_>, view: &KernelView, marked: &[usize], canvas: &mut Canvas<'_, '_>) {
    let cells = &view.strip.cells;
    let listing = &view.listing;
    let mut band = |row: Rect, figure: Span<'_>, column: &dyn Fn(&Cell) -> Span<'static>| {
        canvas.line(row, &cells.iter().map(column).collect::<Vec<_>>());
        canvas.line(Rect { y: row.y, height: row.height, ..cx.layout.scale }, &[Span::blank(1), figure]);
    };
    let most = listing.most_spill_slots();
    band(cx.layout.spill_band, Span::new(format!("+{most}"), Role::Spill), &|cell| {
        let (slots, role) = match cell.picked {
            Some(picked) if picked.spill_slots > 0 => (picked.spill_slots, Role::Spill),
            Some(_) => (cell.spill_slots, Role::Faint),
            None => (cell.spill_slots, Role::Spill),
        };
        Span::new(glyphs::COLUMN[eighths(slots, most, 1).min(8)], role)
    });
    if let Some(most) = view.earlier_excess {
        band(cx.layout.excess_band, Span::new(most.to_string(), Role::Faint), &|cell| {
            let is_over = u32::from(cell.earlier) > listing.budget;
            Span::new(if is_over { glyphs::HATCH } else { " " }, Role::Faint)
        });
    }
    let area = cx.layout.strip;
    let levels = Levels::of(view, area.height);
    for (level, row) in (0..).zip(area.rows().rev()) {
        let figure = match level + 1 {
            top if top == levels.count => levels.budget.to_string(),
            top if top == levels.below => levels.floor.to_string(),
            _ => String::new(),
        };
        band(row, Span::new(figure, Role::Faint), &|cell| column(view, &levels, cell, level));
    }
    for (level, row) in (0..).zip(area.rows().rev()) {
        for (spot, cell) in row.columns().zip(cells) {
            let filled = levels.height(cell.live, level);
            if levels.is_cut(cell, level) {
                canvas.invert(spot);
            } else if filled > 0 && levels.height(cell.earlier, level) > filled + 1 {
                canvas.shade(spot);
            }
        }
    }
    marks(cx, view, marked, canvas);
    legend(cx.layout.legend, view, canvas);
}

/// One cell of the chart. It has an owner's fill, or with no stack, its row's heat.
fn column(view: &KernelView, levels: &Levels, cell: &Cell, level: u16) -> Span<'static> {
    let top = levels.foot(level + 1).min(cell.live.into());
    let fill = view.listing.stack(cell.row, view.pick.as_ref()).map(|stack| stack.fill(levels.foot(level), top));
    let role = fill.map_or(Role::Heat(view.listing.heat(cell.row)), Role::Band);
    match (levels.height(cell.live, level), fill) {
        (0, _) if levels.height(cell.earlier, level) > 0 => Span::new(glyphs::HATCH, Role::Faint),
        (0, _) if level >= levels.below => Span::new(glyphs::DASHED_HORIZONTAL, Role::Faint),
        _ if levels.is_cut(cell, level) => Span::new(glyphs::HORIZONTAL, role),
        (height, Some(fill)) => fill.cell(height, &glyphs::COLUMN),
        (height, None) => Span::new(glyphs::COLUMN[height], role),
    }
}

fn marks(cx: &Context<'_>, view: &KernelView, marked: &[usize], canvas: &mut Canvas<'_, '_>) {
    let cells = &view.strip.cells;
    let cursor = view.strip.column(view.cursor());
    let on_screen = match view.lines[view.scroll.visible()] {
        [first, .., last] if !view.filter().is_active() => {
            view.strip.column(first.row())..=view.strip.column(last.row())
        }
        _ => cursor..=cursor,
    };
    let mut is_marked = vec![false; cells.len() + 1];
    for &row in marked {
        is_marked[view.strip.column(row)] = true;
    }
    let mark = |(column, cell): (usize, &Cell)| match cell.picked {
        _ if column == cursor => Span::new(glyphs::POINTER, Role::Accent),
        _ if is_marked[column] => Span::new(glyphs::HEAVY_HORIZONTAL, Role::Accent),
        Some(picked) if picked.has_spill => Span::new(glyphs::SPOT, Role::Spill),
        Some(picked) if picked.is_live => Span::new(glyphs::HEAVY_HORIZONTAL, Role::Band(Fill::Picked)),
        None if cell.has_spill => Span::new(glyphs::SPOT, Role::Spill),
        _ if on_screen.contains(&column) => Span::new(glyphs::HORIZONTAL, Role::Faint),
        _ => Span::blank(1),
    };
    canvas.line(cx.layout.marks, &cells.iter().enumerate().map(mark).collect::<Vec<_>>());
}

/// In the order of the bands. Where lines are short, the rest goes unsaid, as it explains itself.
fn legend(area: Rect, view: &KernelView, canvas: &mut Canvas<'_, '_>) {
    let mut lines = view.legend(view.pick.as_ref().and_then(Pick::owner));
    let is_inferred = view.listing.owners.has_inferred_names;
    if lines.len() + usize::from(is_inferred) < usize::from(area.height) {
        lines.push(vec![Fill::Rest.swatch(), span(" rest", Role::Faint)]);
    }
    lines.extend(is_inferred.then(|| vec![span("inferred:", Role::Faint)]));
    lines.truncate(area.height.into());
    canvas.lines(indent(area, 1), lines.iter().rev());
}
