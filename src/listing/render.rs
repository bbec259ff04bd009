//! One line of a listing, as spans.

use super::highlight::{guard_length, tokens};
use super::{Columns, Line, Listing, Role, Span, glyphs, gutter, safe};
use crate::analysis::{AccessKind, Analysis, LiveRange};
use crate::sass::{Doubt, Reg};
use regex::Regex;
use std::ops::Range;

/// What to make stand out. The default is nothing.
#[derive(Clone, Copy, Default)]
pub struct Emphasis<'a> {
    pub search: Option<&'a Regex>,
    /// Adds a column of [`Pick::WIDTH`] cells.
    pub pick: Option<&'a Pick>,
    /// Characters to leave off the front of each instruction, to bring the end of long ones into view.
    pub skip: usize,
}

/// One value in one register.
pub struct Pick {
    pub reg: Reg,
    pub range: LiveRange,
}

impl Pick {
    pub const WIDTH: usize = 5;

    pub fn covers(&self, row: usize) -> bool {
        self.range.rows.binary_search(&row).is_ok()
    }
}

/// The word in front of an instruction that touches local memory or is not understood.
pub(super) fn mark(analysis: &Analysis, row: usize) -> Option<Span<'static>> {
    let facts = &analysis.rows[row];
    if facts.effects.doubt == Some(Doubt::UnknownOpcode) {
        return Some(Span::new("?", Role::Warning));
    }
    let access = facts.memory?;
    Some(match (access.kind, access.is_store, analysis.has_exact_accesses) {
        (AccessKind::Spill | AccessKind::SharedSpill, true, true) => Span::new("spill", Role::Spill),
        (AccessKind::Spill | AccessKind::SharedSpill, true, false) => Span::new("spill?", Role::Spill),
        (AccessKind::Spill | AccessKind::SharedSpill, false, true) => Span::new("refill", Role::Spill),
        (AccessKind::Spill | AccessKind::SharedSpill, false, false) => Span::new("refill?", Role::Spill),
        (AccessKind::Save, true, _) => Span::new("save", Role::Local),
        (AccessKind::Save, false, _) => Span::new("restore", Role::Local),
        (AccessKind::Argument, ..) => Span::new("arg", Role::Local),
        (AccessKind::Unsure, ..) => Span::new("local?", Role::Local),
        (AccessKind::Array, ..) => Span::new("local", Role::Local),
    })
}

/// What follows an instruction's text.
pub(super) fn note(analysis: &Analysis, row: usize) -> Option<Span<'static>> {
    let facts = &analysis.rows[row];
    if facts.effects.doubt == Some(Doubt::UnknownOpcode) {
        return Some(Span::new("  unknown opcode", Role::Warning));
    }
    let adds = analysis.callee_adds(row).filter(|_| facts.reachable)?;
    Some(Span::new(format!("  callee +{adds}"), Role::Local))
}

/// Without a dot or a colon in it, a match would be chance: `add` is not meant to find every row of `add.cu`.
fn matches_place(search: &Regex, place: &str) -> bool {
    search.find_iter(place).any(|found| found.as_str().contains(['.', ':']))
}

impl Listing {
    /// Whether a search finds this row's instruction, label, mark or source line.
    pub fn is_match(&self, row: usize, search: &Regex) -> bool {
        search.is_match(&self.analysis.instruction(row).text)
            || self.label(row).is_some_and(|label| search.is_match(label))
            || mark(&self.analysis, row).is_some_and(|mark| search.is_match(&mark.text))
            || self.analysis.kernel.code.location(row).is_some_and(|place| matches_place(search, &place.to_string()))
    }

    /// The names of the columns.
    pub fn header(&self, columns: &Columns, emphasis: &Emphasis<'_>) -> Vec<Span<'static>> {
        let mut out = vec![Span::new(self.gutter_header(columns), Role::Faint)];
        if let Some(pick) = emphasis.pick {
            out.push(Span::new(format!("{:1$}", pick.reg.to_string(), Pick::WIDTH), Role::Accent));
        }
        let indent = self.widths.address + 1 + columns.arrows + usize::from(columns.arrows > 0) + self.widths.prefix;
        let mut rest = format!("{:indent$}instruction", "addr");
        if columns.source > 0 {
            rest = format!("{rest:0$}  line", indent + columns.text);
        }
        out.push(Span::new(rest, Role::Faint));
        out
    }

    /// The spans of one line, with no line end and no trailing space.
    pub fn render(&self, line: Line, columns: &Columns, emphasis: &Emphasis<'_>) -> Vec<Span<'_>> {
        let row = line.row();
        let mut out = Vec::with_capacity(48);
        if matches!(line, Line::Instruction(_)) {
            self.instruction(row, columns, emphasis, &mut out);
            return out;
        }
        out.push(Span::blank(self.gutter_header(columns).chars().count()));
        if let Some(pick) = emphasis.pick {
            let passes = row > 0 && pick.covers(row - 1) && pick.covers(row);
            let stroke = if passes { glyphs::HEAVY_VERTICAL } else { "" };
            out.push(Span::new(format!(" {stroke:0$}", Pick::WIDTH - 1), Role::Accent));
        }
        let (Line::Label(_), Some(label)) = (line, self.label(row)) else {
            out.push(Span::new(glyphs::DOT.repeat(self.widths.address), Role::Faint));
            return out;
        };
        out.push(Span::blank(self.widths.address + 1));
        if columns.arrows > 0 {
            self.arrows.draw_above(row, columns.arrows, &mut out);
            out.push(Span::blank(1));
        }
        overlay(label, vec![(0..label.len(), Role::Label)], emphasis.search, &mut out);
        out.push(Span::new(":", Role::Label));
        out
    }

    fn instruction<'a>(&'a self, row: usize, columns: &Columns, emphasis: &Emphasis<'_>, out: &mut Vec<Span<'a>>) {
        let facts = &self.analysis.rows[row];
        let instruction = self.analysis.instruction(row);
        let picked = emphasis.pick.filter(|pick| pick.covers(row)).map(|pick| pick.reg);
        self.gutter(row, columns, picked, out);
        if emphasis.pick.is_some() {
            let carried = Span::new(glyphs::HEAVY_VERTICAL, Role::Accent);
            let cell = picked.map_or(Span::blank(1), |reg| gutter::usage(facts, reg).unwrap_or(carried));
            out.extend([Span::blank(1), cell, Span::blank(Pick::WIDTH - 2)]);
        }
        out.push(Span::new(format!("{:01$x}", instruction.address, self.widths.address), Role::Address));
        out.push(Span::blank(1));
        if columns.arrows > 0 {
            self.arrows.draw(row, columns.arrows, out);
            out.push(Span::blank(1));
        }

        let text = &*instruction.text;
        let guard = guard_length(text);
        let mark = mark(&self.analysis, row);
        let padding = self.widths.prefix - guard - mark.as_ref().map_or(0, |mark| mark.text.len());
        let is_found = |mark: &Span<'_>| emphasis.search.is_some_and(|search| search.is_match(&mark.text));
        out.extend(mark.map(|mark| if is_found(&mark) { Span { role: Role::Match, ..mark } } else { mark }));
        out.push(Span::blank(padding));
        let mut tokens = tokens(text);
        for (range, role) in &mut tokens {
            if !facts.reachable {
                *role = Role::Faint;
            } else if picked.is_some() && Reg::parse(text[range.clone()].trim_matches(['@', '!', ' '])) == picked {
                *role = Role::Picked;
            }
            if range.start >= guard {
                range.start = range.start.max(guard + emphasis.skip).min(range.end);
            }
        }
        overlay(text, tokens, emphasis.search, out);
        let mut written = (text.len() - guard).saturating_sub(emphasis.skip);
        if let Some(note) = note(&self.analysis, row) {
            written += note.text.len();
            out.push(note);
        }
        if let Some(location) = self.analysis.kernel.code.location(row).filter(|_| columns.source > 0) {
            out.push(Span::blank(columns.text.saturating_sub(written) + 2));
            let place = location.to_string();
            let is_found = emphasis.search.is_some_and(|search| matches_place(search, &place));
            let place = safe(&place);
            // The line number is at the end, so a long name loses its front.
            let place = match place.chars().count().saturating_sub(columns.source) {
                0 => place.into_owned(),
                excess => glyphs::ELLIPSIS.chars().chain(place.chars().skip(excess + 1)).collect(),
            };
            out.push(Span::new(place, if is_found { Role::Match } else { Role::Source }));
        }
    }
}

/// Pushes the tokens of `text`, cut where a match of `search` starts or ends.
fn overlay<'a>(text: &'a str, tokens: Vec<(Range<usize>, Role)>, search: Option<&Regex>, out: &mut Vec<Span<'a>>) {
    let matches = search.into_iter().flat_map(|regex| regex.find_iter(text));
    let mut matches = matches.map(|found| found.range()).filter(|range| !range.is_empty()).peekable();
    for (Range { mut start, end }, role) in tokens {
        while start < end {
            while matches.next_if(|found| found.end <= start).is_some() {}
            let (stop, role) = match matches.peek() {
                Some(found) if found.start <= start => (found.end.min(end), Role::Match),
                Some(found) => (found.start.min(end), role),
                None => (end, role),
            };
            out.push(Span::new(&text[start..stop], role));
            start = stop;
        }
    }
}
