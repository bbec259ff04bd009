//! The code that stands for a kernel: a path through its chief loops, or through all of it.

use super::Inventory;
use crate::analysis::{Analysis, Crew, LoopId, LoopKind, Spacing, Trips, Unit};
use crate::sass::{Class, Operation, access_bytes};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// More would say the same again.
const MAX_LOOPS: usize = 4;
/// With more in a turn, their waits overlap.
const MAX_CHASING_LOADS: usize = 4;
/// What one warp does alone is not set apart if it is less than one part in this many.
const LONE_PART: usize = 8;
/// A loop whose loads are this many times as narrow as another's may do its tail.
const TAIL_PART: u8 = 4;
/// The same as for one warp, for what a few lanes do.
const THIN_PART: usize = 4;

pub struct Work<'a> {
    /// Those that one thread may all run, the likeliest first.
    pub loops: Vec<LoopId>,
    pub has_more_loops: bool,
    /// Chief loops on other paths.
    pub alternatives: Vec<LoopId>,
    pub code: Inventory<'a>,
    /// Who runs that.
    pub crew: Crew,
    /// What one warp or thread does besides, on the same path.
    pub lone_rows: Vec<usize>,
    pub lone_crew: Crew,
    /// The inner loops that fill shared memory, which the path leaves out.
    pub fills: usize,
    /// The usual code that the path goes round.
    pub bypassed: usize,
}

impl<'a> Work<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let leading = analysis.leading_loops();
        let mut loops: Vec<LoopId> = Vec::new();
        let mut alternatives = Vec::new();
        // Of several versions of a loop, the one with the plainest and widest loads is the fast path.
        let is_version = |id: &&LoopId| **id == leading[0] || are_versions(analysis, **id, leading[0]);
        let mut versions = Vec::from_iter(leading.iter().take(MAX_LOOPS).filter(is_version).copied());
        versions.sort_by_key(|&id| Reverse(directness(analysis, id)));
        let first = versions.first().map(|&first| without_checks(analysis, first, &versions));
        for id in first.into_iter().chain(leading.iter().copied().filter(|&id| Some(id) != first).take(4 * MAX_LOOPS)) {
            match loops.iter().find(|&&other| analysis.are_alternatives(id, other)) {
                Some(_) => alternatives.push(id),
                None => loops.push(id),
            }
        }
        let widest = loops.iter().map(|&id| directness(analysis, id).1).max().unwrap_or(0);
        // What a loop of wide loads leaves over goes an element at a time, however far the compiler unrolls that.
        let is_tail = |id: LoopId| {
            (1..=widest / TAIL_PART).contains(&directness(analysis, id).1)
                && analysis.unrolling(id).is_some_and(|it| it > 1)
        };
        loops.retain(|&id| !is_tail(id));
        let has_more_loops = loops.len() > MAX_LOOPS;
        loops.truncate(MAX_LOOPS);
        let scopes = if loops.is_empty() { vec![None] } else { loops.iter().copied().map(Some).collect() };
        let mut path = Vec::from_iter(scopes.into_iter().flat_map(|scope| analysis.longest_path(scope)));
        path.sort_unstable();
        let is_in = |&row: &usize| loops.is_empty() || analysis.loops_around(row).any(|id| loops.contains(&id));
        let usual = (0..analysis.rows.len()).filter(is_in).filter(|&row| analysis.does_work(row)).count();
        let bypassed = usual.saturating_sub(path.len());
        let fills = leave_out_fills(analysis, &mut path);
        leave_out_unrolled_copies(analysis, &loops, &mut path);
        // One thread starts a bulk copy or a product in tensor memory for the whole block.
        let is_for_all = |row: usize| {
            let is_started = matches!(analysis.rows[row].effects.class, Class::Tensor | Class::GlobalMemory)
                && analysis.instruction(row).syntax().opcode.starts_with('U');
            is_started || analysis.crew(row) == Crew::Many
        };
        let (mut rows, mut lone_rows): (Vec<usize>, Vec<usize>) = path.iter().partition(|&&row| is_for_all(row));
        let lone_crew = lone_rows.iter().map(|&row| analysis.crew(row)).max().unwrap_or(Crew::Many);
        // The rest of the block may only find out that it has nothing to do.
        let is_all_lone = !rows.iter().any(|&row| is_data_access(analysis, row));
        let crew = if is_all_lone { lone_crew } else { Crew::Many };
        if is_all_lone || LONE_PART * lone_rows.len() < rows.len() {
            (rows, lone_rows) = (path, Vec::new());
        }
        let code = Inventory::of_rows(analysis, rows.into_iter());
        Self { loops, has_more_loops, alternatives, code, crew, lone_rows, lone_crew, fills, bypassed }
    }

    /// The rows of one turn, with one of each loop inside it.
    pub fn turn(analysis: &Analysis, id: LoopId) -> Vec<usize> {
        let mut path = analysis.longest_path(Some(id));
        leave_out_unrolled_copies(analysis, &[id], &mut path);
        path
    }

    /// Each turn of its loop must wait for the loads of the one before, as in a search.
    pub fn chases(&self, analysis: &Analysis) -> bool {
        let is_load = |&&row: &&usize| {
            let effects = &analysis.rows[row].effects;
            effects.operation == Operation::Load && matches!(effects.class, Class::GlobalMemory | Class::GenericMemory)
        };
        let loads = Vec::from_iter(self.code.rows.iter().filter(is_load));
        let is_chasing = (1..=MAX_CHASING_LOADS).contains(&loads.len())
            && loads.into_iter().all(|row| analysis.threads().chasers.contains(row));
        self.loops.len() == 1 && self.code.barriers == 0 && is_chasing
    }

    /// The loops on its path, apart from the chief ones.
    pub fn inner_loops(&self, analysis: &Analysis) -> Vec<LoopId> {
        let is_counted = |&id: &LoopId| {
            let is_work = analysis.runs().loops[id].kind == LoopKind::Work;
            is_work && !self.loops.contains(&id) && self.code.rows.binary_search(&analysis.loops[id].latch).is_ok()
        };
        analysis.loops.indices().filter(is_counted).collect()
    }

    /// Those of them in which each load's address depends on the last load, if they have most of its loads.
    pub fn searches(&self, analysis: &Analysis) -> Vec<LoopId> {
        let chasers = analysis.threads().chasers.iter().filter_map(|&row| analysis.rows[row].innermost_loop);
        let chasing = BTreeSet::from_iter(chasers);
        let searches = Vec::from_iter(self.inner_loops(analysis).into_iter().filter(|id| chasing.contains(id)));
        let loads = self.code.count(|it| it.unit == Unit::Memory && it.operation == Operation::Load);
        if 2 * searches.len() > loads { searches } else { Vec::new() }
    }

    /// A loop beside its main one, with a longer turn but likely fewer of them.
    pub fn longer_neighbour(&self, analysis: &Analysis) -> Option<LoopId> {
        let &[main] = &self.loops[..] else { return None };
        let (around, fills) = (analysis.loops[main].parent?, analysis.fill_loops());
        let is_longer = |&id: &LoopId| {
            let is_beside = analysis.loops[id].parent == Some(around) && !analysis.are_alternatives(id, main);
            is_beside && id != main && !fills[id] && analysis.longest_path(Some(id)).len() > 2 * self.code.rows.len()
        };
        analysis.loops.indices().find(is_longer)
    }

    /// Much of it is for a few lanes of each warp, which the rest wait for.
    pub fn thin_rows(&self, analysis: &Analysis) -> Vec<usize> {
        let is_thin = |&row: &usize| analysis.attendance(row).is_thin;
        let rows = Vec::from_iter(self.code.rows.iter().copied().filter(is_thin));
        if THIN_PART * rows.len() >= self.code.rows.len() { rows } else { Vec::new() }
    }

    /// Each turn of its outermost loops both loads and stores.
    pub fn goes_in_steps(&self, analysis: &Analysis) -> bool {
        let has = |operation| self.code.count(|it| it.unit == Unit::Memory && it.operation == operation) > 0;
        let is_outermost = |&id: &LoopId| analysis.loops[id].parent.is_none();
        !self.loops.is_empty() && self.loops.iter().all(is_outermost) && has(Operation::Load) && has(Operation::Store)
    }

    /// A good part of each turn of its loop is one thread's, while the others stand at a barrier.
    pub fn takes_turns(&self) -> bool {
        let waits = self.loops.len() == 1 && self.code.barriers > 0 && self.lone_crew == Crew::OneThread;
        waits && 2 * self.lone_rows.len() >= self.code.rows.len()
    }
}

/// Unrolled, they come with leftovers of every length, of which few run. Returns how many loops there were.
fn leave_out_fills(analysis: &Analysis, path: &mut Vec<usize>) -> usize {
    let is_fill = analysis.fill_loops();
    let is_open = |id: LoopId| !matches!(analysis.runs().loops[id].trips, Trips::Constant(_));
    let fill_of = |row: usize| analysis.rows[row].innermost_loop.filter(|&id| is_fill[id] && is_open(id));
    let fills = BTreeSet::from_iter(path.iter().filter_map(|&row| fill_of(row)));
    let only_fills = |rows: &&[usize]| {
        let code = Inventory::of_rows(analysis, rows.iter().copied());
        let copies = code.count(|it| matches!(it.opcode, "LDG" | "LD" | "STS" | "LDGSTS"));
        fill_of(rows[0]).is_some() || (copies > 0 && copies == code.count(|_| true) && code.barriers == 0)
    };
    let blocks = path.chunk_by(|&one, &next| analysis.graph.block_of(one) == analysis.graph.block_of(next));
    let blocks = Vec::from_iter(blocks);
    let span = blocks.iter().position(only_fills).unwrap_or(0)..blocks.iter().rposition(only_fills).unwrap_or(0);
    let only_prepares = |at: usize| {
        let code = Inventory::of_rows(analysis, blocks[at].iter().copied());
        span.contains(&at) && code.opcodes.is_empty() && code.barriers == 0
    };
    let kept = (0..blocks.len()).filter(|&at| !only_fills(&blocks[at]) && !only_prepares(at));
    let rest = Vec::from_iter(kept.flat_map(|at| blocks[at]).copied());
    let works = rest.iter().any(|&row| is_data_access(analysis, row));
    if fills.is_empty() || !works {
        return 0;
    }
    *path = rest;
    fills.len()
}

/// The compiler unrolls a loop of unknown count to several lengths, of which few run. One turn stands for them all.
fn leave_out_unrolled_copies(analysis: &Analysis, chief: &[LoopId], path: &mut Vec<usize>) {
    let blocks = path.chunk_by(|&one, &next| analysis.graph.block_of(one) == analysis.graph.block_of(next));
    let blocks = Vec::from_iter(blocks.map(|rows| (rows, mix(analysis, rows))).filter(|(_, mix)| !mix.is_empty()));
    let is_turn = |rows: &[usize]| {
        let last = rows[rows.len() - 1];
        let is_whole = |&id: &LoopId| analysis.loops[id].latch == last && analysis.loops[id].header == rows[0];
        let is_open =
            |&id: &LoopId| !chief.contains(&id) && !matches!(analysis.runs().loops[id].trips, Trips::Constant(_));
        analysis.rows[last].innermost_loop.filter(is_whole).is_some_and(|id| is_open(&id))
    };
    let mut copies = BTreeSet::<usize>::new();
    for forms in blocks.chunk_by(|(_, one), (_, next)| are_in_proportion(one, next)) {
        let turns = forms.iter().filter(|(rows, _)| is_turn(rows));
        let Some((kept, _)) = turns.min_by_key(|(rows, _)| rows.len()) else { continue };
        let is_copy = |rows: &&[usize]| mix(analysis, rows) != mix(analysis, kept);
        copies.extend(forms.iter().map(|(rows, _)| *rows).filter(is_copy).flatten());
    }
    path.retain(|row| !copies.contains(row));
}

/// Accesses and floating point, by mnemonic.
fn mix<'a>(analysis: &'a Analysis, rows: &[usize]) -> BTreeMap<&'a str, usize> {
    let counts = |&&row: &&usize| {
        is_data_access(analysis, row)
            || matches!(analysis.rows[row].effects.class, Class::Float | Class::Double | Class::Tensor)
    };
    let mut mix = BTreeMap::new();
    rows.iter()
        .filter(counts)
        .for_each(|&row| *mix.entry(analysis.instruction(row).syntax().mnemonic).or_default() += 1);
    mix
}

fn are_in_proportion(one: &BTreeMap<&str, usize>, other: &BTreeMap<&str, usize>) -> bool {
    let [own, others] = [one, other].map(|mix| mix.values().sum::<usize>());
    one.keys().eq(other.keys()) && one.values().zip(other.values()).all(|(one, other)| one * others == other * own)
}

/// A block runs one or the other.
fn are_versions(analysis: &Analysis, one: LoopId, other: LoopId) -> bool {
    let [own, others] = [one, other].map(|id| analysis.attendance(analysis.loops[id].header));
    analysis.are_alternatives(one, other) && !own.is_beside(others)
}

/// Of versions that do the same, the longer ones test bounds for the last tile.
fn without_checks(analysis: &Analysis, id: LoopId, versions: &[LoopId]) -> LoopId {
    let turn = |id: LoopId| analysis.longest_path(Some(id));
    let work = mix(analysis, &turn(id));
    let alike = versions.iter().copied().filter(|&other| mix(analysis, &turn(other)) == work);
    alike.min_by_key(|&other| turn(other).len()).unwrap_or(id)
}

fn is_data_access(analysis: &Analysis, row: usize) -> bool {
    let effects = &analysis.rows[row].effects;
    effects.operation.accesses_memory() && !matches!(effects.class, Class::ConstantMemory | Class::Uniform)
}

/// Of its global loads: whether they are known to be in a row, and the widest.
fn directness(analysis: &Analysis, id: LoopId) -> (bool, u8) {
    let is_load = |&row: &usize| {
        let effects = &analysis.rows[row].effects;
        matches!(effects.class, Class::GlobalMemory | Class::GenericMemory) && effects.operation == Operation::Load
    };
    let loads = || (analysis.loops[id].header..=analysis.loops[id].latch).filter(is_load);
    let is_fixed =
        |row: usize| analysis.threads().pattern(row).is_some_and(|it| matches!(it.spacing, Spacing::Fixed(_)));
    let widest = loads().map(|row| access_bytes(&analysis.instruction(row).syntax())).max();
    (widest.is_some() && loads().all(is_fixed), widest.unwrap_or(0))
}
