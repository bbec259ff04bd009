//! Finds where each source line went in an edit. The old text is gone, so lines are known by their opcodes.

use crate::analysis::Analysis;
use crate::insight::SourceLine;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// What it costs to suppose that lines were inserted or deleted, against 1 for a pair of equal lines.
const SHIFT_COST: f32 = 0.6;
/// A line that left its neighbours behind must be this alike to be recognised.
const MOVED_LIKENESS: f32 = 0.9;
/// In a file with more pairs of lines than this, lines are taken to have stayed.
const MAX_PAIRS: usize = 1_000_000;

/// Each line of one file that has code, with its count of each opcode.
pub(super) type Mixes<'a> = BTreeMap<u32, BTreeMap<&'a str, f32>>;

/// By the old file's name, as the builds may come from two checkouts.
pub struct LineMap(HashMap<String, FileMap>);

struct FileMap {
    old: Arc<str>,
    new: Arc<str>,
    numbers: BTreeMap<u32, u32>,
}

impl LineMap {
    pub fn of(old: &Analysis, new: &Analysis) -> Self {
        let [before, after] = [old, new].map(mixes);
        let renamed = main_file(old).zip(main_file(new)).filter(|(_, new)| !before.contains_key(new));
        let files = before.iter().filter_map(|(&name, (old, from))| {
            let (new, to) = after.get(name).or_else(|| after.get(renamed.filter(|&(old, _)| old == name)?.1))?;
            Some((name.to_owned(), FileMap { old: old.clone(), new: new.clone(), numbers: pair(from, to) }))
        });
        Self(files.collect())
    }

    /// Where an old line is in the new build. `None` if it has no code any more.
    pub fn now(&self, old: &SourceLine) -> Option<SourceLine> {
        let file = self.0.get(old.location().file_name())?;
        Some(SourceLine { file: file.new.clone(), line: *file.numbers.get(&old.line)? })
    }

    /// What the old build calls the file of a new line.
    pub fn old_file(&self, new: &SourceLine) -> Option<&str> {
        self.0.values().find(|file| file.new == new.file).map(|file| &*file.old)
    }
}

/// The name of the file that the kernel itself is written in.
fn main_file(analysis: &Analysis) -> Option<&str> {
    let code = &analysis.kernel.code;
    let first = code.instructions.iter().find_map(|instruction| instruction.location)?;
    Some(code.lines.chain(first).last()?.file_name())
}

/// By file name, with the file's path.
fn mixes(analysis: &Analysis) -> HashMap<&str, (Arc<str>, Mixes<'_>)> {
    let mut files: HashMap<&str, (Arc<str>, Mixes)> = HashMap::new();
    for (instruction, row) in
        analysis.kernel.code.instructions.iter().zip(&analysis.rows).filter(|(_, row)| row.reachable)
    {
        // Spills land on any line, and so say little about one.
        let weight = if row.memory.is_some_and(|access| access.is_spill()) { 0.01 } else { 1.0 };
        let opcode = instruction.syntax().opcode;
        for location in instruction.location.into_iter().flat_map(|id| analysis.kernel.code.lines.chain(id)) {
            let (_, lines) = files.entry(location.file_name()).or_insert_with(|| (location.file.clone(), Mixes::new()));
            let mix = lines.entry(location.line).or_default();
            *mix.entry(opcode).or_default() += weight;
        }
    }
    files
}

/// From 0 to 1, and blind to size, so that a line unrolled further is still itself.
fn likeness(a: &BTreeMap<&str, f32>, b: &BTreeMap<&str, f32>) -> f32 {
    let product = |a: &BTreeMap<&str, f32>, b: &BTreeMap<&str, f32>| -> f32 {
        a.iter().filter_map(|(opcode, count)| Some(count * b.get(opcode)?)).sum()
    };
    product(a, b) / (product(a, a) * product(b, b)).sqrt()
}

pub(super) fn pair(old: &Mixes<'_>, new: &Mixes<'_>) -> BTreeMap<u32, u32> {
    if old.keys().eq(new.keys()) || old.len() * new.len() > MAX_PAIRS {
        return old.keys().filter(|line| new.contains_key(line)).map(|&line| (line, line)).collect();
    }
    let mut pairs = pair_in_order(old, new);
    let mut free: Vec<u32> = new.keys().copied().filter(|line| !pairs.values().any(|taken| taken == line)).collect();
    for (&line, mix) in old {
        if !pairs.contains_key(&line)
            && let Some(at) = free.iter().position(|other| likeness(mix, &new[other]) >= MOVED_LIKENESS)
        {
            pairs.insert(line, free.remove(at));
        }
    }
    pairs
}

/// A run of pairs, by its score and the position of its last pair.
type Run = (f32, Option<usize>);

/// The most alike pairs that keep their order, with as few changes of offset as will do.
fn pair_in_order(old: &Mixes<'_>, new: &Mixes<'_>) -> BTreeMap<u32, u32> {
    let better = |a: Run, b: Run| if b.0 > a.0 { b } else { a };
    let mut steps: Vec<((u32, u32), Option<usize>)> = Vec::new();
    let mut by_offset: HashMap<i64, Run> = HashMap::from([(0, (0.0, None))]);
    // The best run among the old lines so far and the first few new lines, for each number of those.
    let mut within: Vec<Run> = vec![(0.0, None); new.len() + 1];
    for (&from, mix) in old {
        let before = within.clone();
        for (at, (&to, other)) in new.iter().enumerate() {
            let offset = i64::from(to) - i64::from(from);
            let shifted = (before[at].0 - SHIFT_COST, before[at].1);
            let (score, previous) = by_offset.get(&offset).map_or(shifted, |&same| better(same, shifted));
            // Even unlike lines are paired where their neighbours are.
            let run = (score + likeness(mix, other).max(0.01), Some(steps.len()));
            steps.push(((from, to), previous));
            by_offset.insert(offset, run);
            within[at + 1] = better(better(before[at + 1], within[at]), run);
        }
    }
    std::iter::successors(within[new.len()].1, |&at| steps[at].1).map(|at| steps[at].0).collect()
}
