//! The trials that helped, over the patch of the selected one.

use crate::listing::{Role, Span, changes, glyphs};
use crate::report::Helped;
use crate::tui::builds::Trials;
use crate::tui::canvas::Canvas;
use crate::tui::clipboard;
use crate::tui::command::Command;
use crate::tui::component::Hint;
use crate::tui::layout::{Layout, Popup};
use crate::tui::outbox::{Effect, Outbox, Request};
use crate::tui::scroll::Scroll;
use crate::tui::text::{self, Spans, span};
use ratatui::layout::{Position, Rect};
use std::sync::Arc;

const WIDTH: usize = 120;
/// Of a trial's figures, under its title.
const INDENT: usize = 3;

pub struct TrialList {
    trials: Arc<Trials>,
    /// Over the trials, each of which takes `item_height` lines.
    scroll: Scroll,
    item_height: usize,
    /// The first line in view of the selected trial's details.
    top: usize,
    /// There is room for the lines around those that a patch changes.
    shows_context: bool,
    areas: Areas,
}

/// From the top. A rule lies over the details.
#[derive(Default)]
struct Areas {
    frame: Rect,
    inner: Rect,
    list: Rect,
    notes: Rect,
    details: Rect,
}

impl TrialList {
    /// It starts on the trial that is in view, if one is.
    pub fn new(trials: Arc<Trials>, in_view: Option<usize>) -> Self {
        let mut scroll = Scroll::over(trials.builds.len());
        scroll.select(in_view.unwrap_or(0));
        Self { trials, scroll, item_height: 1, top: 0, shows_context: true, areas: Areas::default() }
    }

    fn selected(&self) -> Option<&Helped> {
        self.trials.report.trials.get(self.scroll.selected)
    }

    pub fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        if let Some(trial) = self.selected() {
            hints.extend([Hint::dialog(Command::Accept, "open"), Hint::listing(Command::Diff, "diff")]);
            hints.push(Hint::listing(Command::Copy, "copy"));
            hints.extend(trial.patch.as_ref().map(|_| Hint::listing(Command::SavePatch, "save the patch")));
        }
        if self.hidden_lines() > 0 {
            hints.push(Hint::listing(Command::PageDown, "read on"));
        }
        hints.push(Hint::dialog(Command::Cancel, "close"));
        hints
    }

    /// The list gets up to half of the height, and the notes up to a quarter.
    pub fn resize(&mut self, layout: &Layout) {
        let room = layout.popup(WIDTH, usize::from(u16::MAX)).inner;
        let width = usize::from(room.width);
        let room = usize::from(room.height);
        let trials = &self.trials.report.trials;
        self.item_height = (0..trials.len()).map(|index| self.item(index, width).len()).max().unwrap_or(1);
        self.scroll.resize(trials.len().min((room / 2 / self.item_height).max(1)));
        let list = self.scroll.height() * self.item_height;
        let notes = self.notes(width).len().min(if trials.is_empty() { room } else { room / 4 });
        self.shows_context = list + notes + self.details_height(width, true) <= room;
        let details = self.details_height(width, self.shows_context);

        let Popup { frame, inner } = layout.popup(WIDTH, list + notes + details);
        let lines = |from: usize, count: usize| {
            let from = from.min(inner.height.into()) as u16;
            Rect { y: inner.y + from, height: count.min((inner.height - from).into()) as u16, ..inner }
        };
        let details = lines(list + notes + 1, details);
        self.areas = Areas { frame, inner, list: lines(0, list), notes: lines(list, notes), details };
        self.top = self.top.min(self.selected_details().len().saturating_sub(details.height.into()));
    }

    /// Enough for any trial's, with the rule, so that the box keeps still.
    fn details_height(&self, width: usize, with_context: bool) -> usize {
        self.trials
            .report
            .trials
            .iter()
            .map(|trial| 1 + Self::details(trial, width, with_context).len())
            .max()
            .unwrap_or(0)
    }

    pub fn step(&mut self, lines: isize) {
        let before = self.scroll.selected;
        self.scroll.step(lines);
        if self.scroll.selected != before {
            self.top = 0;
        }
    }

    pub fn run(&mut self, command: Command, out: &mut Outbox) {
        let lines = command.step(self.areas.details.height.into()).unwrap_or(0);
        match command {
            Command::Accept | Command::Diff => self.open(command == Command::Diff, out),
            Command::Copy | Command::CopyAll => {
                let text = self.selected().map(Helped::to_take_away).unwrap_or_default();
                clipboard::copy(clipboard::verbatim(text), out);
            }
            Command::SavePatch => self.save(out),
            Command::Cancel | Command::Quit | Command::Back | Command::Try => out.request(Request::CloseOverlay),
            Command::PageDown | Command::PageUp | Command::HalfPageDown | Command::HalfPageUp => {
                self.top = self.top.saturating_add_signed(lines)
            }
            _ => self.step(lines),
        }
    }

    fn open(&self, with_diff: bool, out: &mut Outbox) {
        out.request(Request::CloseOverlay);
        let Some(build) = self.trials.builds.get(self.scroll.selected) else { return };
        out.request(Request::Recall(build.clone()));
        if with_diff {
            out.request(Request::DiffWithBuild(self.trials.base.clone()));
        }
    }

    fn save(&self, out: &mut Outbox) {
        let Some(trial) = self.selected().filter(|trial| trial.patch.is_some()) else {
            return out.say("There is no patch here to save");
        };
        let source = self.trials.base.entry.path.file_stem().unwrap_or_default().display();
        let stem = format!("{source}-trial-{}", self.scroll.selected + 1);
        out.push(Effect::SavePatch { stem, text: trial.to_take_away() });
    }

    pub fn click(&mut self, at: Position, out: &mut Outbox) {
        let list = self.areas.list;
        let under = list.contains(at).then(|| self.scroll.at((at.y - list.y) / self.item_height as u16));
        match under.flatten() {
            Some(index) if index == self.scroll.selected => out.request(Request::Run(Command::Accept)),
            Some(index) => self.step(index as isize - self.scroll.selected as isize),
            None if self.areas.frame.contains(at) => {}
            None => out.request(Request::CloseOverlay),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_, '_>) {
        let Areas { frame, inner, list, notes, details } = self.areas;
        let width = usize::from(inner.width);
        let title = match self.trials.builds.len() {
            0 => "No change helped".to_owned(),
            helped => format!("{} that helped", text::count(helped, "change")),
        };
        let below = self.hidden_lines();
        let more = if below > 0 { format!("{} {below} more", glyphs::DOWN) } else { String::new() };
        canvas.popup(&Popup { frame, inner }, &title, &more);
        for (place, index) in self.scroll.visible().enumerate() {
            let rows = list.rows().skip(place * self.item_height);
            for (number, (row, line)) in rows.zip(self.item(index, width)).enumerate() {
                canvas.item(row, &line, number == 0 && index == self.scroll.selected, 0);
            }
        }
        canvas.lines(notes, &self.notes_within(width, notes.height.into()));
        if self.selected().is_some() && notes.bottom() < inner.bottom() {
            let rule = |cells: usize| span(glyphs::HORIZONTAL.repeat(cells), Role::Faint);
            let name = format!(" Trial {} of {} ", self.scroll.selected + 1, self.trials.builds.len());
            let line = [rule(2), span(&name, Role::Accent), rule(width.saturating_sub(name.len() + 2))];
            canvas.line(Rect { y: notes.bottom(), height: 1, ..inner }, &line);
            canvas.lines(details, self.selected_details().iter().skip(self.top));
        }
    }

    /// Its title, and under that its figures.
    fn item(&self, index: usize, width: usize) -> Vec<Spans<'static>> {
        let trial = &self.trials.report.trials[index];
        let mark = trial.changes_results.then(|| span("  can change results", Role::Warning));
        let room = width.saturating_sub(1 + mark.as_ref().map_or(0, Span::width));
        let mut title = text::clipped(vec![span(format!("{}. {}", index + 1, trial.title), Role::Strong)], room);
        title.extend(mark);
        let figures = changes::verdict_lines(&trial.verdict, width.saturating_sub(1 + INDENT));
        [title].into_iter().chain(figures.into_iter().map(|line| [vec![Span::blank(INDENT)], line].concat())).collect()
    }

    fn notes(&self, width: usize) -> Vec<Spans<'static>> {
        self.trials.report.notes().iter().flat_map(|note| text::wrap(note, Role::Faint, width.max(1))).collect()
    }

    /// With an ellipsis if they are cut short.
    fn notes_within(&self, width: usize, height: usize) -> Vec<Spans<'static>> {
        let mut lines = self.notes(width);
        if lines.len() > height {
            lines.truncate(height);
            if let Some(last) = lines.last_mut() {
                last.push(span(glyphs::ELLIPSIS, Role::Faint));
            }
        }
        lines
    }

    fn details(trial: &Helped, width: usize, with_context: bool) -> Vec<Spans<'static>> {
        let wrap = |words: &str, role| text::wrap(words, role, width.max(1));
        let mut lines = Vec::new();
        if trial.patch.is_none() || trial.title.len() + INDENT > width * 2 / 3 {
            lines.extend(wrap(&trial.title, Role::Plain));
        }
        lines.extend(trial.caveats.iter().flat_map(|caveat| wrap(caveat, Role::Warning)));
        lines.extend(trial.arguments_note().iter().flat_map(|note| wrap(note, Role::Plain)));
        let patch = if with_context { Vec::from_iter(trial.patch_lines()) } else { trial.changed_lines() };
        lines.extend(patch.into_iter().map(|line| vec![line]));
        lines
    }

    fn selected_details(&self) -> Vec<Spans<'static>> {
        self.selected()
            .map(|trial| Self::details(trial, self.areas.inner.width.into(), self.shows_context))
            .unwrap_or_default()
    }

    /// Of the details, below those in view.
    fn hidden_lines(&self) -> usize {
        self.selected_details().len().saturating_sub(self.top + usize::from(self.areas.details.height))
    }
}
