//! A difference between two builds, as spans: the verdict, and instructions side by side.

use super::text::{clipped, count, padded, span};
use super::{Role, Span, glyphs, highlight};
use crate::analysis::{Analysis, Figure, Ratio};
use crate::diff::{
    Alignment, Change, LineChange, OwnerChange, OwnerChanges, Pair, Quantity, Shift, Verdict, constants_differ,
};
use crate::insight::diagnoses::Kind;

/// `regs 146→80 ✓  spills 0→820 B ✗`. The marks tell better from worse without colour.
pub fn verdict(verdict: &Verdict) -> Vec<Span<'static>> {
    let mut parts = Vec::from_iter(verdict.shifts.iter().map(shift));
    if parts.is_empty() {
        parts = sameness(&verdict.steady).into_iter().map(|words| (words, Role::Plain)).collect();
    }
    parts.extend(verdict.findings.came.iter().map(|&kind| judged(format!("new: {}", finding(kind)), Some(false))));
    parts.extend(verdict.findings.went.iter().map(|&kind| judged(format!("gone: {}", finding(kind)), Some(true))));
    parts.extend(verdict.telling_time().map(time));
    let gap = |at: usize| if at == 0 { "" } else { "  " };
    parts.into_iter().enumerate().map(|(at, (words, role))| span(format!("{}{words}", gap(at)), role)).collect()
}

/// A verdict in lines of `width` cells, with no part cut in two.
pub fn verdict_lines(parts: &[Span<'static>], width: usize) -> Vec<Vec<Span<'static>>> {
    let mut lines: Vec<Vec<Span<'static>>> = Vec::new();
    for part in parts {
        match lines.last_mut() {
            Some(last) if last.iter().chain([part]).map(Span::width).sum::<usize>() <= width => last.push(part.clone()),
            _ => lines.push(vec![span(part.text.trim_start(), part.role)]),
        }
    }
    lines
}

const fn finding(kind: Kind) -> &'static str {
    match kind {
        Kind::CannotLaunch => "launch failure",
        Kind::BudgetOverflow => "setmaxnreg overflow",
        Kind::SerializedWgmma => "serialised wgmma",
        Kind::MeasuredSpills | Kind::LoopSpills | Kind::Spills => "spills",
        Kind::ParameterCopy => "parameter copy",
        Kind::LocalArray => "local array",
        Kind::Recursion => "recursion",
        Kind::GenericAccess => "generic accesses",
        Kind::UncoalescedAccess => "uncoalesced accesses",
        Kind::BankConflicts => "bank conflicts",
        Kind::Fp64 => "FP64",
        Kind::IdleValues => "idle values",
        Kind::CostlyCall => "costly call",
        Kind::CalleeRegisters => "callee sets regs",
        Kind::Occupancy => "occupancy step",
        Kind::Budget => "setmaxnreg",
        Kind::Pace | Kind::Calm => "nothing to change",
    }
}

fn shift(&Shift { quantity, old, new, is_better }: &Shift) -> (String, Role) {
    judged(format!("{} {}{}{}{}", quantity.name(), figure(old), glyphs::TO, figure(new), quantity.unit()), is_better)
}

/// `~0.85x`. Its second decimal would be noise far from 1.
pub fn times(ratio: f64) -> String {
    let decimals = if (0.75..1.25).contains(&ratio) || ratio < 0.25 { 2 } else { usize::from(ratio < 9.95) };
    format!("~{ratio:.decimals$}x")
}

fn time(ratio: Ratio) -> (String, Role) {
    let unit = if ratio.is_per_unit { " per unit of work" } else { "" };
    judged(format!("time {}{unit}", times(ratio.value)), ratio.is_faster())
}

fn judged(words: String, is_better: Option<bool>) -> (String, Role) {
    match is_better {
        Some(true) => (format!("{words} {}", glyphs::BETTER), Role::Good),
        Some(false) => (format!("{words} {}", glyphs::WORSE), Role::Warning),
        None => (words, Role::Plain),
    }
}

/// Only exact figures are called the same: `same registers and spills`, `blocks/SM <=8 in both`.
fn sameness(steady: &[Shift]) -> Vec<String> {
    let (exact, others): (Vec<&Shift>, Vec<&Shift>) = steady.iter().partition(|shift| shift.is_exact());
    let nouns = Vec::from_iter(exact.iter().map(|shift| match shift.quantity {
        Quantity::Registers => "registers",
        Quantity::Blocks | Quantity::Warps => "occupancy",
        other => other.name(),
    }));
    let same = match &nouns[..] {
        [] => None,
        [only] => Some(format!("same {only}")),
        [most @ .., last] => Some(format!("same {} and {last}", most.join(", "))),
    };
    let unsettled = others.iter().map(|Shift { quantity, new, .. }| match new {
        Some(new) => format!("{} {new}{} in both", quantity.name(), quantity.unit()),
        None => format!("{} ?", quantity.name()),
    });
    same.into_iter().chain(unsettled).collect()
}

fn figure(figure: Option<Figure<u32>>) -> String {
    figure.map_or_else(|| "?".to_owned(), |figure| figure.to_string())
}

/// `3 changed, 12 added, 40 only renamed`
pub fn tally(old: &Analysis, new: &Analysis, alignment: &Alignment) -> String {
    let kinds = [
        (Change::Changed, "changed"),
        (Change::Added, "added"),
        (Change::Removed, "removed"),
        (Change::Renamed, "only renamed"),
    ];
    let counts = kinds.map(|(change, word)| (alignment.count(change), word));
    let parts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    let has_other_constants = constants_differ(&old.kernel.code, &new.kernel.code);
    match alignment.real_changes() {
        _ if has_other_constants && parts.is_empty() => "constants changed, in the same instructions".to_owned(),
        _ if has_other_constants => format!("instructions: {}; constants changed", parts.join(", ")),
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
    let marked = |side: usize| change.peak[side].map(|peak| Figure::new(peak, change.peak_certainty[side]));
    match [marked(0), marked(1)] {
        [Some(old), Some(new)] if old.unmarked() != new.unmarked() => {
            spans.push(span(format!("  peak {old}{}{new}", glyphs::TO), role(new.unmarked() < old.unmarked())))
        }
        [None, Some(new)] => spans.push(span(format!("  new, peak {new}"), Role::Plain)),
        [Some(_), None] => spans.push(span("  no code now", Role::Plain)),
        _ => {}
    }
    let [old, new] = change.spill_bytes;
    let [before, after] = change.spill_certainty.map(|certainty| certainty.mark());
    let words = format!("  spills {before}{old}{}{after}{new} B", glyphs::TO);
    spans.extend((old != new).then(|| span(words, role(new < old))));
    spans
}

/// `bias 40→0`, `acc 64→49 (spilled 0→15)`
pub fn owner_change(change: &OwnerChange) -> String {
    let mut words = if change.names.is_empty() { "temporaries".to_owned() } else { change.names.join(" or ") };
    if let Some(function) = &change.function {
        words += &format!(" in {function}");
    }
    let [old, new] = change.held;
    words += &format!(" {}{}{}", old.registers, glyphs::TO, new.registers);
    if old.spill_slots + new.spill_slots > 0 {
        words += &format!(" (spilled {}{}{})", old.spill_slots, glyphs::TO, new.spill_slots);
    }
    words
}

/// `bias 40→0, rate 1→2`, for the `most` largest. `None` if nothing changed.
pub fn owners(owners: &OwnerChanges, most: usize) -> Option<String> {
    let mut parts = Vec::from_iter(owners.changes.iter().take(most).map(owner_change));
    let left_out = owners.changes.len() - parts.len();
    parts.extend((left_out > 0).then(|| format!("and {left_out} more")));
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub const fn owners_title(are_inferred: bool) -> &'static str {
    if are_inferred { "owners at the peak (inferred)" } else { "owners at the peak" }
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
