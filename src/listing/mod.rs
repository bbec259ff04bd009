//! Rows as semantic spans: the one renderer behind both the explorer and `dump`.

mod arrows;
mod columns;
mod filter;
pub mod glyphs;
mod gutter;
mod highlight;
mod labels;
mod render;
mod span;
#[cfg(test)]
mod tests;
pub mod text;

pub use columns::{Columns, Lanes, Wishes};
pub use filter::{Filter, Line, Only, is_spill};
pub use gutter::bar;
pub use highlight::highlight;
pub use render::{Emphasis, Pick};
pub use span::{Heat, Role, Span, safe};

use crate::analysis::Analysis;
use crate::sass::RegFile;
use arrows::Arrows;
use columns::Widths;
use labels::Labels;

/// An analysed kernel, with all the layout that does not depend on the screen. Making one takes time
/// in line with the kernel's size; rendering a line of it does not.
pub struct Listing {
    pub analysis: Analysis,
    /// The register count that a full heat bar stands for.
    pub budget: u32,
    labels: Labels,
    arrows: Arrows,
    widths: Widths,
}

impl Listing {
    pub fn of(analysis: Analysis) -> Self {
        let peak = analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let budget = analysis.kernel.info.registers.unwrap_or(0).max(peak).max(1);
        Self {
            budget,
            labels: Labels::of(&analysis),
            arrows: Arrows::of(&analysis),
            widths: Widths::of(&analysis),
            analysis,
        }
    }

    /// The input's label for this row, or one made from its address if code goes there.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.labels.at(row)
    }

    /// Every labelled row, in order.
    pub fn labels(&self) -> impl Iterator<Item = (usize, &str)> {
        self.labels.iter()
    }

    pub fn heat(&self, live: u8) -> Heat {
        Heat::of(live.into(), self.budget)
    }

    /// One more than the highest general register in use.
    pub fn lane_count(&self) -> usize {
        self.analysis.used.only(RegFile::R).iter().last().map_or(0, |reg| reg.number() as usize + 1)
    }
}
