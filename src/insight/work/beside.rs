//! Other code that may take longer than that which stands for a kernel.

use super::Work;
use crate::analysis::{Analysis, Crew, LoopId, Trips, Unit};
use crate::insight::{Inventory, Language};

/// Code outside a loop matters if it has this many instructions, and as many as this many turns.
const MUCH_CODE: usize = 300;
const MANY_TURNS: usize = 3;
/// The same for a Triton loop with no products, whose one tile is often a whole row.
const MUCH_FOR_A_ROW: usize = 100;
const MANY_ROW_TURNS: usize = 2;
/// An inner loop matters if this many of its turns match the code around it.
const FEW_TURNS: usize = 12;
const BUSY_ROLE: usize = 32;
/// Each takes a pass over the graph.
const MAX_LOOPS: usize = 16;

impl<'a> Work<'a> {
    /// What a thread runs once besides, if that is much and no loop is around its own.
    pub fn surroundings(&self, analysis: &'a Analysis) -> Option<Inventory<'a>> {
        let is_outermost = !self.loops.is_empty() && self.loops.iter().all(|&id| analysis.loops[id].parent.is_none());
        let is_outside =
            |&row: &usize| analysis.work_loops_around(row).next().is_none() && analysis.crew(row) == Crew::Many;
        let rows = is_outermost.then(|| analysis.longest_path(None))?;
        let code = Inventory::of_rows(analysis, rows.into_iter().filter(is_outside));
        let multiplies = self.code.matrix_products() > 0;
        let is_along_a_row =
            !multiplies && matches!(Language::of(&analysis.kernel), Language::Triton | Language::Inductor);
        let (least, turns) = if is_along_a_row { (MUCH_FOR_A_ROW, MANY_ROW_TURNS) } else { (MUCH_CODE, MANY_TURNS) };
        (code.rows.len() >= least.max(turns * self.code.rows.len())).then_some(code)
    }

    /// The largest of the loops that it counts one turn of, if a few of each would outweigh the rest. With that count.
    pub fn large_inner_loops(&self, analysis: &Analysis) -> Option<(Vec<LoopId>, usize)> {
        let fills = analysis.fill_loops();
        let is_open = |&id: &LoopId| !analysis.is_counted(id) && !fills[id];
        let open = Vec::from_iter(self.inner_loops(analysis).into_iter().filter(is_open).take(MAX_LOOPS));
        let is_outer =
            |&&id: &&LoopId| !analysis.loops_around(analysis.loops[id].header).skip(1).any(|it| open.contains(&it));
        let size = |id: LoopId| self.code.rows.iter().filter(|&&row| analysis.is_in(row, id)).count();
        let mut sizes = Vec::from_iter(open.iter().filter(is_outer).map(|&id| (id, size(id))));
        let largest = sizes.iter().map(|&(_, size)| size).max()?;
        sizes.retain(|&(_, size)| 4 * size >= 3 * largest);
        let inside: usize = sizes.iter().map(|&(_, size)| size).sum();
        let turns = self.code.rows.len().saturating_sub(inside).checked_div(inside)? + 1;
        (turns <= FEW_TURNS).then(|| (sizes.into_iter().map(|(id, _)| id).collect(), turns))
    }

    /// With no chief loop, a counted one whose turns have most of the instructions.
    pub fn heavy_counted_loop(&self, analysis: &Analysis) -> Option<LoopId> {
        let is_heavy = |&id: &LoopId| {
            let Trips::Constant(turns) = analysis.runs().loops[id].trips else { return false };
            let size = self.code.rows.iter().filter(|&&row| analysis.rows[row].innermost_loop == Some(id)).count();
            size * turns as usize >= MANY_TURNS * (self.code.rows.len() - size) && !analysis.fill_loops()[id]
        };
        self.inner_loops(analysis).into_iter().take(MAX_LOOPS).filter(|_| self.loops.is_empty()).find(is_heavy)
    }

    /// The loops of other warps that work as hard as its own on every tile: on exponentials, converting operands, scaling results, or copying piece by piece.
    pub(super) fn rival_roles(&self, analysis: &Analysis) -> Vec<LoopId> {
        let Some(&main) = self
            .loops
            .first()
            .filter(|_| self.code.waits_on_mbarrier && self.code.count(|it| it.opcode.starts_with("UTC")) > 0)
        else {
            return Vec::new();
        };
        let is_rival = |&id: &LoopId| {
            let code = Work::own_code(analysis, id);
            let has = |opcode: &str| code.rows.iter().any(|&row| analysis.instruction(row).syntax().opcode == opcode);
            let converts_operands =
                has("STTM") && !has("LDTM") && code.rows.len() >= BUSY_ROLE * self.code.matrix_products();
            let only_computes = code.count(|it| it.unit == Unit::Memory || matches!(it.opcode, "STS" | "STSM")) == 0;
            let scales_results = has("LDTM") && only_computes && code.count(|it| it.unit == Unit::Fma) >= 2 * BUSY_ROLE;
            let is_busy = converts_operands
                || scales_results
                || code.count(|it| matches!(it.opcode, "MUFU" | "LDGSTS")) >= BUSY_ROLE;
            code.rows.len() > self.code.rows.len() && is_busy
        };
        let is_long =
            |&id: &LoopId| analysis.loops[id].latch.abs_diff(analysis.loops[id].header) > self.code.rows.len();
        let others =
            analysis.loops.indices().filter(is_long).take(MAX_LOOPS).filter(|&id| analysis.are_alternatives(id, main));
        others.filter(is_rival).collect()
    }

    /// A loop beside its main one, with a longer turn or one that few lanes go through, but likely fewer of them.
    pub fn longer_neighbour(&self, analysis: &Analysis) -> Option<LoopId> {
        let &[main] = &self.loops[..] else { return None };
        let (around, fills) = (analysis.loops[main].parent?, analysis.fill_loops());
        let is_longer = |&id: &LoopId| {
            let is_beside = analysis.loops[id].parent == Some(around) && !analysis.are_alternatives(id, main);
            let size = || analysis.longest_path(Some(id)).len();
            let is_thin =
                || (analysis.loops[id].header..=analysis.loops[id].latch).any(|row| analysis.attendance(row).is_thin);
            is_beside
                && id != main
                && !fills[id]
                && (size() > 2 * self.code.rows.len() || (is_thin() && 2 * size() > self.code.rows.len()))
        };
        analysis.loops.indices().find(is_longer)
    }
}
