//! What to leave out of a path, so that its counts are those of a usual run.

use crate::analysis::{Analysis, LoopId, Unit};
use crate::insight::Inventory;
use crate::sass::{Class, Operation, RegFile};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Unrolled, they come with leftovers of every length, of which few run. Returns whether it left any out.
pub fn leave_out_fills(analysis: &Analysis, path: &mut Vec<usize>) -> bool {
    let is_fill = analysis.fill_loops();
    let is_open = |id: LoopId| !analysis.is_counted(id);
    let fill_of = |row: usize| analysis.rows[row].innermost_loop.filter(|&id| is_fill[id] && is_open(id));
    if path.iter().all(|&row| fill_of(row).is_none()) {
        return false;
    }
    let only_fills = |rows: &&[usize]| {
        let code = Inventory::of_rows(analysis, rows.iter().copied());
        let copies = code.count(|it| matches!(it.opcode, "LDG" | "LD" | "STS" | "LDGSTS"));
        // A fill may scale or conjugate what it copies.
        let only_copies = copies == code.count(|it| matches!(it.unit, Unit::Memory | Unit::Shared))
            && 2 * copies >= code.count(|_| true);
        fill_of(rows[0]).is_some() || (copies > 0 && only_copies && code.barriers == 0)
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
    let works = rest.iter().any(|&row| analysis.is_data_access(row));
    if !works {
        return false;
    }
    *path = rest;
    true
}

/// The compiler unrolls a loop of unknown count to several lengths, of which few run. One turn stands for them all.
pub fn leave_out_unrolled_copies(analysis: &Analysis, chief: &[LoopId], path: &mut Vec<usize>) {
    let blocks = path.chunk_by(|&one, &next| analysis.graph.block_of(one) == analysis.graph.block_of(next));
    let blocks = Vec::from_iter(blocks.map(|rows| (rows, mix(analysis, rows))).filter(|(_, mix)| !mix.is_empty()));
    let is_turn = |rows: &[usize]| {
        let last = rows[rows.len() - 1];
        let is_whole = |&id: &LoopId| analysis.loops[id].latch == last && analysis.loops[id].header == rows[0];
        let is_open = |&id: &LoopId| !chief.contains(&id) && !analysis.is_counted(id);
        analysis.rows[last].innermost_loop.filter(is_whole).is_some_and(|id| is_open(&id))
    };
    let mut copies = BTreeSet::<usize>::new();
    for forms in blocks.chunk_by(|(_, one), (_, next)| are_in_proportion(one, next)) {
        // Loads of one kind and nothing else are too little to know a copy by.
        let turns = forms.iter().filter(|(rows, mix)| is_turn(rows) && mix.len() > 1);
        let Some((kept, _)) = turns.min_by_key(|(rows, _)| rows.len()) else { continue };
        let is_copy = |rows: &&[usize]| mix(analysis, rows) != mix(analysis, kept);
        copies.extend(forms.iter().map(|(rows, _)| *rows).filter(is_copy).flatten());
    }
    path.retain(|row| !copies.contains(row));
}

/// Accesses and floating point, by mnemonic.
pub fn mix<'a>(analysis: &'a Analysis, rows: &[usize]) -> BTreeMap<&'a str, usize> {
    let counts = |&&row: &&usize| {
        analysis.is_data_access(row)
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

/// Beside stores of data, those that one lane makes, or only the first block, are of flags and totals.
pub fn leave_out_flags(analysis: &Analysis, path: &mut Vec<usize>) {
    let is_store = |row: usize| is_global(analysis, row) && analysis.rows[row].effects.operation == Operation::Store;
    let is_flag = |row: usize| analysis.threads().visits[row].is_some_and(|it| it.pattern.lanes == 1 || !it.is_usual);
    if path.iter().any(|&row| is_store(row) && !is_flag(row)) {
        path.retain(|&row| !is_store(row) || !is_flag(row));
    }
}

/// Of accesses of one kind under a predicate and under its opposite, a thread makes only those of one side.
pub fn leave_out_other_sides(analysis: &Analysis, path: &mut Vec<usize>) {
    let mut written_at = HashMap::new();
    let mut sides: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
    for &at in path.iter() {
        let row = &analysis.rows[at];
        let guard = row.guard.filter(|_| analysis.is_data_access(at));
        if let Some((reg, is_negated)) = guard.and_then(|guard| Some((guard.reg?, guard.negated))) {
            let kind = (reg, written_at.get(&reg).copied(), analysis.instruction(at).syntax().opcode);
            sides.entry(kind).or_default()[usize::from(is_negated)].push(at);
        }
        written_at.extend(row.effects.writes.only(RegFile::P).iter().map(|reg| (reg, at)));
    }
    let fewer = sides.into_values().flat_map(|[one, other]| if other.len() <= one.len() { other } else { one });
    let skipped = BTreeSet::from_iter(fewer);
    path.retain(|row| !skipped.contains(row));
}

fn is_global(analysis: &Analysis, row: usize) -> bool {
    matches!(analysis.rows[row].effects.class, Class::GlobalMemory | Class::GenericMemory)
}

pub fn is_global_load(analysis: &Analysis, row: usize) -> bool {
    is_global(analysis, row) && analysis.rows[row].effects.operation == Operation::Load
}
