//! What [`Insight`] found, in words: the one wording behind both the explorer's panes and `explain`.
//! Nothing is said here that the figures do not support.

mod addresses;
mod findings;
mod instruction;
mod live;
mod loops;
mod measured;
mod outline;
mod owners;
mod registers;
mod remedies;
mod shares;
#[cfg(test)]
mod tests;
mod traffic;

pub use crate::insight::diagnoses::target;
pub use instruction::instruction_notes;
pub use live::names_note;
pub use loops::{bound_words, unit_name};
pub use outline::{Fold, Folds, Outline};
pub use owners::{OwnerName, owner_words};
pub use registers::occupancy_doubt;
pub use remedies::spell_cap;
pub use traffic::{spill_doubt, spill_doubt_cause};

use crate::analysis::{Analysis, Launch, LoopId};
use crate::insight::{Insight, OwnerId, SourceLine};
use crate::listing::text;
use crate::listing::{Role, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Findings,
    Live,
    Spills,
    Registers,
    Occupancy,
    Loops,
    Calls,
    Profile,
}

impl Topic {
    pub const ALL: [Self; 8] = [
        Self::Findings,
        Self::Live,
        Self::Spills,
        Self::Registers,
        Self::Occupancy,
        Self::Loops,
        Self::Calls,
        Self::Profile,
    ];

    pub const fn title(self) -> &'static str {
        match self {
            Self::Findings => "Findings",
            Self::Live => "Live",
            Self::Spills => "Spills",
            Self::Registers => "Registers",
            Self::Occupancy => "Occupancy",
            Self::Loops => "Loops",
            Self::Calls => "Calls",
            Self::Profile => "Profile",
        }
    }

    /// Whether the explorer should ask again as the cursor moves. It asks for the others at the peak.
    pub const fn follows_cursor(self) -> bool {
        matches!(self, Self::Live)
    }
}

/// One line of an explanation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Note {
    pub spans: Vec<Span<'static>>,
    /// The row that it is about: a definition, a store, a loop's top.
    pub row: Option<usize>,
    /// Other rows to visit: a next use, a value's stores and reloads, call sites.
    pub related: Vec<usize>,
    pub subject: Option<Subject>,
}

/// What a line of the Live tree stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Owner(OwnerId),
    Function(Fold),
}

/// As a limit, it lists every entry and unfolds every function.
pub const EVERYTHING: usize = usize::MAX;

pub struct Explainer<'a> {
    pub analysis: &'a Analysis,
    pub insight: &'a Insight,
    pub launch: Launch,
    /// A source line's text, if it can be found.
    pub source: &'a dyn Fn(&SourceLine) -> Option<String>,
    /// In cells.
    pub width: usize,
    /// The most entries in a list.
    pub limit: usize,
}

impl Explainer<'_> {
    pub fn notes(&self, topic: Topic, row: usize) -> Vec<Note> {
        let folds = if self.limit == EVERYTHING { Folds::all_open() } else { Folds::default() };
        self.notes_in(&Outline { folds, ..Outline::default() }, topic, row)
    }

    pub fn notes_in(&self, outline: &Outline, topic: Topic, row: usize) -> Vec<Note> {
        let mut notes = Notes { lines: Vec::new(), width: self.width.max(16), limit: self.limit };
        match topic {
            _ if row >= self.analysis.rows.len() => notes.say(0, "This kernel has no instructions.", Role::Faint),
            Topic::Findings => self.tell_findings(&mut notes, row),
            Topic::Live => self.tell_live(&mut notes, row, outline),
            Topic::Spills => self.tell_spills(&mut notes),
            Topic::Registers => self.tell_registers(&mut notes),
            Topic::Occupancy => self.tell_occupancy(&mut notes),
            Topic::Loops => self.tell_loops(&mut notes),
            Topic::Calls => self.tell_calls(&mut notes),
            Topic::Profile => self.tell_profile(&mut notes),
        }
        notes.lines
    }

    fn address(&self, row: usize) -> String {
        format!("{:#x}", self.analysis.instruction(row).address)
    }

    /// `sgemm.cu:12`, or the address without line info.
    fn place(&self, row: usize) -> String {
        SourceLine::of(self.analysis, row).map_or_else(|| self.address(row), |line| line.to_string())
    }

    /// Each once, the one that runs most first.
    fn places(&self, rows: &[usize]) -> Vec<String> {
        let mut rows = rows.to_vec();
        rows.sort_by_cached_key(|&row| SourceLine::of(self.analysis, row));
        rows.sort_by(|&one, &other| self.analysis.runs_of(other).total_cmp(&self.analysis.runs_of(one)));
        let mut seen = std::collections::HashSet::new();
        rows.into_iter().map(|row| self.place(row)).filter(|place| seen.insert(place.clone())).collect()
    }

    /// The source text behind `row`, or else its instruction.
    fn code(&self, row: usize) -> String {
        let text = SourceLine::of(self.analysis, row).and_then(|line| (self.source)(&line));
        text.map_or_else(|| self.analysis.instruction(row).text.to_string(), |text| text.trim().to_owned())
    }

    fn loop_place(&self, id: LoopId) -> String {
        let shape = &self.analysis.loops[id];
        SourceLine::of_loop(self.analysis, id).map_or_else(|| self.address(shape.header), |line| line.to_string())
    }

    fn loop_name(&self, id: LoopId) -> String {
        format!("the loop at {}", self.loop_place(id))
    }
}

/// Notes being written.
struct Notes {
    lines: Vec<Note>,
    width: usize,
    limit: usize,
}

impl Notes {
    /// Prose, wrapped.
    fn say(&mut self, indent: usize, words: &str, role: Role) {
        for line in text::wrap(words, role, self.width - indent) {
            self.lines.push(Note { spans: [vec![Span::blank(indent)], line].concat(), ..Note::default() });
        }
    }

    /// One line that leads somewhere, cut off at the right if need be.
    fn entry(&mut self, spans: Vec<Span<'static>>, row: Option<usize>, related: Vec<usize>) {
        self.lines.push(Note { spans: text::clipped(spans, self.width), row, related, subject: None });
    }

    /// Tells of the first few items, and counts the rest.
    fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, mut tell: impl FnMut(&mut Self, T)) {
        let left_out = items.len().saturating_sub(self.limit);
        for item in items.take(self.limit) {
            tell(self, item);
        }
        if left_out > 0 {
            self.say(0, &format!("and {left_out} more"), Role::Faint);
        }
    }

    fn gap(&mut self) {
        self.lines.push(Note::default());
    }
}

/// `a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`.
fn series(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > 4 {
        let more = format!("{} more", items.len() - 3);
        items.splice(3.., [more]);
    }
    listed(&items)
}

/// The same, with none left out.
fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn counted(number: impl Into<u64>, noun: &str) -> String {
    text::count(number.into() as usize, noun)
}
