//! A difference between two builds, as spans: the verdict, and instructions side by side.

use super::text::{clipped, count, padded, span};
use super::{Role, Span, glyphs, highlight};
use crate::analysis::Analysis;
use crate::diff::{Alignment, Change, LineChange, Pair, Shift};

/// `regs 146→80 ✓  spills 0→820 B ✗`. The marks tell better from worse without colour.
pub fn verdict(shifts: &[Shift]) -> Vec<Span<'static>> {
    if shifts.is_empty() {
        return vec![span("same registers, spills and occupancy", Role::Plain)];
    }
    let spans = shifts.iter().enumerate().map(|(at, Shift { name, old, new, unit, is_better, .. })| {
        let (mark, role) = if *is_better { (glyphs::BETTER, Role::Good) } else { (glyphs::WORSE, Role::Warning) };
        span(format!("{}{name} {old}{}{new}{unit} {mark}", if at == 0 { "" } else { "  " }, glyphs::TO), role)
    });
    spans.collect()
}

/// `3 changed, 12 added, 40 only renamed`
pub fn tally(alignment: &Alignment) -> String {
    let kinds = [
        (Change::Changed, "changed"),
        (Change::Added, "added"),
        (Change::Removed, "removed"),
        (Change::Renamed, "only renamed"),
    ];
    let counts = kinds.map(|(change, word)| (alignment.count(change), word));
    let parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    match alignment.real_changes() {
        _ if parts.is_empty() => "unchanged".to_owned(),
        0 => format!("unchanged but for register names, in {}", count(alignment.count(Change::Renamed), "instruction")),
        _ => format!("instructions: {}", parts.join(", ")),
    }
}

/// `STL +110  LDL +95  MOV -3`
pub fn mix(changes: &[(String, [u32; 2])]) -> String {
    let parts = changes.iter().map(|(opcode, [old, new])| format!("{opcode} {:+}", i64::from(*new) - i64::from(*old)));
    Vec::from_iter(parts).join("  ")
}

/// `sgemm.cu:12  peak 116→78  spills 0→604 B`
pub fn line_change(change: &LineChange) -> Vec<Span<'static>> {
    let role = |is_better: bool| if is_better { Role::Good } else { Role::Warning };
    let mut spans = vec![span(change.line.to_string(), Role::Source)];
    match change.peak {
        [Some(old), Some(new)] if old != new => {
            spans.push(span(format!("  peak {old}{}{new}", glyphs::TO), role(new < old)))
        }
        [None, Some(new)] => spans.push(span(format!("  new, peak {new}"), Role::Plain)),
        [Some(_), None] => spans.push(span("  no code now", Role::Plain)),
        _ => {}
    }
    let [old, new] = change.spill_bytes;
    spans.extend((old != new).then(|| span(format!("  spills {old}{}{new} B", glyphs::TO), role(new < old))));
    spans
}

/// One line of `width` cells: the old instruction, a mark for the change, and the new one.
pub fn side_by_side<'a>(old: &'a Analysis, new: &'a Analysis, pair: Pair, width: usize) -> Vec<Span<'a>> {
    let (mark, role) = match pair.change {
        Change::Same => (" ", Role::Faint),
        Change::Renamed => ("~", Role::Faint),
        Change::Changed => ("!", Role::Warning),
        Change::Added => ("+", Role::Good),
        Change::Removed => ("-", Role::Error),
    };
    let cells = width.saturating_sub(3) / 2;
    let half = |analysis: &'a Analysis, row: Option<usize>, other: Option<&str>| {
        let Some(row) = row else { return vec![Span::blank(cells)] };
        let instruction = analysis.instruction(row);
        let mut spans = vec![
            span(format!("{:3} ", analysis.rows[row].live), Role::Faint),
            span(format!("{:04x} ", instruction.address), Role::Address),
        ];
        let others = other.map(highlight).unwrap_or_default();
        spans.extend(highlight(&instruction.text).into_iter().enumerate().map(|(at, token)| match pair.change {
            Change::Added | Change::Removed => Span { role, ..token },
            Change::Changed if others.get(at).is_none_or(|other| other.text != token.text) => {
                Span { role: Role::Match, ..token }
            }
            _ => token,
        }));
        padded(clipped(spans, cells), cells)
    };
    let text = |analysis: &'a Analysis, row: Option<usize>| row.map(|row| &*analysis.instruction(row).text);
    [
        half(old, pair.old, text(new, pair.new)),
        vec![span(format!(" {mark} "), role)],
        half(new, pair.new, text(old, pair.old)),
    ]
    .concat()
}
