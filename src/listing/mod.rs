//! Rows as semantic spans: the one renderer behind both the explorer and `dump`.

mod arrows;
pub mod changes;
mod code;
mod columns;
mod control;
mod filter;
pub mod glyphs;
mod gutter;
mod highlight;
mod labels;
mod look;
pub mod measured;
mod owners;
mod pick;
mod render;
mod span;
#[cfg(test)]
mod tests;
pub mod text;

pub use code::{Language, Unclosed};
pub use columns::{ColumnChoices, Columns, Lanes, LongLines};
pub use filter::{Filter, Line, Only, is_spill};
pub use gutter::bar;
pub use highlight::highlight;
pub use look::{Look, Theme};
pub use owners::{Fill, Stack};
pub use pick::{Pick, Subject};
pub use render::Emphasis;
pub use span::{Heat, Role, Span, safe};

use crate::analysis::Analysis;
use crate::insight::Insight;
use crate::sass::RegFile;
use arrows::Arrows;
use columns::Widths;
use labels::Labels;
use owners::Ownership;
use std::sync::Arc;

/// An analysed kernel, with all the layout that does not depend on the screen. Making one takes time
/// in line with the kernel's size; rendering a line of it does not.
pub struct Listing {
    pub analysis: Arc<Analysis>,
    /// The register count that a full heat bar stands for.
    pub budget: u32,
    /// The live count to get under for the next step of occupancy, drawn as a line through the bars.
    pub target: Option<u32>,
    /// Empty unless owners are shown.
    pub owners: Ownership,
    /// For each row, the spill slots that hold a value. Empty if that is not shown.
    spill_slots: Vec<u32>,
    most_spill_slots: u32,
    /// Those that touch local memory or spill, so that filtering for them need not visit every row.
    memory_rows: Vec<usize>,
    labels: Labels,
    arrows: Arrows,
    widths: Widths,
}

impl Listing {
    pub fn of(analysis: impl Into<Arc<Analysis>>) -> Self {
        let analysis = analysis.into();
        let peak = analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let budget = analysis.kernel.info.registers.unwrap_or(0).max(peak).max(1);
        Self {
            budget,
            target: None,
            owners: Ownership::default(),
            spill_slots: Vec::new(),
            most_spill_slots: 0,
            memory_rows: (0..analysis.rows.len()).filter(|&row| analysis.rows[row].memory.is_some()).collect(),
            labels: Labels::of(&analysis),
            arrows: Arrows::of(&analysis),
            widths: Widths::of(&analysis),
            analysis,
        }
    }

    /// Adds a column of live spill slots, if any is ever live.
    pub fn with_spill_slots(self, slots: &[u32]) -> Self {
        Self { spill_slots: slots.to_vec(), most_spill_slots: slots.iter().copied().max().unwrap_or(0), ..self }
    }

    /// Stacks the bars by owner, and allows the names column.
    pub fn with_owners(self, insight: &Insight) -> Self {
        Self { owners: Ownership::of(&self.analysis, insight), ..self }
    }

    pub const fn has_names(&self) -> bool {
        self.owners.width > 0
    }

    /// `None` where bars show heat instead.
    pub fn stack(&self, row: usize, pick: Option<&Pick>) -> Option<Stack> {
        match pick.and_then(Pick::presence) {
            Some(presence) => Some(Stack::of_picked(presence.registers[row].len())),
            None => self.owners.stack(row),
        }
    }

    pub fn spill_slots(&self, row: usize) -> u32 {
        self.spill_slots.get(row).copied().unwrap_or(0)
    }

    pub const fn most_spill_slots(&self) -> u32 {
        self.most_spill_slots
    }

    /// The kernel's budget, or the one that `setmaxnreg` has set for this row.
    pub fn budget_at(&self, row: usize) -> u32 {
        self.analysis.rows[row].budget.map_or(self.budget, u32::from)
    }

    /// The input's label for this row, or one made from its address if code goes there.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.labels.at(row)
    }

    /// Every labelled row, in order.
    pub fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.labels.iter()
    }

    pub fn heat(&self, row: usize) -> Heat {
        Heat::of(self.analysis.rows[row].live.into(), self.budget_at(row))
    }

    /// One more than the highest general register in use.
    pub fn lane_count(&self) -> usize {
        self.analysis.used.only(RegFile::R).iter().last().map_or(0, |reg| reg.number() as usize + 1)
    }
}
