//! The columns left of the address: counts, the heat bar, register lanes and predicates.

use super::{Columns, Lanes, Listing, Pick, Role, Span, Stack, control, glyphs};
use crate::analysis::Row;
use crate::sass::{Reg, RegFile, RegSet};
use std::ops::Range;

/// `width` cells, filled in proportion. Anything above zero shows.
pub fn bar(value: u32, full: u32, width: usize) -> String {
    eighths(value, full, width).map(|eighths| glyphs::BAR[eighths]).collect()
}

/// How full each cell of a bar is.
fn eighths(value: u32, full: u32, width: usize) -> impl Iterator<Item = usize> {
    let all = (value as usize * width * 8).div_ceil(full.max(1) as usize);
    (0..width).map(move |cell| all.saturating_sub(cell * 8).min(8))
}

/// The part of a bar that stands for the live counts in `scale`.
fn stacked_bar(stack: Stack, live: u32, scale: Range<u32>, width: usize) -> impl Iterator<Item = Span<'static>> {
    let full = scale.end - scale.start;
    let edge = move |cell: usize| scale.start as f32 + full as f32 * cell as f32 / width as f32;
    let cells = eighths(live.saturating_sub(scale.start), full, width).enumerate();
    cells
        .map(move |(cell, eighths)| stack.fill(edge(cell), edge(cell + 1).min(live as f32)).cell(eighths, &glyphs::BAR))
}

/// What `row` does with `reg`, in nvdisasm's letters, with `+` and `!` for a guard's polarity.
pub(super) fn usage(row: &Row, reg: Reg) -> Option<Span<'static>> {
    let guard = row.guard.filter(|guard| guard.reg == Some(reg));
    Some(match (row.effects.writes.contains(reg), row.effects.reads.contains(reg), guard) {
        (true, true, _) => Span::new("x", Role::Written),
        (true, false, _) => Span::new("^", Role::Written),
        (false, _, Some(guard)) => Span::new(if guard.negated { "!" } else { "+" }, Role::FlowOpcode),
        (false, true, None) => Span::new("v", Role::Read),
        (false, false, None) => return None,
    })
}

fn lane(row: &Row, reg: Reg) -> Span<'static> {
    usage(row, reg).unwrap_or_else(|| match (reg.file(), row.occupied.contains(reg)) {
        (RegFile::R, true) => Span::new(glyphs::VERTICAL, Role::Faint),
        (RegFile::R, false) => Span::new(" ", Role::Plain),
        (_, true) => Span::new(glyphs::VERTICAL, Role::Predicate),
        (_, false) => Span::new(glyphs::DOT, Role::Faint),
    })
}

impl Lanes {
    fn registers(self) -> impl Iterator<Item = Reg> {
        (self.first..self.first + self.count).filter_map(|number| Reg::new(RegFile::R, number as u32))
    }

    /// A number over every eighth lane, and over the first. An ellipsis shows that more lie to the right.
    fn ruler(self, all: usize) -> String {
        let more = self.first + self.count < all;
        let room = self.count - usize::from(more);
        let mut ruler = format!("R{}", self.first);
        for cell in (1..room).filter(|cell| (self.first + cell).is_multiple_of(8)) {
            let name = format!("R{}", self.first + cell);
            if ruler.len() < cell && cell + name.len() <= room {
                ruler = format!("{ruler:cell$}{name}");
            }
        }
        format!("{ruler:room$}{} ", if more { glyphs::ELLIPSIS } else { "" })
    }
}

impl Listing {
    /// The target, and the cell of a bar that its line takes.
    fn target_cell(&self, width: usize) -> Option<(u32, usize)> {
        let target = self.target.filter(|&target| width >= 3 && target < self.budget)?;
        Some((target, ((width - 1) * target as usize / self.budget as usize).clamp(1, width - 2)))
    }

    /// Each side of the line has its own scale, so that a bar crosses it exactly when its row is over the target.
    fn pressure_bar(&self, row: usize, width: usize, pick: Option<&Pick>, out: &mut Vec<Span<'_>>) {
        let facts = &self.analysis.rows[row];
        let live = u32::from(facts.live);
        let stack = self.stack(row, pick);
        let side = |scale: Range<u32>, width: usize| match stack {
            Some(stack) => stacked_bar(stack, live, scale, width).collect(),
            None => {
                let cells = bar(live.saturating_sub(scale.start), scale.end - scale.start, width);
                vec![Span::new(cells, Role::Heat(self.heat(row)))]
            }
        };
        match self.target_cell(width).filter(|_| facts.budget.is_none()) {
            Some((target, cell)) => {
                out.extend(side(0..target, cell));
                out.push(Span::new(glyphs::DASHED_VERTICAL, Role::Faint));
                out.extend(side(target..self.budget, width - 1 - cell));
            }
            None => out.extend(side(0..self.budget_at(row), width)),
        }
        out.push(Span::blank(1));
    }

    pub(super) fn gutter_header(&self, columns: &Columns) -> String {
        let mut header = String::from("live");
        let slots = self.spill_slots_width();
        if slots > 0 {
            header += &format!("{:>slots$} ", "sp");
        }
        header += &match self.target_cell(columns.bar) {
            Some((target, cell)) => {
                let label = Some(target.to_string()).filter(|label| label.len() < cell).unwrap_or_default();
                format!("{label:>cell$}{:1$}", glyphs::DASHED_VERTICAL, columns.bar + 1 - cell)
            }
            None => " ".repeat(columns.bar + usize::from(columns.bar > 0)),
        };
        if let Some(lanes) = columns.lanes {
            header += " ";
            header += &lanes.ruler(self.lane_count());
        }
        header += &self.measured_header(columns);
        header += if columns.nvdisasm { "nvd " } else { "" };
        header += if columns.uniform { " UR " } else { "" };
        for (file, regs) in self.predicate_groups().filter(|_| columns.predicates) {
            header += file.prefix();
            header.extend(regs.iter().map(|reg| reg.number().to_string()));
            header += " ";
        }
        header += if columns.control { control::HEADER } else { "" };
        header
    }

    pub(super) fn gutter(&self, row: usize, columns: &Columns, pick: Option<&Pick>, out: &mut Vec<Span<'_>>) {
        let facts = &self.analysis.rows[row];
        if !facts.reachable {
            return out.push(Span::blank(self.gutter_header(columns).chars().count()));
        }
        out.push(Span::new(format!("{:3} ", facts.live), Role::Heat(self.heat(row))));
        match (self.spill_slots_width(), self.spill_slots(row)) {
            (0, _) => {}
            (width, 0) => out.push(Span::blank(width + 1)),
            (width, slots) => out.push(Span::new(format!("{:>width$} ", format!("+{slots}")), Role::Spill)),
        }
        if columns.bar > 0 {
            self.pressure_bar(row, columns.bar, pick, out);
        }
        let picked = pick.map_or(RegSet::EMPTY, |pick| pick.registers(row));
        let lane = |reg: Reg| {
            let cell = lane(facts, reg);
            if picked.contains(reg) { Span { role: Role::Picked, ..cell } } else { cell }
        };
        if let Some(lanes) = columns.lanes {
            out.push(Span::blank(1));
            out.extend(lanes.registers().map(lane));
            out.push(Span::blank(1));
        }
        self.measured_cells(row, columns, out);
        if columns.nvdisasm {
            out.push(match self.analysis.instruction(row).nvdisasm_live {
                Some(live) => {
                    Span::new(format!("{live:3} "), if live == facts.live { Role::Faint } else { Role::Plain })
                }
                None => Span::blank(4),
            });
        }
        if columns.uniform {
            out.push(match facts.occupied.count(RegFile::UR) {
                0 => Span::blank(4),
                count => Span::new(format!("{count:3} "), Role::Uniform),
            });
        }
        for (file, regs) in self.predicate_groups().filter(|_| columns.predicates) {
            out.push(Span::blank(file.prefix().len()));
            out.extend(regs.iter().map(lane));
            out.push(Span::blank(1));
        }
        if columns.control {
            self.control_cells(row, out);
        }
    }
}
