//! One open kernel: its lines, the cursor, and what is filtered, searched for and traced.

use super::picking;
use super::scroll::Scroll;
use super::strip::Strip;
use super::study::Study;
use super::text::Spans;
use crate::analysis::{Analysis, Launch, Row};
use crate::explain::owner_words;
use crate::insight::OwnerId;
use crate::listing::{Emphasis, Filter, Line, Listing, Pick};
use crate::load::Entry;
use crate::sass::Reg;
use crate::workbench::builds::{Build, Comparison};
use regex::Regex;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub struct KernelView {
    pub entry: Arc<Entry>,
    /// The kernel in the input that reloads follow. It is `entry`, unless an earlier build or a sweep's is in view.
    pub followed: Arc<Entry>,
    pub build: Arc<Build>,
    /// By row, the baseline's live count. Empty if there is none to draw.
    earlier_pressure: Vec<u8>,
    /// The most of that, if the strip needs a line more for it.
    pub earlier_excess: Option<u32>,
    /// Never empty.
    pub listing: Listing,
    pub study: Study,
    pub lines: Vec<Line>,
    /// Over `lines`. It selects the cursor's instruction, if any line is shown.
    pub scroll: Scroll,
    pub strip: Strip,
    pub search: Option<Regex>,
    pub pick: Option<Pick>,
    /// How far the instruction text is scrolled sideways.
    pub skip: usize,
    filter: Filter,
    /// What the listing's target was worked out for.
    launch: Option<Launch>,
    cursor: usize,
    /// The row on which `pick` was chosen.
    pub picked_on: Option<usize>,
    back: Vec<usize>,
    forward: Vec<usize>,
}

impl KernelView {
    pub fn new(entry: Arc<Entry>, build: Arc<Build>, listing: Listing, study: Study) -> Self {
        let mut view = Self {
            followed: entry.clone(),
            entry,
            build,
            earlier_pressure: Vec::new(),
            earlier_excess: None,
            listing,
            study,
            launch: None,
            lines: Vec::new(),
            scroll: Scroll::default(),
            strip: Strip::default(),
            search: None,
            pick: None,
            skip: 0,
            filter: Filter::default(),
            cursor: 0,
            picked_on: None,
            back: Vec::new(),
            forward: Vec::new(),
        };
        view.set_filter(Filter::default());
        view
    }

    /// Shows another build of the kernel, at the same place and with the same filter, search and traced value.
    pub fn replace(&mut self, build: Arc<Build>, listing: Listing, study: Study, comparison: &Comparison) {
        self.cursor = comparison.alignment.carry(&comparison.old, self.cursor, &comparison.new);
        let insights = [&*self.study.insight, &*study.insight];
        self.pick = self.pick.as_ref().and_then(|pick| picking::carried(pick, comparison, insights));
        self.picked_on = Some(self.cursor);
        let is_latest = build.entry.fingerprint == self.followed.fingerprint;
        self.entry = if is_latest { self.followed.clone() } else { build.entry.clone() };
        self.build = build;
        self.listing = listing;
        self.set_earlier_pressure(Vec::new());
        self.study = study;
        self.launch = None;
        self.back.clear();
        self.forward.clear();
        self.set_filter(self.filter.clone());
    }

    /// The same code, with its values named again from sources that have changed.
    pub fn rename(&mut self, build: Arc<Build>, listing: Listing, study: Study) {
        self.build = build;
        self.listing = listing;
        self.study = study;
        self.launch = None;
        let pick = self.pick.take().filter(|pick| pick.owner().is_none());
        self.set_pick(pick);
    }

    /// Whether this kernel, in this very build, is in view.
    pub fn shows(&self, entry: &Entry) -> bool {
        self.entry.fingerprint == entry.fingerprint && self.entry.key() == entry.key()
    }

    pub fn is_latest(&self) -> bool {
        self.entry.fingerprint == self.followed.fingerprint
    }

    pub fn set_earlier_pressure(&mut self, pressure: Vec<u8>) {
        self.strip = Strip::default();
        self.earlier_excess = pressure.iter().max().map(|&most| most.into()).filter(|&most| most > self.listing.budget);
        self.earlier_pressure = pressure;
    }

    pub fn set_launch(&mut self, launch: Launch) {
        if self.launch != Some(launch) {
            self.launch = Some(launch);
            self.listing.target = crate::explain::target(self.analysis(), launch);
        }
    }

    pub fn set_pick(&mut self, pick: Option<Pick>) {
        self.pick = pick;
        self.strip = Strip::default();
    }

    /// Whose value `reg` holds on `row`, or is given by it.
    pub fn name(&self, row: usize, reg: Reg) -> Option<String> {
        let code = &self.analysis().kernel.code;
        let owners = &self.study.insight.owners;
        match &code.variables.names(code.instructions[row].address, reg)[..] {
            [] => owner_words(&owners.all[owners.of_register(row, reg)?]),
            declared => Some(declared.join(", ")),
        }
    }

    /// A line for each band of the strip, from the bottom up.
    pub fn legend(&self, picked: Option<OwnerId>) -> Vec<Spans<'static>> {
        self.listing.owners.legend(self.analysis(), &self.study.insight, picked)
    }

    pub fn resize(&mut self, height: usize, strip_width: usize) {
        self.scroll.resize(height);
        if self.strip.cells.len() != strip_width {
            let picked = self.pick.as_ref().and_then(Pick::presence);
            self.strip = Strip::of(&self.listing, &self.earlier_pressure, picked, strip_width);
        }
    }

    pub fn analysis(&self) -> &Analysis {
        &self.listing.analysis
    }

    pub const fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn row(&self) -> &Row {
        &self.analysis().rows[self.cursor]
    }

    /// `0x1330`
    pub fn address(&self, row: usize) -> String {
        format!("{:#06x}", self.analysis().instruction(row).address)
    }

    pub fn emphasis(&self) -> Emphasis<'_> {
        Emphasis { search: self.search.as_ref(), pick: self.pick.as_ref(), skip: self.skip }
    }

    pub const fn filter(&self) -> &Filter {
        &self.filter
    }

    /// A filter that keeps every row, and remembers the context for the next one.
    pub fn unfiltered(&self) -> Filter {
        Filter { context: self.filter.context, ..Filter::default() }
    }

    /// The cursor moves to the next row that is still shown.
    pub fn set_filter(&mut self, filter: Filter) {
        self.lines = self.listing.lines(&filter);
        self.filter = filter;
        self.scroll.relist(self.lines.len(), self.line_of(self.cursor));
        self.follow_selection();
    }

    /// The line of the first instruction shown at or after `row`.
    fn line_of(&self, row: usize) -> usize {
        let is_before = |line: &Line| line.row() < row;
        let first = self.lines.partition_point(is_before);
        let instruction = self.lines[first..].iter().position(|line| matches!(line, Line::Instruction(_)));
        instruction.map_or(self.lines.len().saturating_sub(1), |offset| first + offset)
    }

    fn follow_selection(&mut self) {
        self.cursor = self.lines.get(self.scroll.selected).map_or(self.cursor, |line| line.row());
    }

    pub fn step(&mut self, lines: isize) {
        self.scroll.step(lines);
        let Some(&line) = self.lines.get(self.scroll.selected) else { return };
        // The cursor passes over labels and gaps in the direction that it was going.
        let above = self.lines[..=self.scroll.selected].iter().rposition(|line| matches!(line, Line::Instruction(_)));
        self.scroll.select(above.filter(|_| lines < 0).unwrap_or_else(|| self.line_of(line.row())));
        self.follow_selection();
    }

    /// Selects a row that is on screen, without scrolling.
    pub fn point_at(&mut self, row: usize) {
        self.scroll.select_within(self.line_of(row), 0);
        self.follow_selection();
    }

    /// Puts the cursor on `row`, dropping a filter that hides it.
    pub fn show(&mut self, row: usize) {
        if self.lines.get(self.line_of(row)) != Some(&Line::Instruction(row)) {
            self.set_filter(self.unfiltered());
        }
        let line = self.line_of(row);
        let was_visible = self.scroll.visible().contains(&line);
        self.scroll.select(line);
        if !was_visible {
            self.scroll.center();
        }
        self.cursor = row;
    }

    /// As [`Self::show`], leaving a way back.
    pub fn jump(&mut self, row: usize) {
        self.remember(self.cursor, row);
        self.show(row);
    }

    pub fn remember(&mut self, from: usize, to: usize) {
        if from != to {
            self.back.push(from);
            self.forward.clear();
        }
    }

    /// Goes back or forward through the jumps made. False at the end of them.
    pub fn retrace(&mut self, direction: Direction) -> bool {
        let (from, to) = match direction {
            Direction::Backward => (&mut self.back, &mut self.forward),
            Direction::Forward => (&mut self.forward, &mut self.back),
        };
        let Some(row) = from.pop() else { return false };
        to.push(self.cursor);
        self.show(row);
        true
    }

    /// The nearest wanted row that is shown, going round the end and coming to the cursor's own row last.
    pub fn find(&self, direction: Direction, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let split = self.scroll.selected + usize::from(direction == Direction::Forward);
        let (before, after) = self.lines.split_at(split.min(self.lines.len()));
        let mut around = after.iter().chain(before);
        let is_wanted = |line: &&Line| matches!(line, Line::Instruction(row) if wanted(*row));
        let found = if direction == Direction::Forward { around.find(is_wanted) } else { around.rfind(is_wanted) };
        found.map(|line| line.row())
    }

    pub fn is_match(&self, row: usize) -> bool {
        self.search.as_ref().is_some_and(|regex| self.listing.is_match(row, regex))
    }
}
