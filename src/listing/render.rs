//! One line of a listing, as spans.

use super::highlight::{guard_length, tokens};
use super::{Columns, Line, Listing, Pick, Role, Span, glyphs, owners, safe, text};
use crate::analysis::{AccessKind, Analysis};
use crate::sass::{Doubt, Reg, RegSet};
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
        out.extend(emphasis.pick.map(Pick::header));
        let indent = self.widths.address + 1 + columns.arrows + usize::from(columns.arrows > 0) + self.widths.prefix;
        let mut rest = format!("{:indent$}instruction", "addr");
        let mut end = indent + columns.text;
        for (title, width) in [(owners::HEADER, columns.names), ("line", columns.source)] {
            if width > 0 {
                rest = format!("{rest:end$}  {title}");
                end += width + 2;
            }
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
        out.extend(emphasis.pick.map(|pick| pick.passing(row)));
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
        self.gutter(row, columns, emphasis.pick, out);
        out.extend(emphasis.pick.into_iter().flat_map(|pick| pick.cells(&self.analysis, row)));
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
        out.extend(mark.map(|mark| match mark {
            _ if is_found(&mark) => Span { role: Role::Match, ..mark },
            _ if emphasis.pick.is_some_and(|pick| pick.spills_on(row)) => Span { role: Role::Picked, ..mark },
            _ => mark,
        }));
        out.push(Span::blank(padding));
        let mut tokens = tokens(text);
        if let Some(pick) = emphasis.pick {
            self.mark_operands(row, pick, &mut tokens);
        }
        for (range, role) in &mut tokens {
            if !facts.reachable {
                *role = Role::Faint;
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
        let mut end = columns.text;
        if columns.names > 0 {
            if let Some(name) = self.owners.name(row, emphasis.pick.and_then(Pick::owner)) {
                let name = text::clipped(vec![name], if columns.source > 0 { columns.names } else { usize::MAX });
                out.push(Span::blank(end.saturating_sub(written) + 2));
                written = written.max(end) + 2 + text::width(&name);
                out.extend(name);
            }
            end += columns.names + 2;
        }
        if let Some(location) = self.analysis.kernel.code.location(row).filter(|_| columns.source > 0) {
            out.push(Span::blank(end.saturating_sub(written) + 2));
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

    /// A register that the row writes is its destination where it first appears, and a source after that.
    fn mark_operands(&self, row: usize, pick: &Pick, tokens: &mut [(Range<usize>, Role)]) {
        let text = &*self.analysis.instruction(row).text;
        let [written, read] = pick.operands(&self.analysis, row);
        let mut destinations: RegSet = self.analysis.rows[row].effects.writes;
        for (range, role) in tokens {
            let Some(reg) = Reg::parse(text[range.clone()].trim_matches(['@', '!', ' '])) else { continue };
            let picked = if destinations.contains(reg) { written } else { read };
            destinations -= reg.into();
            if picked.contains(reg) {
                *role = Role::Picked;
            }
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
