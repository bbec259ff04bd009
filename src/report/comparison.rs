//! The `diff` command's text, Markdown and JSON.

use super::notes::{ESTIMATE, Note};
use super::summary::{Resources, Summary};
use super::table::{Kind, Table, cell};
use super::{Page, markdown};
use crate::analysis::{Analysis, Launch};
use crate::diff::{
    Alignment, Change, FindingChanges, LineChange, OwnerChange, OwnerChanges, Quantity, Studied, Verdict,
    constants_differ, line_changes, opcode_changes, owner_changes,
};
use crate::insight::{Insight, SourceLine};
use crate::listing::text::{count, span, wrap};
use crate::listing::{Role, Span, changes, glyphs};
use crate::load::{Entry, Sources};
use crate::sass::shorten;
use crate::workbench::Sides;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

const WIDTH_IN_A_PIPE: usize = 140;
const CONTEXT: usize = 2;
/// Without `--all`, the most owners, opcodes and source lines.
const BRIEF_ENTRIES: usize = 8;
/// The most owners in a cell of a table.
const OWNERS_IN_A_CELL: usize = 3;
/// Without `--all`, the most lines of instructions.
const BRIEF_ROWS: usize = 40;

#[derive(Serialize)]
pub struct Comparison {
    name: String,
    old: Option<Summary>,
    new: Option<Summary>,
    /// Nothing says for sure that the two are one kernel.
    is_guess: bool,
    constants_changed: bool,
    time_ratio: Option<f64>,
    /// `None` for a kernel that came or went.
    findings: Option<FindingChanges>,
    /// Changed, added and removed together.
    changed_instructions: usize,
    added_instructions: usize,
    removed_instructions: usize,
    renamed_instructions: usize,
    opcodes: BTreeMap<String, Both<u32>>,
    lines: Vec<Line>,
    owners: Option<Vec<Owner>>,
    #[serde(skip)]
    words: Words,
}

#[derive(Serialize)]
struct Both<T> {
    old: T,
    new: T,
}

impl<T> From<[T; 2]> for Both<T> {
    fn from([old, new]: [T; 2]) -> Self {
        Self { old, new }
    }
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: u32,
    peak: Both<Option<u8>>,
    spill_bytes: Both<u32>,
}

#[derive(Serialize)]
struct Owner {
    names: Vec<String>,
    function: Option<String>,
    inferred: bool,
    registers: Both<u32>,
    spill_slots: Both<u32>,
}

/// What needs [`Insight`], and so is worked out only for code that changed.
#[derive(Default)]
struct Causes {
    lines: Vec<LineChange>,
    owners: Option<OwnerChanges>,
}

impl Causes {
    fn of(builds: [(&Entry, &Analysis); 2], alignment: &Alignment, sources: &Sources) -> Self {
        if builds.iter().any(|(_, analysis)| analysis.kernel.code.lines.is_empty()) {
            return Self::default();
        }
        let insights = builds.map(|(entry, analysis)| Insight::named(analysis, &sources.program(entry)));
        let [old, new] = [0, 1].map(|side| Studied { analysis: builds[side].1, insight: &insights[side] });
        Self { lines: line_changes(old, new, alignment), owners: owner_changes(old, new) }
    }
}

/// The same for people, made while the analyses are at hand.
#[derive(Default)]
struct Words {
    verdict: Vec<Span<'static>>,
    tally: String,
    owners: String,
    details: String,
    is_unchanged: bool,
    has_time: bool,
    has_stack: bool,
}

impl Comparison {
    /// `None` if neither side has a kernel.
    pub fn of(
        &Sides { old, new, is_guess }: &Sides<'_>,
        sources: &Sources,
        launch: Launch,
        all: bool,
        page: Page,
    ) -> Option<Self> {
        let summary = |side: Option<(_, _)>| side.map(|(entry, analysis)| Summary::of(entry, analysis, launch));
        let (entry, analysis) = new.or(old)?;
        let size = analysis.rows.iter().filter(|row| row.reachable).count();
        let mut comparison = Self {
            name: entry.info.name.clone(),
            old: summary(old),
            new: summary(new),
            is_guess,
            constants_changed: false,
            time_ratio: None,
            findings: None,
            changed_instructions: size,
            added_instructions: if old.is_none() { size } else { 0 },
            removed_instructions: if new.is_none() { size } else { 0 },
            renamed_instructions: 0,
            opcodes: BTreeMap::new(),
            lines: Vec::new(),
            owners: None,
            words: Words {
                verdict: vec![span(
                    if old.is_none() { "only in the new build" } else { "only in the old build" },
                    Role::Strong,
                )],
                tally: count(size, "instruction"),
                ..Words::default()
            },
        };
        if let Some((old, new)) = old.zip(new) {
            comparison.fill([old, new], sources, launch, all, page);
        }
        Some(comparison)
    }

    fn fill(&mut self, builds: [(&Entry, &Analysis); 2], sources: &Sources, launch: Launch, all: bool, page: Page) {
        let [old, new] = builds.map(|(_, analysis)| analysis);
        let (Some(before), Some(after)) = (&self.old, &self.new) else { return };
        let alignment = Alignment::of(old, new);
        let opcodes = opcode_changes(old, new);
        let findings = FindingChanges::between([old, new], [&before.finding_kinds, &after.finding_kinds], launch);
        let verdict = Verdict::of(before.figures, after.figures).with_findings(findings);
        let is_same_code = alignment.pairs.iter().all(|pair| pair.change == Change::Same);
        let verdict = if is_same_code { verdict.of_same_code() } else { verdict };
        self.constants_changed = constants_differ(&old.kernel.code, &new.kernel.code);
        self.time_ratio = verdict.time.map(|ratio| (ratio.value * 1000.0).round() / 1000.0);
        let is_unchanged = is_same_code && !verdict.has_changes() && !self.constants_changed;
        let Causes { lines, owners } =
            if is_same_code { Causes::default() } else { Causes::of(builds, &alignment, sources) };
        let entries = if all { usize::MAX } else { BRIEF_ENTRIES };
        let rows = if all { usize::MAX } else { BRIEF_ROWS };
        let width = page.width.unwrap_or(WIDTH_IN_A_PIPE).max(40);
        let mut details = String::new();
        if let Some(owners) = &owners
            && let Some(largest) = changes::owners(owners, entries)
        {
            for line in &wrap(&format!("{}: {largest}", changes::owners_title(owners.are_inferred)), Role::Plain, width)
            {
                page.line(&mut details, line);
            }
        }
        if !opcodes.is_empty() {
            let mix = format!("opcodes: {}", changes::mix(&opcodes[..opcodes.len().min(entries)]));
            for line in &wrap(&mix, Role::Plain, width) {
                page.line(&mut details, line);
            }
        }
        for line in lines.iter().take(entries) {
            page.line(&mut details, &changes::line_change(line));
        }
        if lines.len() > entries {
            let more = format!("and {}; --all shows them", count(lines.len() - entries, "more source line"));
            page.line(&mut details, &[span(more, Role::Faint)]);
        }
        write_hunks(&mut details, old, new, &alignment, rows, Page { width: Some(width), ..page });

        self.words = Words {
            verdict: changes::verdict(&verdict),
            tally: changes::tally(old, new, &alignment),
            owners: owners.as_ref().and_then(|owners| changes::owners(owners, OWNERS_IN_A_CELL)).unwrap_or_default(),
            details,
            is_unchanged,
            has_time: verdict.telling_time().is_some(),
            has_stack: verdict.shows(Quantity::Stack),
        };
        self.findings = Some(verdict.findings);
        self.changed_instructions = alignment.real_changes();
        self.added_instructions = alignment.count(Change::Added);
        self.removed_instructions = alignment.count(Change::Removed);
        self.renamed_instructions = alignment.count(Change::Renamed);
        self.opcodes = opcodes.into_iter().map(|(opcode, counts)| (opcode, counts.into())).collect();
        let line = |change: LineChange| Line {
            file: change.line.file.to_string(),
            line: change.line.line,
            peak: change.peak.into(),
            spill_bytes: change.spill_bytes.into(),
        };
        self.lines = lines.into_iter().map(line).collect();
        self.owners = owners.map(|OwnerChanges { changes, are_inferred }| {
            let owner = |OwnerChange { names, function, held }| Owner {
                names,
                function,
                inferred: are_inferred,
                registers: held.map(|held| held.registers).into(),
                spill_slots: held.map(|held| held.spill_slots).into(),
            };
            changes.into_iter().map(owner).collect()
        });
    }

    /// The name and architecture, from both builds where they differ.
    fn title(&self) -> String {
        let mut sides = Vec::from_iter(self.old.iter().chain(&self.new));
        // An archive member and its object are one kernel; two of Triton's variants are not.
        sides.dedup_by_key(|side| {
            let Resources { demangled, arch, variant, dynamic_shared_bytes, .. } = &side.resources;
            (demangled, arch, dynamic_shared_bytes.and(variant.as_ref()))
        });
        let names = Vec::from_iter(sides.into_iter().map(Summary::title));
        names.join(&format!(" {} ", glyphs::TO))
    }

    fn guess_note(&self) -> &'static str {
        if self.is_guess { ", paired by a guess" } else { "" }
    }

    /// Which file it is, if its title is one of those `repeated`.
    fn file(&self, repeated: &HashSet<String>) -> &str {
        let side = self.new.as_ref().or(self.old.as_ref()).filter(|_| repeated.contains(&self.title()));
        side.map_or("", |side| &side.resources.path)
    }
}

fn write_hunks(out: &mut String, old: &Analysis, new: &Analysis, alignment: &Alignment, limit: usize, page: Page) {
    let pairs = &alignment.pairs;
    let is_near_change = |&at: &usize| {
        pairs[at.saturating_sub(CONTEXT)..pairs.len().min(at + CONTEXT + 1)].iter().any(|pair| pair.change.is_real())
    };
    let shown: Vec<usize> = (0..pairs.len()).filter(is_near_change).collect();
    for hunk in shown[..shown.len().min(limit)].chunk_by(|a, b| a + 1 == *b) {
        let place = hunk.iter().filter(|&&at| pairs[at].change.is_real()).find_map(|&at| {
            pairs[at].new.map_or_else(|| SourceLine::of(old, pairs[at].old?), |row| SourceLine::of(new, row))
        });
        page.line(
            out,
            &[span(format!("@@ {}", place.as_ref().map(ToString::to_string).unwrap_or_default()), Role::Source)],
        );
        for &at in hunk {
            page.line(out, &changes::side_by_side(old, new, pairs[at], page.width.unwrap_or_default()));
        }
    }
    if shown.len() > limit {
        page.line(out, &[span(format!("and {} more lines; --all shows them", shown.len() - limit), Role::Faint)]);
    }
}

fn repeated_titles(comparisons: &[Comparison]) -> HashSet<String> {
    let mut seen = HashSet::new();
    comparisons.iter().map(Comparison::title).filter(|title| !seen.insert(title.clone())).collect()
}

fn unchanged_note(comparisons: &[Comparison]) -> Option<String> {
    match Vec::from_iter(comparisons.iter().filter(|comparison| comparison.words.is_unchanged))[..] {
        [] => None,
        [only] => Some(format!("{} is unchanged{}.", only.title(), only.guess_note())),
        ref several => Some(match several.iter().filter(|comparison| comparison.is_guess).count() {
            0 => format!("{} kernels are unchanged.", several.len()),
            guesses => format!("{} kernels are unchanged, {guesses} of them paired by a guess.", several.len()),
        }),
    }
}

/// What the marks in the verdicts mean, and then how many kernels have none.
fn notes(comparisons: &[Comparison]) -> Vec<String> {
    let changed = comparisons.iter().filter(|comparison| !comparison.words.is_unchanged);
    let pairs = changed.filter_map(|comparison| comparison.old.as_ref().zip(comparison.new.as_ref()));
    let sides = Vec::from_iter(pairs.flat_map(|(old, new)| [old, new]));
    let caveats = Note::all(&sides).into_iter().filter(|note| !matches!(note, Note::SpillBytes));
    let with_stacks = comparisons.iter().filter(|comparison| comparison.words.has_stack);
    let stacks = Vec::from_iter(with_stacks.flat_map(|comparison| comparison.old.iter().chain(&comparison.new)));
    let caveats = caveats.chain(Note::on_stacks(&stacks));
    let has_time = comparisons.iter().any(|comparison| comparison.words.has_time && !comparison.words.is_unchanged);
    let estimate = has_time.then(|| ESTIMATE.to_owned());
    caveats.map(|note| note.to_string()).chain(estimate).chain(unchanged_note(comparisons)).collect()
}

pub fn write_comparisons(mut out: impl Write, comparisons: &[Comparison], page: Page) -> io::Result<()> {
    let repeated = repeated_titles(comparisons);
    let mut blocks = Vec::new();
    for comparison in comparisons.iter().filter(|comparison| !comparison.words.is_unchanged) {
        let mut text = String::new();
        let guess = span(comparison.guess_note(), Role::Warning);
        let mut title = vec![
            span(comparison.title(), Role::Strong),
            guess,
            span(format!("  {}", comparison.file(&repeated)), Role::Source),
        ];
        title.retain(|part| !part.text.trim().is_empty());
        page.line(&mut text, &title);
        for line in changes::verdict_lines(&comparison.words.verdict, page.width.unwrap_or(usize::MAX)) {
            page.line(&mut text, &line);
        }
        page.line(&mut text, &[span(&comparison.words.tally, Role::Plain)]);
        blocks.push(text + &comparison.words.details);
    }
    let notes =
        String::from_iter(notes(comparisons).into_iter().map(|note| format!("{}\n", span(note, Role::Plain).text)));
    blocks.extend((!notes.is_empty()).then_some(notes));
    out.write_all(blocks.join("\n").as_bytes())
}

/// The comparisons must have been made for a page without colour.
pub fn write_comparisons_markdown(mut out: impl Write, comparisons: &[Comparison]) -> io::Result<()> {
    let changed = || comparisons.iter().filter(|comparison| !comparison.words.is_unchanged);
    let repeated = repeated_titles(comparisons);
    let mut table = Table::default();
    table.column("kernel", Kind::Name, changed().map(|comparison| cell(&comparison.title(), Role::Plain)));
    table.column("from", Kind::Text, changed().map(|comparison| cell(comparison.file(&repeated), Role::Source)));
    let pairing = |comparison: &Comparison| cell(if comparison.is_guess { "by a guess" } else { "" }, Role::Plain);
    table.column("paired", Kind::Text, changed().map(pairing));
    let verdict = |comparison: &Comparison| String::from_iter(comparison.words.verdict.iter().map(|part| &*part.text));
    table.column("verdict", Kind::Text, changed().map(|comparison| cell(&verdict(comparison), Role::Plain)));
    let are_inferred = changed().flat_map(|comparison| comparison.owners.iter().flatten()).any(|owner| owner.inferred);
    let owners = changed().map(|comparison| cell(&comparison.words.owners, Role::Plain));
    table.column(changes::owners_title(are_inferred), Kind::Text, owners);
    table.column("code", Kind::Text, changed().map(|comparison| cell(&comparison.words.tally, Role::Plain)));
    table.notes = notes(comparisons);
    table.write_markdown(&mut out)?;
    for comparison in changed().filter(|comparison| !comparison.words.details.is_empty()) {
        write!(out, "\n{}", markdown::folded(&shorten(&comparison.title(), 100), &comparison.words.details))?;
    }
    Ok(())
}
