//! Lines up the instructions of two builds of a kernel.

use super::lines::LineMap;
use super::shape::{Shape, shapes};
use crate::analysis::Analysis;
use crate::insight::produced;
use crate::sass::{Reg, RegSet};
use similar::{Algorithm, DiffOp};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    /// The same operation on the same values, in other registers.
    Renamed,
    Changed,
    Added,
    Removed,
}

impl Change {
    pub const fn is_real(self) -> bool {
        !matches!(self, Self::Same | Self::Renamed)
    }
}

/// One line of a side-by-side view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub change: Change,
}

pub struct Alignment {
    /// Every row of both kernels once, in order, but for the padding at the end.
    pub pairs: Vec<Pair>,
    pub lines: LineMap,
}

type Key = fn(&Shape) -> u64;

impl Alignment {
    pub fn of(old: &Analysis, new: &Analysis) -> Self {
        let before = shapes(old);
        let after = shapes(new);
        let by = |keys: &[Key]| {
            let mut matches = Vec::new();
            find_matches((&before, 0..before.len()), (&after, 0..after.len()), keys, &mut matches);
            matches
        };
        // Exact text places an insertion best, but misleads once the registers have been renumbered.
        let keys: [Key; 3] = [|shape| shape.exact, |shape| shape.outline, |shape| shape.opcode];
        let matches = by(if mostly_shared(&before, &after) { &keys } else { &keys[1..] });

        let mut partners: Vec<Option<usize>> = vec![None; old.rows.len()];
        for &(from, to) in &matches {
            partners[from] = Some(to);
        }
        let mut judge = Judge { old, new, partners: &partners, renames: HashMap::new() };
        let mut pairs = Vec::new();
        let mut next = (0, 0);
        for (from, to) in matches.iter().copied().chain([(before.len(), after.len())]) {
            pairs.extend((next.0..from).map(|row| Pair { old: Some(row), new: None, change: Change::Removed }));
            pairs.extend((next.1..to).map(|row| Pair { old: None, new: Some(row), change: Change::Added }));
            for row in next.0..from {
                judge.forget(produced(old, row), RegSet::EMPTY);
            }
            for row in next.1..to {
                judge.forget(RegSet::EMPTY, produced(new, row));
            }
            if let Some((a, b)) = before.get(from).zip(after.get(to)) {
                pairs.push(Pair { old: Some(from), new: Some(to), change: judge.compare((from, a), (to, b)) });
            }
            next = (from + 1, to + 1);
        }
        Self { lines: LineMap::of(old, new), pairs }
    }

    pub fn count(&self, change: Change) -> usize {
        self.pairs.iter().filter(|pair| pair.change == change).count()
    }

    /// Changed, added and removed instructions. Renaming is no change.
    pub fn real_changes(&self) -> usize {
        self.pairs.iter().filter(|pair| pair.change.is_real()).count()
    }

    /// The new row for a cursor on old `row`: its partner, or the nearest row from the same source line.
    pub fn carry(&self, old: &Analysis, row: usize, new: &Analysis) -> usize {
        let place = self.pairs.iter().position(|pair| pair.old == Some(row)).unwrap_or(self.pairs.len());
        let partner =
            self.pairs[place..].iter().find_map(|pair| pair.new).unwrap_or(row).min(new.rows.len().saturating_sub(1));
        let Some(location) = old.kernel.code.location(row) else { return partner };
        let Some(now) = self.lines.now(&location.into()).map(|line| line.location()) else { return partner };
        let on_line = |&candidate: &usize| {
            new.kernel
                .code
                .location(candidate)
                .is_some_and(|other| other.line == now.line && other.file_name() == now.file_name())
        };
        (0..new.rows.len()).filter(on_line).min_by_key(|candidate| candidate.abs_diff(partner)).unwrap_or(partner)
    }
}

fn mostly_shared(before: &[Shape], after: &[Shape]) -> bool {
    let mut unmatched: HashMap<u64, usize> = HashMap::new();
    for shape in before {
        *unmatched.entry(shape.exact).or_default() += 1;
    }
    let mut shared = 0;
    for shape in after {
        if let Some(left @ 1..) = unmatched.get_mut(&shape.exact) {
            *left -= 1;
            shared += 1;
        }
    }
    let same_outlines = before.len() == after.len() && before.iter().zip(after).all(|(a, b)| a.outline == b.outline);
    !same_outlines && shared * 4 >= before.len().min(after.len()) * 3
}

/// Matches rows by the first key, and what is left between those matches by the next.
fn find_matches(
    old: (&[Shape], Range<usize>),
    new: (&[Shape], Range<usize>),
    keys: &[Key],
    matches: &mut Vec<(usize, usize)>,
) {
    let Some((key, looser)) = keys.split_first() else { return };
    let keyed = |(shapes, rows): &(&[Shape], Range<usize>)| Vec::from_iter(shapes[rows.clone()].iter().map(key));
    for step in similar::capture_diff_slices(Algorithm::Myers, &keyed(&old), &keyed(&new)) {
        let shift = |rows: Range<usize>, by: usize| rows.start + by..rows.end + by;
        let from = shift(step.old_range(), old.1.start);
        let to = shift(step.new_range(), new.1.start);
        match step {
            DiffOp::Equal { .. } => matches.extend(from.zip(to)),
            DiffOp::Replace { .. } => find_matches((old.0, from), (new.0, to), looser, matches),
            DiffOp::Delete { .. } | DiffOp::Insert { .. } => {}
        }
    }
}

/// Tells a renaming from a change by following which new register holds each old one's value.
struct Judge<'a> {
    old: &'a Analysis,
    new: &'a Analysis,
    partners: &'a [Option<usize>],
    renames: HashMap<Reg, Reg>,
}

impl Judge<'_> {
    fn forget(&mut self, old: RegSet, new: RegSet) {
        self.renames.retain(|from, to| !old.contains(*from) && !new.contains(*to));
    }

    fn compare(&mut self, (from, a): (usize, &Shape), (to, b): (usize, &Shape)) -> Change {
        let before = &self.old.rows[from];
        let after = &self.new.rows[to];
        self.renames.retain(|old, new| before.live_in.contains(*old) && after.live_in.contains(*new));
        let operands = || a.registers.iter().copied().zip(b.registers.iter().copied());
        // A result is named first, so a register that is also read is a source the second time.
        let mut results =
            before.effects.writes - before.guard.and_then(|guard| guard.reg).map_or(RegSet::EMPTY, RegSet::from);
        let (written, read): (Vec<_>, Vec<_>) = operands().partition(|&(old, _)| {
            let is_result = results.contains(old);
            results -= old.into();
            is_result
        });
        // A register whose history is unknown cannot have become one that holds another known value.
        let same_values = read.iter().all(|(old, new)| match self.renames.get(old) {
            Some(known) => known == new,
            None => !self.renames.values().any(|taken| taken == new),
        });
        self.forget(produced(self.old, from), produced(self.new, to));
        if a.outline == b.outline {
            self.renames.extend(written);
        }

        let encodings = self.old.instruction(from).encoding.zip(self.new.instruction(to).encoding);
        if self.goes_elsewhere(from, to) {
            Change::Changed
        } else if a.exact == b.exact || encodings.is_some_and(|(old, new)| old == new) {
            Change::Same
        } else if a.outline == b.outline && same_values {
            Change::Renamed
        } else {
            Change::Changed
        }
    }

    /// Whether a branch's old target is still there, and the branch now lands before or after it.
    fn goes_elsewhere(&self, from: usize, to: usize) -> bool {
        let target = |analysis: &Analysis, row: usize| match &*analysis.instruction(row).targets {
            [only] => analysis.kernel.code.index_at(*only),
            _ => None,
        };
        let Some((old, new)) = target(self.old, from).zip(target(self.new, to)) else { return false };
        // Instructions added just before the target may now start it.
        let floor = self.partners[..old].iter().rev().take(64).flatten().next().map_or(0, |previous| previous + 1);
        self.partners[old].is_some_and(|partner| !(floor..=partner).contains(&new))
    }
}
