//! A difference in brief: by opcode, and by source line.

use super::Alignment;
use crate::analysis::{Analysis, Certainty, Figure, Figures, Launch};
use crate::insight::{Insight, SourceLine};
use crate::sass::Class;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A build, with what is known of its values.
#[derive(Clone, Copy)]
pub struct Studied<'a> {
    pub analysis: &'a Analysis,
    pub insight: &'a Insight,
}

/// Each opcode whose count changed, with the old and new counts. The largest change first.
pub fn opcode_changes(old: &Analysis, new: &Analysis) -> Vec<(String, [u32; 2])> {
    count_changes([old, new], |analysis, row| Some(analysis.instruction(row).syntax().opcode))
}

/// The same for accesses and barriers with their modifiers, as a width or a cache policy matters and moves no figure.
pub fn access_changes(old: &Analysis, new: &Analysis) -> Vec<(String, [u32; 2])> {
    count_changes([old, new], |analysis, row| {
        let class = analysis.rows[row].effects.class;
        let is_access = matches!(class, Class::GlobalMemory | Class::SharedMemory | Class::GenericMemory | Class::Sync);
        is_access.then(|| analysis.instruction(row).syntax().mnemonic)
    })
}

fn count_changes(builds: [&Analysis; 2], name_of: fn(&Analysis, usize) -> Option<&str>) -> Vec<(String, [u32; 2])> {
    let mut counts: BTreeMap<&str, [u32; 2]> = BTreeMap::new();
    for (side, analysis) in builds.into_iter().enumerate() {
        let rows = (0..analysis.rows.len()).filter(|&row| analysis.rows[row].reachable);
        for name in rows.filter_map(|row| name_of(analysis, row)) {
            counts.entry(name).or_default()[side] += 1;
        }
    }
    let mut changes: Vec<_> =
        counts.into_iter().filter(|(_, [old, new])| old != new).map(|(name, both)| (name.to_owned(), both)).collect();
    changes.sort_by_key(|(_, [old, new])| Reverse(old.abs_diff(*new)));
    changes
}

/// The figures are old, then new. A peak is `None` in a build where the line has no code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineChange {
    /// As numbered in the new build, or in the old one if it has no code now.
    pub line: SourceLine,
    pub peak: [Option<u8>; 2],
    pub spill_bytes: [u32; 2],
    pub peak_certainty: [Certainty; 2],
    pub spill_certainty: [Certainty; 2],
}

/// The lines whose pressure or spills changed, the largest change first. Empty unless both builds have line info.
pub fn line_changes(before: Studied, after: Studied, alignment: &Alignment) -> Vec<LineChange> {
    let [old, new] = [before.analysis, after.analysis];
    if old.kernel.code.lines.is_empty() || new.kernel.code.lines.is_empty() {
        return Vec::new();
    }
    let peak_certainty = [old, new]
        .map(|build| Figures::untimed(build, Launch::default()).peak.map(Figure::certainty).unwrap_or_default());
    let spill_certainty =
        [old, new].map(|build| if build.has_exact_accesses { Certainty::Exact } else { Certainty::Inferred });
    // By file name, as the builds may come from two checkouts.
    let mut lines: BTreeMap<(String, Option<u32>), LineChange> = BTreeMap::new();
    for (side, build) in [(1, after), (0, before)] {
        for (line, (peak, spill_bytes)) in by_line(build) {
            let now = if side == 0 { alignment.lines.now(&line) } else { Some(line.clone()) };
            let number = now.as_ref().map(|now| now.line);
            let line = now.unwrap_or(line);
            let change = lines.entry((line.to_string(), number)).or_insert(LineChange {
                line,
                peak: [None; 2],
                spill_bytes: [0; 2],
                peak_certainty,
                spill_certainty,
            });
            change.peak[side] = change.peak[side].max(Some(peak));
            change.spill_bytes[side] += spill_bytes;
        }
    }
    let mut changes: Vec<LineChange> = lines
        .into_values()
        .filter(|change| change.peak[0] != change.peak[1] || change.spill_bytes[0] != change.spill_bytes[1])
        .collect();
    changes.sort_by_key(|change| {
        let peak = change.peak[0].zip(change.peak[1]).map_or(0, |(old, new)| old.abs_diff(new));
        (Reverse((change.spill_bytes[0].abs_diff(change.spill_bytes[1]), peak)), change.line.clone())
    });
    changes
}

/// Each line's peak, and the spill bytes of the values that it made. Every row and byte counts for one line.
fn by_line(Studied { analysis, insight }: Studied) -> BTreeMap<SourceLine, (u8, u32)> {
    let mut lines: BTreeMap<SourceLine, (u8, u32)> = BTreeMap::new();
    for (at, row) in analysis.rows.iter().enumerate().filter(|(_, row)| row.reachable) {
        if let Some(line) = SourceLine::of(analysis, at) {
            let (peak, _) = lines.entry(line).or_default();
            *peak = row.live.max(*peak);
        }
    }
    for (line, bytes) in insight.spills_by_origin(analysis) {
        lines.entry(line).or_default().1 += bytes;
    }
    lines
}
