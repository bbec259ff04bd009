//! How two builds differ, and the place in the side-by-side view of that.

use super::Build;
use crate::analysis::Analysis;
use crate::diff::{Alignment, LineChange, line_changes, opcode_changes};
use crate::listing::{Pick, Role, changes};
use crate::sass::Reg;
use crate::tui::kernel_view::KernelView;
use crate::tui::scroll::Scroll;
use crate::tui::text::{Spans, span};
use std::sync::Arc;

pub struct Comparison {
    pub old: Arc<Analysis>,
    pub new: Arc<Analysis>,
    pub alignment: Alignment,
    /// The first pair of each run of real changes.
    pub changes: Vec<usize>,
    pub tally: String,
    pub opcodes: Vec<(String, [u32; 2])>,
    pub lines: Vec<LineChange>,
}

impl Comparison {
    /// Too slow for the thread that reads keys.
    pub fn of([old, new]: [Arc<Analysis>; 2]) -> Self {
        let alignment = Alignment::of(&old, &new);
        let is_real = |at: usize| alignment.pairs[at].change.is_real();
        Self {
            changes: (0..alignment.pairs.len()).filter(|&at| is_real(at) && (at == 0 || !is_real(at - 1))).collect(),
            tally: changes::tally(&alignment),
            opcodes: opcode_changes(&old, &new),
            lines: line_changes(&old, &new, &alignment),
            alignment,
            old,
            new,
        }
    }

    pub fn is_of(&self, [old, new]: &[Arc<Analysis>; 2]) -> bool {
        Arc::ptr_eq(&self.old, old) && Arc::ptr_eq(&self.new, new)
    }

    /// For each new row, the old build's live count at that place. Removed rows count for the row after them.
    pub fn earlier_pressure(&self) -> Vec<u8> {
        let (mut pressure, mut last, mut most) = (vec![0; self.new.rows.len()], 0, None);
        for pair in &self.alignment.pairs {
            if let Some(row) = pair.old {
                last = self.old.rows[row].live;
                most = most.max(Some(last));
            }
            if let Some(row) = pair.new {
                pressure[row] = most.take().unwrap_or(last);
            }
        }
        pressure
    }

    /// The new row of a pair, or the nearest if its instruction was removed.
    pub fn new_row(&self, pair: usize) -> usize {
        let (before, after) = self.alignment.pairs.split_at(pair.min(self.alignment.pairs.len()));
        after.iter().chain(before.iter().rev()).find_map(|pair| pair.new).unwrap_or(0)
    }

    pub fn pair_of(&self, row: usize) -> usize {
        let pairs = &self.alignment.pairs;
        pairs.iter().position(|pair| pair.new == Some(row)).unwrap_or(pairs.len().saturating_sub(1))
    }

    /// The same value in the new build: what the partner of one of its writes writes, in whichever register.
    pub fn carry_pick(&self, pick: &Pick) -> Option<Pick> {
        let partners = self.alignment.pairs.iter().filter_map(|pair| pair.old.zip(pair.new));
        let writes = partners.filter(|(old, _)| pick.range.writes.binary_search(old).is_ok());
        let renamed = writes.filter_map(|(old, new)| {
            let (before, after) = (self.old.rows[old].effects.writes, self.new.rows[new].effects.writes);
            let same_file = |reg: &Reg| reg.file() == pick.reg.file();
            let position = before.iter().filter(same_file).position(|reg| reg == pick.reg)?;
            Some((new, after.iter().filter(same_file).nth(position)?))
        });
        renamed.take(1).map(|(row, reg)| Pick { reg, range: self.new.live_range(row, reg) }).next()
    }

    /// The tally, the opcodes, and a line for each source line, the largest change first.
    pub fn summary(&self) -> impl Iterator<Item = Spans<'static>> {
        let mix = (!self.opcodes.is_empty())
            .then(|| vec![span("opcodes: ", Role::Faint), span(changes::mix(&self.opcodes), Role::Plain)]);
        let tally = vec![span(&self.tally, Role::Plain)];
        [tally].into_iter().chain(mix).chain(self.lines.iter().map(changes::line_change))
    }

    pub fn summary_length(&self) -> usize {
        1 + usize::from(!self.opcodes.is_empty()) + self.lines.len()
    }
}

/// Its selection and the listing's cursor follow each other.
#[derive(Default)]
pub struct DiffView {
    /// Chosen for this diff only, in place of the baseline.
    pub against: Option<Arc<Build>>,
    /// Over the pairs.
    pub scroll: Scroll,
    /// The listing's cursor when the two last agreed.
    cursor: Option<usize>,
}

impl DiffView {
    pub fn against(against: Option<Arc<Build>>) -> Self {
        Self { against, ..Self::default() }
    }

    pub const fn forget_place(&mut self) {
        self.cursor = None;
    }

    pub fn follow(&mut self, view: &mut KernelView, comparison: &Comparison, height: usize) {
        self.scroll.resize(height);
        let earlier = self.cursor.replace(view.cursor());
        if earlier == self.cursor {
            return;
        }
        let was_visible = self.scroll.visible().contains(&comparison.pair_of(view.cursor()));
        if earlier.is_none() {
            self.scroll.relist(comparison.alignment.pairs.len(), comparison.pair_of(view.cursor()));
        }
        self.scroll.select(comparison.pair_of(view.cursor()));
        if let (None, 0, Some(&first)) = (earlier, view.cursor(), comparison.changes.first()) {
            self.scroll.select(first);
            self.lead(view, comparison);
        }
        if !was_visible {
            self.scroll.center();
        }
    }

    /// Takes the listing's cursor to the selection.
    pub fn lead(&mut self, view: &mut KernelView, comparison: &Comparison) {
        view.show(comparison.new_row(self.scroll.selected));
        self.cursor = Some(view.cursor());
    }
}
