//! What the user has picked to follow through a listing.

use super::{Fill, Role, Span, glyphs, gutter};
use crate::analysis::{Analysis, LiveRange};
use crate::insight::{OwnerId, Presence};
use crate::sass::{Reg, RegSet};

const TRACED: Role = Role::Band(Fill::Picked);

pub struct Pick {
    pub subject: Subject,
    pub range: LiveRange,
}

pub enum Subject {
    /// One value in this register.
    Register(Reg),
    Owner(Presence),
}

impl Pick {
    pub const WIDTH: usize = 5;

    pub fn of_register(analysis: &Analysis, row: usize, reg: Reg) -> Self {
        Self { subject: Subject::Register(reg), range: analysis.live_range(row, reg) }
    }

    pub fn of_owner(analysis: &Analysis, presence: Presence) -> Self {
        Self { range: presence.range(analysis), subject: Subject::Owner(presence) }
    }

    pub const fn register(&self) -> Option<Reg> {
        if let Subject::Register(reg) = self.subject { Some(reg) } else { None }
    }

    pub const fn presence(&self) -> Option<&Presence> {
        if let Subject::Owner(presence) = &self.subject { Some(presence) } else { None }
    }

    pub fn owner(&self) -> Option<OwnerId> {
        self.presence().map(|presence| presence.owner)
    }

    pub fn covers(&self, row: usize) -> bool {
        self.range.rows.binary_search(&row).is_ok()
    }

    pub fn registers(&self, row: usize) -> RegSet {
        match &self.subject {
            Subject::Register(reg) if self.covers(row) => (*reg).into(),
            Subject::Register(_) => RegSet::EMPTY,
            Subject::Owner(presence) => presence.registers[row],
        }
    }

    /// Those to mark where the row writes them, and where it reads them.
    pub(super) fn operands(&self, analysis: &Analysis, row: usize) -> [RegSet; 2] {
        match &self.subject {
            Subject::Register(_) => [self.registers(row); 2],
            Subject::Owner(presence) => [presence.written(analysis, row), presence.read(analysis, row)],
        }
    }

    pub(super) fn spills_on(&self, row: usize) -> bool {
        self.presence().is_some_and(|presence| presence.spills.binary_search(&row).is_ok())
    }

    pub(super) fn header(&self) -> Span<'static> {
        match self.subject {
            Subject::Register(reg) => Span::new(format!("{:1$}", reg.name(), Self::WIDTH), Role::Accent),
            Subject::Owner(_) => Span::new(format!("{:1$}", "held", Self::WIDTH), TRACED),
        }
    }

    /// Its column, on the line of an instruction.
    pub(super) fn cells(&self, analysis: &Analysis, row: usize) -> [Span<'static>; 3] {
        match &self.subject {
            _ if !self.covers(row) => [Span::blank(Self::WIDTH), Span::blank(0), Span::blank(0)],
            Subject::Register(reg) => {
                let carried = Span::new(glyphs::HEAVY_VERTICAL, Role::Accent);
                let usage = gutter::usage(&analysis.rows[row], *reg).unwrap_or(carried);
                [Span::blank(1), usage, Span::blank(Self::WIDTH - 2)]
            }
            Subject::Owner(presence) => {
                let held = presence.registers[row].len();
                let usage = match self.operands(analysis, row).map(|registers| !registers.is_empty()) {
                    [true, true] => Span::new("x", Role::Written),
                    [true, false] => Span::new("^", Role::Written),
                    [false, true] => Span::new("v", Role::Read),
                    [false, false] if held == 0 => Span::new(glyphs::DASHED_VERTICAL, Role::Spill),
                    [false, false] => Span::new(glyphs::HEAVY_VERTICAL, TRACED),
                };
                [Span::new(format!("{held:3}"), TRACED), usage, Span::blank(1)]
            }
        }
    }

    /// Its column, on a label or a gap above `row`.
    pub(super) fn passing(&self, row: usize) -> Span<'static> {
        let passes = row > 0 && self.covers(row - 1) && self.covers(row);
        let stroke = if passes { glyphs::HEAVY_VERTICAL } else { " " };
        match self.subject {
            Subject::Register(_) => Span::new(format!(" {stroke}   "), Role::Accent),
            Subject::Owner(_) => Span::new(format!("   {stroke} "), TRACED),
        }
    }
}
