//! Which columns a listing has, and which of them give way when space is short.

use super::highlight::guard_length;
use super::{Listing, control, render};
use crate::analysis::Analysis;
use crate::sass::{RegFile, RegSet};

/// A width of zero leaves a column out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    pub bar: usize,
    pub lanes: Option<Lanes>,
    pub nvdisasm: bool,
    /// How many of a profile's columns: the share of samples, the main stall, and the execution count.
    pub measured: usize,
    pub uniform: bool,
    pub predicates: bool,
    pub control: bool,
    pub arrows: usize,
    /// Longer text pushes the source line to the right.
    pub text: usize,
    /// Whose value each row writes.
    pub names: usize,
    pub source: usize,
}

/// One cell for each of a run of general registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub first: usize,
    pub count: usize,
}

/// What the user has asked for. `None` shows a column if there is room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColumnChoices {
    /// Lanes in place of the heat bar, starting at this register.
    pub lanes_from: Option<usize>,
    pub uniform: Option<bool>,
    pub predicates: Option<bool>,
    pub control: bool,
    pub names: Option<bool>,
    pub source: Option<bool>,
}

/// What becomes of a line that is too long. Where it scrolls, the gutter matters more than its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongLines {
    Scroll,
    Wrap,
}

/// What one kernel's content needs.
pub(super) struct Widths {
    pub address: usize,
    /// The mark and the guard, which share the space in front of the opcode.
    pub prefix: usize,
    /// Enough for all but the rare very long instruction.
    text: usize,
    /// The same, if callees' names and the notes after them may be cut.
    essential_text: usize,
    source: usize,
    has_nvdisasm: bool,
    has_control: bool,
}

const MIN_TEXT: usize = 24;
/// An opcode and three or four registers.
const SHORT_TEXT: usize = 34;
/// Most instructions fit in this, so that most names line up.
const NAMED_TEXT: usize = 42;
const SHORT_NAMES: usize = 10;
const MAX_TEXT: usize = 96;
const MAX_SOURCE: usize = 28;
const FULL_BAR: usize = 12;
const MIN_LANES: usize = 16;

impl Widths {
    pub fn of(analysis: &Analysis) -> Self {
        let code = &analysis.kernel.code;
        let last_address = code.instructions.last().map_or(0, |last| last.address);
        let mut prefix = 0;
        let mut source = 0;
        let mut lengths = Vec::new();
        let mut essential = Vec::new();
        for (row, instruction) in code.instructions.iter().enumerate() {
            let guard = guard_length(&instruction.text);
            prefix = prefix.max(guard + render::mark(analysis, row).map_or(0, |mark| mark.text.len() + 1));
            let text = &instruction.text[guard..];
            lengths.push(text.len() + render::note(analysis, row).map_or(0, |note| note.text.len()));
            essential.push(text.bytes().position(|byte| byte == b'`').map_or(text.len(), |at| text.len().min(at + 12)));
            if let Some(location) = code.location(row) {
                source = source.max(
                    crate::sass::short_path(location.file_name()).chars().count()
                        + location.line.max(1).ilog10() as usize
                        + 2,
                );
            }
        }
        let usual = |mut lengths: Vec<usize>| {
            let rank = lengths.len() * 99 / 100;
            if lengths.is_empty() { MIN_TEXT } else { (*lengths.select_nth_unstable(rank).1).clamp(MIN_TEXT, MAX_TEXT) }
        };
        Self {
            address: format!("{last_address:04x}").len(),
            prefix,
            text: usual(lengths),
            essential_text: usual(essential),
            source: source.min(MAX_SOURCE),
            has_control: analysis.kernel.why_no_control_codes().is_none(),
            has_nvdisasm: code.instructions.iter().any(|instruction| instruction.nvdisasm_live.is_some()),
        }
    }
}

impl Listing {
    /// Every column that is wished for and has content, at full width.
    pub fn columns(&self, choices: ColumnChoices) -> Columns {
        let lanes = choices.lanes_from.map(|_| Lanes { first: 0, count: self.lane_count().max(4) });
        Columns {
            bar: if lanes.is_some() { 0 } else { FULL_BAR },
            lanes,
            nvdisasm: self.widths.has_nvdisasm,
            measured: super::measured::COLUMNS,
            uniform: choices.uniform.unwrap_or(self.analysis.used.count(RegFile::UR) > 0),
            predicates: choices.predicates.unwrap_or(true) && self.predicate_groups().next().is_some(),
            control: choices.control && self.widths.has_control,
            arrows: self.arrows.width(),
            text: self.widths.text,
            names: if choices.names == Some(false) { 0 } else { self.owners.width },
            source: if choices.source == Some(false) { 0 } else { self.widths.source },
        }
    }

    /// The columns that leave room for the instruction text in `width` cells.
    pub fn fit(&self, choices: ColumnChoices, width: usize, long_lines: LongLines) -> Columns {
        let mut columns = Columns { text: self.widths.essential_text, ..self.columns(choices) };
        let keep = |wish: Option<bool>| wish == Some(true);
        let clip_text = |columns: &mut Columns, least: usize| {
            if long_lines == LongLines::Scroll {
                let excess = self.width(columns) - width;
                columns.text = columns.text.saturating_sub(excess).max(least.min(columns.text));
            }
        };
        // A longer instruction is not cut for this: it pushes its name out.
        let make_room_for_names = |columns: &mut Columns| {
            columns.names = columns.names.min(SHORT_NAMES);
            let text = columns.text.saturating_sub(self.width(columns).saturating_sub(width));
            if columns.names > 0 && text >= NAMED_TEXT && long_lines == LongLines::Scroll {
                columns.text = text;
            } else if !keep(choices.names) {
                columns.names = 0;
            }
        };
        let sacrifices: [&dyn Fn(&mut Columns); 14] = [
            &|columns| columns.bar = columns.bar.min(8),
            &|columns| columns.source *= usize::from(keep(choices.source)),
            &make_room_for_names,
            &|columns| columns.arrows = columns.arrows.min(5),
            &|columns| columns.uniform &= keep(choices.uniform),
            &|columns| columns.bar = columns.bar.min(4),
            &|columns| columns.measured = 2,
            &|columns| columns.arrows = columns.arrows.min(3),
            &|columns| clip_text(columns, SHORT_TEXT),
            &|columns| columns.measured = 1,
            &|columns| columns.arrows = columns.arrows.min(1),
            &|columns| columns.bar = columns.bar.min(2),
            &|columns| clip_text(columns, MIN_TEXT),
            &|columns| columns.predicates &= keep(choices.predicates),
        ];
        // Lanes scroll, so they ask for a share of the width at first and take what is left at the end.
        let all_lanes = columns.lanes.map_or(0, |lanes| lanes.count);
        let share = all_lanes.min(MIN_LANES.max(width / 3));
        columns.lanes = columns.lanes.map(|_| Lanes { first: 0, count: share });
        for sacrifice in sacrifices {
            if self.width(&columns) > width {
                sacrifice(&mut columns);
            }
        }
        let needed = self.width(&columns);
        if let Some(first) = choices.lanes_from {
            let count = (share + width).saturating_sub(needed).max(MIN_LANES).min(all_lanes);
            columns.lanes = Some(Lanes { first: first.min(all_lanes - count), count });
        } else {
            columns.bar = (columns.bar + width.saturating_sub(needed)).min(FULL_BAR);
        }
        columns.text = (columns.text + width).saturating_sub(self.width(&columns)).min(self.widths.text);
        columns
    }

    /// The cells in a line whose text fills its column.
    pub fn width(&self, columns: &Columns) -> usize {
        let spaced = |width: usize| if width == 0 { 0 } else { width + 1 };
        let predicates: usize =
            self.predicate_groups().map(|(file, regs)| file.prefix().len() + regs.len() as usize + 1).sum();
        let gutter = 4
            + spaced(self.spill_slots_width())
            + spaced(columns.bar)
            + columns.lanes.map_or(0, |lanes| lanes.count + 2)
            + 4 * usize::from(columns.nvdisasm)
            + self.measured_header(columns).len()
            + 4 * usize::from(columns.uniform)
            + control::HEADER.len() * usize::from(columns.control)
            + predicates * usize::from(columns.predicates);
        let after_text: usize = [columns.names, columns.source].iter().filter(|&&it| it > 0).map(|it| it + 2).sum();
        gutter + self.widths.address + 1 + spaced(columns.arrows) + self.widths.prefix + columns.text + after_text
    }

    /// Of `+12`.
    pub(super) fn spill_slots_width(&self) -> usize {
        self.most_spill_slots.checked_ilog10().map_or(0, |digits| digits.max(1) as usize + 2)
    }

    /// The predicate registers in use, by file.
    pub(super) fn predicate_groups(&self) -> impl Iterator<Item = (RegFile, RegSet)> {
        let groups = [RegFile::P, RegFile::UP].map(|file| (file, self.analysis.used.only(file)));
        groups.into_iter().filter(|(_, regs)| !regs.is_empty())
    }
}
