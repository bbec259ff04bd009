//! What is live at a row, grouped by where it came from.

use super::Insight;
use super::lines::SourceLine;
use crate::analysis::{Analysis, LoopId};
use crate::sass::{Reg, RegSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq)]
pub struct Group {
    pub registers: RegSet,
    pub line: Option<SourceLine>,
    /// The first instruction that made one of its values. `None` for values from before the listing.
    pub definition: Option<usize>,
    /// Those that hold a running sum.
    pub accumulators: RegSet,
    /// Those that wait, untouched, through the whole of `idle_loop`. Accumulators are left out:
    /// they wait through an inner loop because the outer one needs them, and cannot be moved.
    pub idle: RegSet,
    /// The outermost loop around the row through which any of them wait.
    pub idle_loop: Option<LoopId>,
}

impl Group {
    /// R1 has a group to itself.
    pub const fn is_stack_pointer(&self) -> bool {
        self.registers.contains(Reg::STACK_POINTER)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Line(SourceLine),
    Row(usize),
    Unknown,
    StackPointer,
}

impl Insight {
    /// Each general register that is occupied at `row` is in one group. Largest first.
    pub fn groups(&self, analysis: &Analysis, row: usize) -> Vec<Group> {
        let mut by_source: BTreeMap<Source, Vec<(Reg, Option<usize>)>> = BTreeMap::new();
        for (reg, origin) in self.makers(analysis, row) {
            let source = match origin {
                _ if reg == Reg::STACK_POINTER => Source::StackPointer,
                Some(made) => SourceLine::of(analysis, made).map_or(Source::Row(made), Source::Line),
                None => Source::Unknown,
            };
            by_source.entry(source).or_default().push((reg, origin));
        }
        let mut groups = Vec::from_iter(by_source.into_iter().map(|(source, values)| {
            let line = if let Source::Line(line) = source { Some(line) } else { None };
            Group { line, ..self.group(analysis, row, &values) }
        }));
        groups.sort_by_key(|group| (Reverse(group.registers.len()), group.is_stack_pointer()));
        groups
    }

    pub(super) fn group(&self, analysis: &Analysis, row: usize, values: &[(Reg, Option<usize>)]) -> Group {
        let registers: RegSet = values.iter().map(|&(reg, _)| reg).collect();
        let sums: RegSet = values
            .iter()
            .filter(|(_, made)| made.is_some_and(|made| self.accumulating[made]))
            .map(|&(reg, _)| reg)
            .collect();
        let waiting = |id: LoopId| (self.loops[id].idle & registers) - sums;
        // The outermost loop in which as many wait as in the innermost.
        let most = analysis.work_loops_around(row).map(|id| waiting(id).len()).max().filter(|&most| most > 0);
        let idle_loop = analysis.work_loops_around(row).filter(|&id| Some(waiting(id).len()) == most).last();
        Group {
            registers,
            definition: values.iter().filter_map(|&(_, made)| made).min(),
            accumulators: sums,
            line: None,
            idle: idle_loop.map_or(RegSet::EMPTY, waiting),
            idle_loop,
        }
    }
}
