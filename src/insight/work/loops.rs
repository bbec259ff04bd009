//! Which of a kernel's leading loops to tell of.

use super::Work;
use super::chains::{exits_on_data, is_search};
use super::path::{is_global_load, mix};
use crate::analysis::{Analysis, LoopId, LoopKind, Spacing, Trips, Unit};
use crate::insight::Inventory;
use crate::sass::{Class, Operation, access_bytes};
use std::cmp::Reverse;

/// More would say the same again.
const MAX_LOOPS: usize = 4;
/// A loop whose loads are this many times as narrow as an earlier one's may do its tail. If it is unrolled further, twice will do.
const TAIL_PART: u8 = 4;
const UNROLLED_LOADS: usize = 4;

#[derive(Default)]
pub struct Choice {
    /// Those that one thread may all run, the likeliest first.
    pub chief: Vec<LoopId>,
    /// More of those, which are not counted.
    pub lesser: Vec<LoopId>,
    /// Those on other paths.
    pub alternatives: Vec<LoopId>,
    /// Those that what a thread loads may send it on to.
    pub for_other_data: Vec<LoopId>,
}

impl Choice {
    pub fn of(analysis: &Analysis) -> Self {
        if let Some(choice) = Self::by_data(analysis) {
            return choice;
        }
        let leading = analysis.leading_loops();
        let first = fast_version(analysis, leading).map(|id| whole_tile_loop(analysis, id));
        let mut choice = Self::default();
        for id in first.into_iter().chain(leading.iter().copied().filter(|&id| Some(id) != first).take(4 * MAX_LOOPS)) {
            let is_alternative = choice.chief.iter().any(|&other| analysis.are_alternatives(id, other));
            if is_alternative { &mut choice.alternatives } else { &mut choice.chief }.push(id);
        }
        let all = choice.chief.clone();
        choice.chief.retain(|&id| !all.iter().any(|&other| is_tail_of(analysis, id, other)));
        let all = choice.chief.clone();
        choice.lesser =
            choice.chief.extract_if(.., |id| all.iter().any(|&other| is_edge_of(analysis, *id, other))).collect();
        let dominant = dominant(analysis, &choice.chief);
        let kept = dominant.map_or(MAX_LOOPS.min(choice.chief.len()), |_| 1);
        dominant.into_iter().for_each(|at| choice.chief.swap(0, at));
        choice.lesser.extend(choice.chief.split_off(kept));
        choice.chief.sort_by_cached_key(|&id| Reverse(analysis.degree(id)));
        choice
    }

    /// Where what a thread loads sends it on from loop to loop, the leanest is taken to be for usual data.
    fn by_data(analysis: &Analysis) -> Option<Self> {
        let is_outermost =
            |&id: &LoopId| analysis.loops[id].parent.is_none() && analysis.runs().loops[id].kind == LoopKind::Work;
        let bails_out = |&id: &LoopId| exits_on_data(analysis, id) && !is_search(analysis, id);
        let mut chief = Vec::from_iter(analysis.loops.indices().filter(is_outermost).filter(bails_out));
        if chief.len() < 2 || analysis.leading_loops().is_empty() {
            return None;
        }
        chief.sort_by_key(|&id| analysis.loops[id].latch.abs_diff(analysis.loops[id].header));
        // A leaner one that only tests its values skips those that add nothing.
        let computes =
            |&id: &LoopId| Work::own_code(analysis, id).count(|it| it.operation == Operation::MultiplyAdd) > 0;
        let usual = chief.iter().position(computes)?;
        chief[..=usual].rotate_right(1);
        let lesser = Vec::from_iter(analysis.leading_loops().iter().copied().filter(|id| !chief.contains(id)));
        let for_other_data = chief.split_off(1);
        Some(Self { chief, lesser, for_other_data, ..Self::default() })
    }
}

/// The place of the loop that stands for the rest, as a sum over different phases describes none of them.
fn dominant(analysis: &Analysis, loops: &[LoopId]) -> Option<usize> {
    let sizes = Vec::from_iter(loops.iter().map(|&id| analysis.longest_path(Some(id)).len()));
    let turns = |id: LoopId| match analysis.runs().loops[id].trips {
        Trips::Constant(turns) => Some(turns as usize),
        _ => None,
    };
    match loops.iter().zip(&sizes).map(|(&id, size)| Some(turns(id)? * size)).collect::<Option<Vec<_>>>() {
        Some(runs) => runs.iter().position(|run| 3 * run > 2 * runs.iter().sum::<usize>()),
        None => sizes.iter().position(|size| sizes.len() > 2 && 2 * size > sizes.iter().sum::<usize>()),
    }
}

/// Of several versions of the likeliest loop, the one with the plainest and widest loads.
fn fast_version(analysis: &Analysis, leading: &[LoopId]) -> Option<LoopId> {
    let is_version = |id: &&LoopId| **id == leading[0] || are_versions(analysis, **id, leading[0]);
    let mut versions = Vec::from_iter(leading.iter().take(MAX_LOOPS).filter(is_version).copied());
    versions.sort_by_key(|&id| Reverse((has_fixed_loads(analysis, id), widest_load(analysis, id))));
    Some(without_checks(analysis, *versions.first()?, &versions))
}

/// The versions of the likeliest loop whose loads are narrower than another's, as those for unaligned input are.
pub fn fallbacks(analysis: &Analysis) -> Vec<LoopId> {
    let leading = analysis.leading_loops();
    let Some(fast) = fast_version(analysis, leading) else { return Vec::new() };
    let is_fallback =
        |&id: &LoopId| widest_load(analysis, id) < widest_load(analysis, fast) && are_versions(analysis, id, fast);
    leading.iter().copied().take(MAX_LOOPS).filter(is_fallback).collect()
}

/// The loop that this one is the tail of, or else itself.
fn whole_tile_loop(analysis: &Analysis, id: LoopId) -> LoopId {
    let is_before = |&other: &LoopId| {
        let is_sibling = analysis.loops[other].parent == analysis.loops[id].parent
            && analysis.runs().loops[other].kind == LoopKind::Work;
        is_sibling
            && is_tail_of(analysis, id, other)
            && !analysis.fill_loops()[other]
            && !analysis.are_alternatives(id, other)
    };
    let is_unrolled = loads(analysis, id).count() >= UNROLLED_LOADS;
    is_unrolled.then(|| analysis.loops.indices().find(is_before)).flatten().unwrap_or(id)
}

/// What a sum over wide loads leaves over goes an element at a time, however far the compiler unrolls that.
fn is_tail_of(analysis: &Analysis, id: LoopId, other: LoopId) -> bool {
    let (shape, earlier) = (&analysis.loops[id], &analysis.loops[other]);
    let writes = |row: usize| {
        let effects = &analysis.rows[row].effects;
        effects.class == Class::GlobalMemory && effects.operation == Operation::Store
    };
    let [own_writes, earlier_writes] = [shape, earlier].map(|it| (it.header..=it.latch).any(writes));
    let part = if analysis.unrolling(id).is_some() || loads(analysis, id).count() > 2 * loads(analysis, other).count() {
        2
    } else {
        TAIL_PART
    };
    let is_narrow = (1..=widest_load(analysis, other) / part).contains(&widest_load(analysis, id));
    shape.header > earlier.latch
        && is_narrow
        && own_writes == earlier_writes
        && multiplies(analysis, id) == multiplies(analysis, other)
}

/// It does the other's work again for a ragged edge: an element at a time afterwards, or a whole tile under masks.
fn is_edge_of(analysis: &Analysis, id: LoopId, other: LoopId) -> bool {
    let [own, others] = [id, other].map(|id| Inventory::of_rows(analysis, analysis.longest_path(Some(id)).into_iter()));
    let products = |code: &Inventory<'_>| code.matrix_products();
    if products(&own) > 0 || products(&others) > 0 {
        let loads = |code: &Inventory<'_>| code.count(|it| it.unit == Unit::Memory);
        return (products(&own), loads(&own)) == (products(&others), loads(&others))
            && own.rows.len() > others.rows.len() * 5 / 4;
    }
    // It writes out what the other has gathered.
    let is_later = analysis.loops[id].header > analysis.loops[other].latch;
    if is_later
        && own.loaded_bytes == 0
        && own.barriers == 0
        && others.atomics > 0
        && own.count(|it| it.opcode == "ATOMS") == 0
    {
        return true;
    }
    let does_no_more = own.opcodes.iter().all(|it| others.opcodes.iter().any(|other| other.opcode == it.opcode));
    let [is_unrolled, is_other_unrolled] = [id, other].map(|id| analysis.unrolling(id).is_some());
    let is_smaller = 2 * own.rows.len() < others.rows.len()
        || (is_unrolled && !is_other_unrolled)
        || (own.barriers == 0 && others.barriers > 0);
    is_later && does_no_more && is_smaller && !analysis.is_counted(id)
}

/// A block runs one or the other.
fn are_versions(analysis: &Analysis, one: LoopId, other: LoopId) -> bool {
    let [own, others] = [one, other].map(|id| analysis.attendance(analysis.loops[id].header));
    analysis.are_alternatives(one, other)
        && !own.is_beside(others)
        && multiplies(analysis, one) == multiplies(analysis, other)
}

/// Of versions that do the same, the longer ones test bounds for the last tile.
fn without_checks(analysis: &Analysis, id: LoopId, versions: &[LoopId]) -> LoopId {
    let turn = |id: LoopId| analysis.longest_path(Some(id));
    let work = mix(analysis, &turn(id));
    let alike = versions.iter().copied().filter(|&other| mix(analysis, &turn(other)) == work);
    alike.min_by_key(|&other| turn(other).len()).unwrap_or(id)
}

fn multiplies(analysis: &Analysis, id: LoopId) -> bool {
    (analysis.loops[id].header..=analysis.loops[id].latch).any(|row| {
        analysis.rows[row].effects.class == Class::Tensor && analysis.instruction(row).syntax().opcode.ends_with("MMA")
    })
}

fn loads(analysis: &Analysis, id: LoopId) -> impl Iterator<Item = usize> {
    (analysis.loops[id].header..=analysis.loops[id].latch).filter(|&row| is_global_load(analysis, row))
}

fn has_fixed_loads(analysis: &Analysis, id: LoopId) -> bool {
    let is_fixed = |row| analysis.threads().pattern(row).is_some_and(|it| matches!(it.spacing, Spacing::Fixed(_)));
    loads(analysis, id).next().is_some() && loads(analysis, id).all(is_fixed)
}

fn widest_load(analysis: &Analysis, id: LoopId) -> u8 {
    loads(analysis, id).map(|row| access_bytes(&analysis.instruction(row).syntax())).max().unwrap_or(0)
}
