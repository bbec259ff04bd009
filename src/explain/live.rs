//! What is live at a row: a tree of inlined functions, with the owners of registers as its leaves.

use super::outline::{Fold, Item, Outline, Unfolding};
use super::{Explainer, Note, Notes, Subject, counted, owner_words, series};
use crate::analysis::Analysis;
use crate::insight::{Branch, Group, Holding, Insight, Making, Purpose, SourceLine};
use crate::listing::text::{self, Spans, span};
use crate::listing::{Role, Span, glyphs};
use crate::sass::Author;
use crate::source::Unread;
use std::collections::HashMap;

const MAX_LABEL: usize = 48;
/// Indenting stops where it would leave a label less than this.
const MIN_LABEL: usize = 14;
const MIN_PLACE: usize = 10;
/// A place gives way to this much of the remarks after it.
const REMARKS: usize = 18;
/// A remark that would be cut to less than this is left out.
const MIN_REMARK: usize = 10;
/// How many of its owners a folded function names.
const GLIMPSED: usize = 3;

/// A line of the tree, before its columns are lined up.
struct Entry {
    label: Spans<'static>,
    registers: u32,
    spill_slots: u32,
    place: Option<SourceLine>,
    remarks: Spans<'static>,
    /// With no spans yet.
    note: Note,
}

impl Explainer<'_> {
    pub(super) fn tell_live(&self, notes: &mut Notes, row: usize, outline: &Outline) {
        let holdings = self.insight.holdings(self.analysis, row);
        let has_lines = !self.analysis.kernel.code.lines.is_empty();
        if !has_lines {
            tell_totals(notes, &holdings);
        }
        let uses = self.insight.next_uses(self.analysis, row, holdings.iter().map(|holding| &holding.group));
        let next_uses: HashMap<_, _> = holdings.iter().map(|holding| holding.owner).zip(uses).collect();
        if let Some(tree) = self.insight.tree(holdings) {
            let unfolding = Unfolding { folds: &outline.folds, limit: self.limit };
            let lines = unfolding.lines(&tree, self.insight.coverage.leading_author, 0);
            let has_marks = !outline.bands.is_empty() || !tree.callees.is_empty();
            let room = (notes.width / 2).min(MAX_LABEL);
            let most_indent = room.saturating_sub(MIN_LABEL + 2);
            let step = if lines.iter().all(|line| 2 * line.depth <= most_indent) { 2 } else { 1 };
            let entries = lines.into_iter().map(|line| {
                let indent = has_marks.then_some(most_indent.min(step * line.depth));
                let mut entry = self.entry(line.item, outline, indent, room);
                if let Some(Subject::Owner(owner)) = entry.note.subject {
                    entry.note.related.extend(next_uses[&owner]);
                }
                entry
            });
            line_up(notes, entries.collect(), room);
        }
        let slots = self.insight.spill_slots[row];
        if slots > 0 {
            let demand = slots + u32::from(self.analysis.rows[row].live);
            let words = format!("+{} here, so the demand is up to {demand}.", counted(slots, "live spill slot"));
            notes.say(0, &words, Role::Spill);
        }
        if let Some(words) = names_note(self.analysis, self.insight) {
            notes.say(0, &words, Role::Faint);
        }
    }

    /// With no `indent`, there is no column for marks either. `room` is what a label should fit in.
    fn entry(&self, item: Item<'_>, outline: &Outline, indent: Option<usize>, room: usize) -> Entry {
        let room = room.saturating_sub(indent.map_or(0, |indent| indent + 2));
        let (mark, mut entry) = match item {
            Item::Owner(holding) => (swatch(holding, outline), self.owner_entry(holding, room)),
            Item::Functions(chain, fold) => {
                let mark = span(if fold.is_open { glyphs::UNFOLDED } else { glyphs::FOLDED }, Role::Faint);
                (Some(mark), self.function_entry(&chain, fold, outline, room))
            }
            Item::More { items, registers, spill_slots } => {
                let label = vec![span(format!("and {items} more"), Role::Faint)];
                (None, Entry { label, registers, spill_slots, place: None, remarks: Vec::new(), note: Note::default() })
            }
        };
        if let Some(indent) = indent {
            entry.label.splice(..0, [Span::blank(indent), mark.unwrap_or(Span::blank(1)), Span::blank(1)]);
        }
        entry
    }

    fn owner_entry(&self, holding: &Holding, room: usize) -> Entry {
        let owner = &self.insight.owners.all[holding.owner];
        let group = &holding.group;
        let mut remarks = remarks(&[holding]);
        let mut place = owner.line.clone();
        let label = match (owner_words(owner), group.definition) {
            (Some(words), _) if owner.purpose == Purpose::StackPointer => span(words, Role::Faint),
            (Some(words), made) if owner.names().is_empty() => {
                let text = owner.line.as_ref().and_then(|line| (self.source)(line));
                let instruction = |row| format!("{}  {}", self.address(row), self.analysis.instruction(row).text);
                remarks.extend(text.or_else(|| made.map(instruction)).map(|text| span(text.trim(), Role::Faint)));
                span(words, Role::Plain)
            }
            (Some(words), _) => {
                remarks.extend(self.provenance(holding));
                span(words, Role::Strong)
            }
            // With no name, the line and its text are the best account of it.
            (None, Some(made)) => {
                remarks.push(span(self.code(made), Role::Plain));
                place = None;
                let line = SourceLine::of(self.analysis, made);
                span(line.map_or_else(|| self.address(made), |line| text::place(&line, room)), Role::Source)
            }
            (None, None) => {
                remarks.push(span(format!("{}, set before this code", group.registers), Role::Faint));
                span("?", Role::Source)
            }
        };
        Entry {
            label: vec![label],
            registers: group.registers.len(),
            spill_slots: holding.spill_slots,
            place,
            remarks,
            note: Note { row: group.definition, subject: Some(Subject::Owner(holding.owner)), ..Note::default() },
        }
    }

    /// Where a variable's value is made, and in a -G build, that its name is not the compiler's.
    fn provenance(&self, holding: &Holding) -> Option<Span<'static>> {
        let owner = &self.insight.owners.all[holding.owner];
        let has_declared_names = !self.analysis.kernel.code.variables.is_empty();
        let words = match &holding.making {
            _ if has_declared_names && matches!(owner.purpose, Purpose::Inferred(_)) => "name inferred".to_owned(),
            Some(Making::In(function)) => format!("made in {function}"),
            Some(Making::At(line)) => format!("made at :{line}"),
            None => return None,
        };
        Some(span(words, Role::Faint))
    }

    fn function_entry(&self, chain: &[&Branch], fold: Fold, outline: &Outline, room: usize) -> Entry {
        let branch = chain[0];
        let mut said = Vec::new();
        if !fold.is_open {
            let holdings = branch.all_holdings();
            said = remarks(&holdings);
            said.extend(
                (branch.author > Author::User && self.insight.coverage.leading_author == Author::User)
                    .then(|| span("library  ", Role::Faint)),
            );
            said.extend(self.glimpse(&holdings, outline));
        }
        Entry {
            label: text::clipped(vec![span(chain_name(chain, room), Role::Label)], room.max(MIN_LABEL)),
            registers: branch.registers,
            spill_slots: branch.spill_slots,
            place: None,
            remarks: said,
            note: Note { subject: Some(Subject::Function(fold)), ..Note::default() },
        }
    }

    /// The largest owners that a fold hides, of those that have a name or a band.
    fn glimpse(&self, holdings: &[&Holding], outline: &Outline) -> Spans<'static> {
        let named = holdings.iter().filter_map(|holding| {
            let owner = &self.insight.owners.all[holding.owner];
            let line = || swatch(holding, outline).and(owner.line.as_ref()).map(ToString::to_string);
            Some((holding, owner_words(owner).or_else(line)?))
        });
        let mut spans = Vec::new();
        for (holding, words) in named.take(GLIMPSED) {
            spans.extend((!spans.is_empty()).then(|| span(", ", Role::Faint)));
            spans.extend(swatch(holding, outline).into_iter().flat_map(|swatch| [swatch, Span::blank(1)]));
            spans.push(span(format!("{words} {}", holding.group.registers.len()), Role::Faint));
        }
        spans
    }

    /// The source variables in a group's registers. Only a `-G` build has any.
    pub fn variables(&self, group: &Group, row: usize) -> Vec<&str> {
        let variables = &self.analysis.kernel.code.variables;
        let address = self.analysis.instruction(row).address;
        let mut names = Vec::new();
        for name in group.registers.iter().flat_map(|reg| variables.names(address, reg)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// Where the names come from, or why there are none.
pub fn names_note(analysis: &Analysis, insight: &Insight) -> Option<String> {
    let kernel = &analysis.kernel;
    let debug_build = "This is a -G build: its code and pressure are not the optimised build's.";
    let is_debug_build = kernel.info.is_debug_build == Some(true);
    let lack = insight.coverage.unread_source.as_ref().map(|(file, why)| match (file.file_name(), why) {
        (name, Unread::Missing) => format!("{name} was not found. Name its folder with --source-root."),
        (name, Unread::Newer) => format!("{name} is newer than the build. Build it again."),
    });
    let words = match (insight.has_inferred_names(), lack) {
        _ if !kernel.code.variables.is_empty() => {
            return Some(format!("{debug_build} Unmarked names are the compiler's."));
        }
        _ if kernel.code.lines.is_empty() => {
            "No names, and no source lines to group by. Build with -lineinfo.".to_owned()
        }
        (true, None) => "Names are inferred from the source.".to_owned(),
        (true, Some(lack)) => format!("Names are inferred, and some are lacking: {lack}"),
        (false, Some(lack)) => format!("No names: {lack}"),
        (false, None) => return is_debug_build.then(|| debug_build.to_owned()),
    };
    Some(if is_debug_build { format!("{debug_build} {words}") } else { words })
}

fn swatch(holding: &Holding, outline: &Outline) -> Option<Span<'static>> {
    outline.bands.iter().find(|&&(_, owner)| owner == holding.owner).map(|(fill, _)| fill.swatch())
}

/// `outer › inner`, without the middle if it is too long, and then without the start.
fn chain_name(chain: &[&Branch], room: usize) -> String {
    let names = Vec::from_iter(chain.iter().filter_map(|branch| branch.path.last()).map(|function| &*function.name));
    let wordings = match names[..] {
        [first, _, .., last] => vec![names.clone(), vec![first, glyphs::ELLIPSIS, last], vec![glyphs::ELLIPSIS, last]],
        [_, last] => vec![names.clone(), vec![glyphs::ELLIPSIS, last]],
        _ => vec![names.clone()],
    };
    let wordings = Vec::from_iter(wordings.iter().map(|parts| parts.join(&format!(" {} ", glyphs::LATER))));
    let fitting = wordings.iter().find(|wording| wording.chars().count() <= room);
    fitting.or(wordings.last()).cloned().unwrap_or_default()
}

fn remarks(holdings: &[&Holding]) -> Spans<'static> {
    let total = |part: fn(&Group) -> u32| holdings.iter().map(|holding| part(&holding.group)).sum::<u32>();
    let sums = total(|group| group.accumulators.len());
    let parts = [
        (sums, if sums == 1 { "accumulator" } else { "accumulators" }, Role::Good),
        (total(|group| group.idle.len()), "idle in loop", Role::Warning),
    ];
    let all = total(|group| group.registers.len());
    let remark = |(count, words, role): (u32, &str, Role)| match count {
        0 => None,
        _ if count == all => Some(span(format!("{words}  "), role)),
        _ => Some(span(format!("{count} {words}  "), role)),
    };
    parts.into_iter().filter_map(remark).collect()
}

/// Names, counts, places and remarks, in columns. A name longer than `room` pushes the rest of its line to the right.
fn line_up(notes: &mut Notes, entries: Vec<Entry>, room: usize) {
    let widest = |width: &dyn Fn(&Entry) -> usize| entries.iter().map(width).max().unwrap_or(0);
    let slots = |entry: &Entry| if entry.spill_slots > 0 { format!(" +{}", entry.spill_slots) } else { String::new() };
    let labels = widest(&|entry| text::width(&entry.label)).min(room);
    let slots_width = widest(&|entry| slots(entry).len());
    let left = notes.width.saturating_sub(labels + 6 + slots_width);
    let places = widest(&|entry| entry.place.as_ref().map_or(0, |place| place.to_string().chars().count()));
    let places = places.min(left.saturating_sub(REMARKS).max(MIN_PLACE));
    for entry in entries {
        let counts = [
            span(format!(" {:3}", entry.registers), Role::Strong),
            span(format!("{:slots_width$}", slots(&entry)), Role::Spill),
        ];
        let mut spans = text::padded(entry.label, labels);
        spans.extend(counts);
        spans.push(Span::blank(2));
        spans.extend(entry.place.map(|place| span(format!("{:places$}  ", text::place(&place, places)), Role::Source)));
        for remark in entry.remarks {
            let space = notes.width.saturating_sub(text::width(&spans));
            if space < remark.width().min(MIN_REMARK) {
                break;
            }
            spans.push(remark);
        }
        notes.lines.push(Note { spans: text::clipped(text::trimmed(spans), notes.width), ..entry.note });
    }
}

/// Without line info a tile is a hundred groups of one, and would not show.
fn tell_totals(notes: &mut Notes, holdings: &[Holding]) {
    let sums: u32 = holdings.iter().map(|holding| holding.group.accumulators.len()).sum();
    let idle: u32 = holdings.iter().map(|holding| holding.group.idle.len()).sum();
    let parts =
        [(sums > 0).then(|| counted(sums, "accumulator")), (idle > 0).then(|| format!("{idle} idle in a loop"))];
    if parts.iter().any(Option::is_some) {
        notes.say(0, &format!("Among them: {}.", series(parts.into_iter().flatten())), Role::Strong);
    }
}
