//! The `diff` command's text, Markdown and JSON.

mod details;
mod review;

pub use review::{Extent, Review};

use super::Page;
use super::notes::{ESTIMATE, Note};
use super::summary::{Resources, Summary};
use crate::analysis::{Analysis, Launch};
use crate::diff::{
    Alignment, Change, FindingChanges, LineChange, MainLoops, OwnerChange, OwnerChanges, Quantity, Standing, Studied,
    Verdict, access_changes, constants_differ, line_changes, opcode_changes, owner_changes,
};
use crate::insight::Insight;
use crate::listing::text::{count, span, wrap};
use crate::listing::{Role, Span, changes, glyphs};
use crate::load::{Entry, Sources};
use crate::workbench::Sides;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

const WIDTH_IN_A_PIPE: usize = 140;
/// A trivial change alters the number of instructions by at most one such part.
const TRIVIAL_PART: usize = 20;
/// Without `--all`, the most owners, opcodes and source lines.
const BRIEF_ENTRIES: usize = 8;
/// The most owners in a cell of a table.
const OWNERS_IN_A_CELL: usize = 3;
/// Without `--all`, the most lines of instructions.
const BRIEF_ROWS: usize = 40;

#[derive(Serialize)]
pub struct Comparison {
    name: String,
    id: String,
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
    /// That is why there are no owners.
    lacks_sources: bool,
}

impl Causes {
    fn of(builds: [(&Entry, &Analysis); 2], alignment: &Alignment, sources: &Sources) -> Self {
        if builds.iter().any(|(_, analysis)| analysis.kernel.code.lines.is_empty()) {
            return Self::default();
        }
        let insights = builds.map(|(entry, analysis)| Insight::named(analysis, &sources.program(entry)));
        let [old, new] = [0, 1].map(|side| Studied { analysis: builds[side].1, insight: &insights[side] });
        let owners = owner_changes(old, new);
        let lacks_sources = owners.is_none() && !old.insight.coverage.is_comparable_with(&new.insight.coverage);
        Self { lines: line_changes(old, new, alignment), owners, lacks_sources }
    }
}

/// The same for people, made while the analyses are at hand.
#[derive(Default)]
struct Words {
    verdict: Vec<Span<'static>>,
    tally: String,
    owners: String,
    main_loop: String,
    /// Owners, opcodes and source lines.
    causes: String,
    hunks: String,
    standing: Standing,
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
            id: entry.id(),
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
                standing: if old.is_none() { Standing::Added } else { Standing::Removed },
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
        let loops = MainLoops::of([old, new], &alignment, launch);
        let growth = alignment.count(Change::Added).abs_diff(alignment.count(Change::Removed));
        let accesses = access_changes(old, new);
        let is_alike = loops.have_same_figures()
            && accesses.is_empty()
            && growth <= alignment.pairs.len() / TRIVIAL_PART
            && !self.constants_changed
            && !self.is_guess;
        let Causes { lines, owners, lacks_sources } =
            if is_same_code { Causes::default() } else { Causes::of(builds, &alignment, sources) };
        let entries = if all { usize::MAX } else { BRIEF_ENTRIES };
        let rows = if all { usize::MAX } else { BRIEF_ROWS };
        let width = page.width.unwrap_or(WIDTH_IN_A_PIPE).max(40);
        let mut causes = String::new();
        if let Some(owners) = &owners
            && let Some(largest) = changes::owners(owners, entries)
        {
            for line in &wrap(&format!("{}: {largest}", changes::owners_title(owners.are_inferred)), Role::Plain, width)
            {
                page.line(&mut causes, line);
            }
        }
        if lacks_sources {
            let note = "no owners: a source is missing, or newer than its build";
            page.line(&mut causes, &[span(note, Role::Faint)]);
        }
        for (title, counts) in [("opcodes", &opcodes), ("accesses", &accesses)].iter().filter(|(_, it)| !it.is_empty())
        {
            let mix = format!("{title}: {}", changes::mix(&counts[..counts.len().min(entries)]));
            for line in &wrap(&mix, Role::Plain, width) {
                page.line(&mut causes, line);
            }
        }
        let edited = details::edited_lines(&lines, builds.map(|(entry, _)| entry), &alignment, sources);
        let mut ranked = Vec::from_iter(&lines);
        ranked.sort_by_key(|change| !edited.contains(&change.line));
        for change in ranked.into_iter().take(entries) {
            let mut spans = changes::line_change(change);
            spans.extend(edited.contains(&change.line).then(|| span("  edited", Role::Strong)));
            page.line(&mut causes, &spans);
        }
        if lines.len() > entries {
            let more = format!("and {}; --all shows them", count(lines.len() - entries, "more source line"));
            page.line(&mut causes, &[span(more, Role::Faint)]);
        }

        self.words = Words {
            verdict: changes::verdict(&verdict),
            tally: changes::tally(old, new, &alignment),
            owners: owners.as_ref().and_then(|owners| changes::owners(owners, OWNERS_IN_A_CELL)).unwrap_or_default(),
            main_loop: if is_same_code { String::new() } else { details::main_loop(&loops) },
            causes,
            hunks: details::hunks([old, new], &alignment, &edited, rows, Page { width: Some(width), ..page }),
            standing: if is_unchanged { Standing::Unchanged } else { Standing::of(&verdict, is_alike) },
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

    /// Whether it came or went, or has other instructions or constants.
    pub fn differs(&self) -> bool {
        self.old.is_none()
            || self.new.is_none()
            || self.changed_instructions + self.renamed_instructions > 0
            || self.constants_changed
    }

    fn has_inferred_owners(&self) -> bool {
        self.owners.iter().flatten().any(|owner| owner.inferred)
    }

    fn heading(&self, repeated: &HashSet<String>) -> Vec<Span<'static>> {
        let mut parts = vec![
            span(self.title(), Role::Strong),
            span(self.guess_note(), Role::Warning),
            span(format!("  {}", self.file(repeated)), Role::Source),
        ];
        parts.retain(|part| !part.text.trim().is_empty());
        parts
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

fn repeated_titles(comparisons: &[Comparison]) -> HashSet<String> {
    let mut seen = HashSet::new();
    comparisons.iter().map(Comparison::title).filter(|title| !seen.insert(title.clone())).collect()
}

fn unchanged_note(comparisons: &[Comparison]) -> Option<String> {
    match Vec::from_iter(comparisons.iter().filter(|it| it.words.standing == Standing::Unchanged))[..] {
        [] => None,
        [only] => Some(format!("{} is unchanged{}.", only.title(), only.guess_note())),
        ref several => Some(match several.iter().filter(|comparison| comparison.is_guess).count() {
            0 => format!("{} kernels are unchanged.", several.len()),
            guesses => format!("{} kernels are unchanged, {guesses} of them paired by a guess.", several.len()),
        }),
    }
}

/// What the marks in the verdicts mean.
fn notes(changed: &[&Comparison]) -> Vec<String> {
    let pairs = changed.iter().filter_map(|comparison| comparison.old.as_ref().zip(comparison.new.as_ref()));
    let sides = Vec::from_iter(pairs.flat_map(|(old, new)| [old, new]));
    let caveats = Note::all(&sides).into_iter().filter(|note| !matches!(note, Note::SpillBytes));
    let with_stacks = changed.iter().filter(|comparison| comparison.words.has_stack);
    let stacks = Vec::from_iter(with_stacks.flat_map(|comparison| comparison.old.iter().chain(&comparison.new)));
    let caveats = caveats.chain(Note::on_stacks(&stacks));
    let has_time = changed.iter().any(|comparison| comparison.words.has_time);
    let estimate = has_time.then(|| ESTIMATE.to_owned());
    caveats.map(|note| note.to_string()).chain(estimate).collect()
}

pub fn write_comparisons(mut out: impl Write, comparisons: &[Comparison], page: Page) -> io::Result<()> {
    let repeated = repeated_titles(comparisons);
    let mut blocks = Vec::new();
    let changed = Vec::from_iter(comparisons.iter().filter(|it| it.words.standing != Standing::Unchanged));
    for comparison in &changed {
        let mut text = String::new();
        page.line(&mut text, &comparison.heading(&repeated));
        for line in changes::verdict_lines(&comparison.words.verdict, page.width.unwrap_or(usize::MAX)) {
            page.line(&mut text, &line);
        }
        page.line(&mut text, &[span(&comparison.words.tally, Role::Plain)]);
        if !comparison.words.main_loop.is_empty() {
            page.line(&mut text, &[span(format!("main loop: {}", comparison.words.main_loop), Role::Plain)]);
        }
        blocks.push(text + &comparison.words.causes + &comparison.words.hunks);
    }
    let notes = notes(&changed).into_iter().chain(unchanged_note(comparisons));
    let notes = String::from_iter(notes.map(|note| format!("{}\n", span(note, Role::Plain).text)));
    blocks.extend((!notes.is_empty()).then_some(notes));
    out.write_all(blocks.join("\n").as_bytes())
}
