//! Other code that may take longer than that which stands for a kernel.

use super::Work;
use crate::analysis::{Analysis, Crew, LoopId};
use crate::insight::Inventory;

/// Code outside a loop matters if it has this many instructions, and as many as this many turns.
const MUCH_CODE: usize = 300;
const MANY_TURNS: usize = 3;
const BUSY_ROLE: usize = 32;
/// Each takes a pass over the graph.
const MAX_ROLE_LOOPS: usize = 16;

impl<'a> Work<'a> {
    /// What a thread runs once besides, if that is much and no loop is around its own.
    pub fn surroundings(&self, analysis: &'a Analysis) -> Option<Inventory<'a>> {
        let is_outermost = !self.loops.is_empty() && self.loops.iter().all(|&id| analysis.loops[id].parent.is_none());
        let is_outside =
            |&row: &usize| analysis.work_loops_around(row).next().is_none() && analysis.crew(row) == Crew::Many;
        let rows = is_outermost.then(|| analysis.longest_path(None))?;
        let code = Inventory::of_rows(analysis, rows.into_iter().filter(is_outside));
        (code.rows.len() >= MUCH_CODE.max(MANY_TURNS * self.code.rows.len())).then_some(code)
    }

    /// The loops of other warps that work as hard as its own on every tile: on exponentials, or on copying piece by piece.
    pub fn rival_roles(&self, analysis: &Analysis) -> Vec<LoopId> {
        let Some(&main) = self
            .loops
            .first()
            .filter(|_| self.code.waits_on_mbarrier && self.code.count(|it| it.opcode.starts_with("UTC")) > 0)
        else {
            return Vec::new();
        };
        let is_rival = |&id: &LoopId| {
            let code = Work::own_code(analysis, id);
            code.rows.len() > self.code.rows.len()
                && code.count(|it| matches!(it.opcode, "MUFU" | "LDGSTS")) >= BUSY_ROLE
        };
        let is_long =
            |&id: &LoopId| analysis.loops[id].latch.abs_diff(analysis.loops[id].header) > self.code.rows.len();
        let others = analysis
            .loops
            .indices()
            .filter(is_long)
            .take(MAX_ROLE_LOOPS)
            .filter(|&id| analysis.are_alternatives(id, main));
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
