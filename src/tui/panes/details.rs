//! The Row tab: what the cursor's instruction does, the register file around it, and the peaks.

use crate::explain::{Note, instruction_notes};
use crate::listing::{Fill, Pick, Role, Span, glyphs};
use crate::sass::{Reg, RegFile, RegSet};
use crate::tui::kernel_view::KernelView;
use crate::tui::peaks::describe_peak;
use crate::tui::text::{self, Spans, span};

const MAX_PEAKS: usize = 12;
/// For the names in front of values.
const NAME_WIDTH: usize = 8;
/// The instruction takes this many lines even when it needs fewer, so that the map below keeps still.
const INSTRUCTION_LINES: usize = 14;

pub fn notes(view: &KernelView, at: usize, width: usize) -> Vec<Note> {
    let mut notes = instruction_notes(view.analysis(), at, width);
    notes.resize(INSTRUCTION_LINES.max(notes.len() + 1), Note::default());
    notes.extend(live(view, at, width).into_iter().chain(names(view, at, width)).map(prose));
    notes.push(Note::default());
    notes.extend(peaks(view, width));
    notes
}

/// What goes above the live groups: their total, and the map if it leaves them most of `height`.
pub fn heading(view: &KernelView, at: usize, width: usize, height: usize) -> Vec<Note> {
    let mut lines = live(view, at, width);
    lines.truncate(1 + view.listing.lane_count().div_ceil(registers_per_line(width)));
    lines.push(Vec::new());
    if lines.len() * 3 > height {
        lines.truncate(1);
    }
    lines.into_iter().map(prose).collect()
}

fn prose(spans: Spans<'static>) -> Note {
    Note { spans, ..Note::default() }
}

fn registers_per_line(width: usize) -> usize {
    [64, 32, 16].into_iter().find(|count| 4 + count / 8 * 9 <= width).unwrap_or(8)
}

/// A name, and a value that wraps beside it.
fn fact(name: &str, value: &str, role: Role, width: usize) -> Vec<Spans<'static>> {
    let mut lines = text::wrap(value, role, width.saturating_sub(NAME_WIDTH).max(1));
    for (number, line) in lines.iter_mut().enumerate() {
        line.insert(0, span(format!("{:NAME_WIDTH$}", if number == 0 { name } else { "" }), Role::Faint));
    }
    lines
}

fn registers(name: &str, set: RegSet, role: Role, width: usize) -> Vec<Spans<'static>> {
    if set.is_empty() { fact(name, "none", Role::Faint, width) } else { fact(name, &set.to_string(), role, width) }
}

/// A map of the register file, eight to a group.
fn live(view: &KernelView, at: usize, width: usize) -> Vec<Spans<'static>> {
    let row = &view.analysis().rows[at];
    let count = view.listing.lane_count();
    let per_line = registers_per_line(width);
    let picked = view.pick.as_ref().map_or(RegSet::EMPTY, |pick| pick.registers(at));
    let bands = view.listing.owners.bands(view.pick.as_ref().and_then(Pick::owner));
    let role = |reg: Reg| {
        let owner = view.study.insight.owners.of_register(at, reg);
        match bands.iter().find(|&&(_, banded)| Some(banded) == owner) {
            Some(&(fill, _)) => Role::Band(fill),
            None if bands.is_empty() => Role::Heat(view.listing.heat(at)),
            None => Role::Faint,
        }
    };
    let cell = |reg: Reg| {
        let cell = match (row.effects.writes.contains(reg), row.effects.reads.contains(reg)) {
            _ if !row.occupied.contains(reg) => Span::new(glyphs::DOT, Role::Faint),
            (true, true) => Span::new("x", Role::Strong),
            (true, false) => Span::new("^", Role::Strong),
            (false, true) => Span::new("v", Role::Strong),
            (false, false) => Span::new(glyphs::SQUARE, role(reg)),
        };
        match picked.contains(reg) {
            true if cell.role == Role::Band(Fill::Picked) => Fill::Picked.swatch(),
            true => Span { role: Role::Picked, ..cell },
            false => cell,
        }
    };
    let budget = row.budget.map(u32::from).or(view.analysis().kernel.info.registers);
    let budget = budget.map(|registers| format!(" of {registers}")).unwrap_or_default();
    let mut lines = vec![vec![span(format!("Live at {}: {}{budget}", view.address(at), row.live), Role::Strong)]];
    for first in (0..count).step_by(per_line) {
        let mut line = vec![span(format!("R{first:<3}"), Role::Faint)];
        for reg in (first..count.min(first + per_line)).filter_map(|number| Reg::new(RegFile::R, number as u32)) {
            line.extend(reg.number().is_multiple_of(8).then(|| Span::blank(1)));
            line.push(cell(reg));
        }
        lines.push(line);
    }
    lines.extend(registers("uniform", row.occupied.only(RegFile::UR), Role::Uniform, width));
    lines.extend(registers(
        "preds",
        row.occupied.only(RegFile::P) | row.occupied.only(RegFile::UP),
        Role::Predicate,
        width,
    ));
    lines
}

/// The names of the row's own registers, or in a -G build, of all that hold a variable.
fn names(view: &KernelView, at: usize, width: usize) -> Vec<Spans<'static>> {
    let code = &view.analysis().kernel.code;
    let row = &view.analysis().rows[at];
    let is_declared = |reg: Reg| !code.variables.names(code.instructions[at].address, reg).is_empty();
    let is_wanted = |&reg: &Reg| match code.variables.is_empty() {
        true => (row.effects.writes | row.effects.reads).contains(reg),
        false => is_declared(reg),
    };
    let mut named: Vec<(String, RegSet)> = Vec::new();
    for (reg, name) in row.occupied.iter().filter(is_wanted).filter_map(|reg| Some((reg, view.name(at, reg)?))) {
        match named.iter_mut().find(|(known, _)| *known == name) {
            Some((_, registers)) => registers.insert(reg),
            None => named.push((name, reg.into())),
        }
    }
    let title = if code.variables.is_empty() { "likely" } else { "names" };
    let lines = named.iter().enumerate().flat_map(|(index, (name, registers))| {
        fact(if index == 0 { title } else { "" }, &format!("{registers}: {name}"), Role::Source, width)
    });
    lines.collect()
}

fn peaks(view: &KernelView, width: usize) -> Vec<Note> {
    let peaks = &view.analysis().peaks;
    let title = match peaks.len() {
        ..=MAX_PEAKS => "Peaks".to_owned(),
        count => format!("Peaks: the highest {MAX_PEAKS} of {count}"),
    };
    let entries = peaks.iter().take(MAX_PEAKS).map(|&peak| {
        let mut spans = describe_peak(view, peak, if width < 64 { 3 } else { 8 });
        while text::width(&spans) > width {
            spans.pop();
        }
        Note { spans, row: Some(peak.row), ..Note::default() }
    });
    std::iter::once(prose(vec![span(title, Role::Strong)])).chain(entries).collect()
}
