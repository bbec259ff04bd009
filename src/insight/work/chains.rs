//! Global loads whose addresses come from other loads, so that each must wait for the one before.

use super::path::is_global_load;
use crate::analysis::{Analysis, LoopId, Spacing, Visit};
use crate::sass::{Flow, Predicate, Reg, RegFile, RegSet};

/// With more in a turn, their waits overlap.
const MAX_SEARCHING_LOADS: usize = 4;
const MAX_SEARCH_ROWS: usize = 128;

/// The most loads that wait for one another along these rows.
pub fn longest(analysis: &Analysis, rows: impl Iterator<Item = usize>) -> u32 {
    let mut depths = vec![0_u32; Reg::COUNT];
    // What was written under a guard, which is all that is read under the same one.
    let mut guarded: Vec<Option<(Predicate, u32)>> = vec![None; Reg::COUNT];
    let mut longest = 0;
    for at in rows {
        let row = &analysis.rows[at];
        let guard = row.guard.and_then(|guard| guard.reg);
        let seen = |reg: Reg| {
            let own = guarded[reg.index()].filter(|(guard, _)| Some(*guard) == row.guard);
            own.map_or(depths[reg.index()], |(_, depth)| depth)
        };
        let before = row.effects.reads.iter().chain(guard).map(seen).max().unwrap_or(0);
        let is_load = is_global_load(analysis, at);
        // A load's last predicate only lets it run.
        let results = if is_load { row.effects.writes.only(RegFile::R) } else { row.effects.writes };
        let depth = before + u32::from(is_load && !results.is_empty());
        for reg in results.iter() {
            let kept = if guard.is_some() && row.live_in.contains(reg) { depths[reg.index()] } else { 0 };
            depths[reg.index()] = depth.max(kept);
            guarded[reg.index()] = row.guard.map(|guard| (guard, depth));
        }
        longest = longest.max(depth);
    }
    longest
}

/// For each time that a warp stops for loads, how many it began after its last stop.
pub fn round_trips(analysis: &Analysis, rows: &[usize]) -> Vec<usize> {
    let mut awaited = RegSet::EMPTY;
    let mut trips = Vec::new();
    let mut begun = 0;
    for &at in rows {
        let effects = &analysis.rows[at].effects;
        if !(awaited & effects.reads).is_empty() {
            trips.push(std::mem::take(&mut begun));
            awaited = RegSet::EMPTY;
        }
        let is_in_loop = analysis.rows[at].innermost_loop.is_some();
        let visit = analysis.threads().visits[at];
        if is_global_load(analysis, at)
            && visit.is_none_or(|it| !it.is_repeat && (!it.pattern.is_common || (is_in_loop && !it.stays)))
        {
            awaited |= effects.writes.only(RegFile::R);
            begun += 1;
        }
    }
    trips
}

/// It leaves early by what it has just loaded, so the next turn's loads wait for that test.
pub fn exits_on_data(analysis: &Analysis, id: LoopId) -> bool {
    let shape = &analysis.loops[id];
    let mut loaded = RegSet::EMPTY;
    (shape.header..=shape.latch).take(MAX_SEARCH_ROWS).any(|at| {
        let row = &analysis.rows[at];
        let is_from_data = !(loaded & row.effects.reads).is_empty()
            || row.guard.and_then(|it| it.reg).is_some_and(|it| loaded.contains(it));
        loaded -= row.effects.writes;
        if is_global_load(analysis, at) {
            loaded |= row.effects.writes.only(RegFile::R);
        } else if is_from_data {
            loaded |= row.effects.writes;
        }
        let leaves = |&target: &usize| !analysis.is_in(target, id) && analysis.does_work(target);
        is_from_data && row.flow == Flow::Jump && analysis.targets(at).iter().any(leaves)
    })
}

/// Each turn's few loads depend on the last turn's, so the chain grows with every one.
pub fn is_search(analysis: &Analysis, id: LoopId) -> bool {
    let shape = &analysis.loops[id];
    let turn = || (shape.header..=shape.latch).filter(|&row| analysis.does_work(row));
    let after = |turns: usize| longest(analysis, (0..turns).flat_map(|_| turn()));
    let is_small = shape.latch.saturating_sub(shape.header) <= MAX_SEARCH_ROWS
        && turn().filter(|&row| is_global_load(analysis, row)).count() <= MAX_SEARCHING_LOADS;
    let is_foreseen = |row: usize| {
        analysis.threads().visits[row].is_some_and(|Visit { pattern, changes, .. }| {
            pattern.spacing != Spacing::Indexed && !pattern.is_common && pattern.lanes > 1 && !changes
        })
    };
    is_small && !turn().filter(|&row| is_global_load(analysis, row)).all(is_foreseen) && after(4) > after(3)
}
