//! The screen of one kernel. It routes among the listing, the panes and the diff.

mod banner;
mod status;
mod title;

use crate::load::{Entry, is_source};
use crate::tui::action::{Action, Clip, Compare, Dialog, Jump};
use crate::tui::builds::BuildList;
use crate::tui::canvas::{Canvas, indent};
use crate::tui::clipboard;
use crate::tui::command::Command;
use crate::tui::comparing::Comparing;
use crate::tui::component::{Context, Hint, Setup};
use crate::tui::diff_view::DiffView;
use crate::tui::focus::{Focus, Pane};
use crate::tui::jobs::{Generation, Opened, Task};
use crate::tui::kernel_view::{Direction, KernelView};
use crate::tui::layout::{Layout, Preferences};
use crate::tui::listing_view::{self, ListingView};
use crate::tui::outbox::{Outbox, Request};
use crate::tui::panes::{self, Panes, PanesView};
use crate::tui::scroll::Scroll;
use crate::tui::sweeping::Sweeping;
use crate::tui::text::Spans;
use crate::tui::trying::Trying;
use crate::workbench::builds::{Build, Catalog};
use ratatui::layout::{Position, Size};
use std::ops::Range;
use std::sync::Arc;

const TRY: Hint = Hint::listing(Command::Try, "try fixes");

pub struct KernelScreen {
    pub view: KernelView,
    pub panes: Panes,
    pub comparing: Comparing,
    pub sweeping: Sweeping,
    pub trying: Trying,
    preferences: Preferences,
    /// The job that is naming the build in view again.
    renaming: Option<Generation>,
    banner: Vec<Spans<'static>>,
}

impl KernelScreen {
    /// Shows another kernel, keeping the history and the user's choices from the `earlier` screen.
    pub fn visit(earlier: Option<Self>, entry: Arc<Entry>, opened: Opened, setup: &Setup, out: &mut Outbox) -> Self {
        let (mut panes, mut comparing, preferences) = match earlier {
            Some(mut earlier) => {
                earlier.sweeping.forget(out);
                earlier.trying.forget(out);
                (earlier.panes, earlier.comparing, earlier.preferences)
            }
            None => (Panes::default(), Comparing::default(), setup.preferences),
        };
        let build = comparing.history.visit(entry.clone(), opened.named());
        let view = KernelView::new(entry, build, opened.listing, opened.study);
        comparing.forget_kernel();
        panes.forget_kernel();
        panes.focus = None;
        panes.read_sources(&view, out);
        Self {
            view,
            panes,
            comparing,
            sweeping: Sweeping::default(),
            trying: Trying::default(),
            preferences,
            renaming: None,
            banner: Vec::new(),
        }
    }

    /// A reload found the kernel as it was.
    pub fn on_unchanged(&mut self, entry: Arc<Entry>, out: &mut Outbox) {
        // An edit that changes no instruction can still keep a patch from applying.
        if entry.modified != self.view.followed.modified && is_source(&entry.path) {
            self.trying.forget(out);
        }
        if self.view.is_latest() {
            // Renaming a variable changes no instruction.
            if entry.modified != self.view.entry.modified && !self.view.study.lines.is_empty() {
                self.renaming = Some(out.start(Task::Rename(entry.clone(), self.view.build.analysis.clone())));
            }
            self.view.entry = entry.clone();
        }
        self.view.followed = entry;
        self.panes.read_sources(&self.view, out);
    }

    pub fn on_renamed(&mut self, generation: Generation, opened: Opened) {
        if self.renaming.take_if(|awaited| *awaited == generation).is_some() {
            let build = self.comparing.history.rename(&self.view.build, opened.named());
            self.view.rename(build, opened.listing, opened.study);
            self.panes.forget_wording();
        }
    }

    pub fn on_rebuilt(&mut self, entry: Arc<Entry>, opened: Opened, cx: &Context<'_>, out: &mut Outbox) {
        let build = self.comparing.history.succeed(&self.view.build, entry.clone(), opened.named());
        self.view.followed = entry;
        self.sweeping.forget(out);
        self.trying.forget(out);
        self.show_build(build, opened, out);
        out.say(format!(
            "Rebuilt. {} shows the diff, and {} the earlier builds",
            cx.key(Command::Diff),
            cx.key(Command::Builds)
        ));
    }

    pub fn show_build(&mut self, build: Arc<Build>, opened: Opened, out: &mut Outbox) {
        let Some(comparison) = opened.comparison else { return };
        self.renaming = None;
        let replaced = self.view.build.id;
        self.view.replace(build, opened.listing, opened.study, &comparison);
        self.comparing.on_replaced(replaced, comparison, &mut self.view);
        self.panes.forget_kernel();
        self.panes.read_sources(&self.view, out);
    }

    /// Brings every part up to date with the cursor and the screen's size.
    pub fn lay_out(&mut self, size: Size, stale: Option<&str>, setup: &Setup, out: &mut Outbox) -> Layout {
        self.view.set_launch(setup.launch);
        self.comparing.update(&mut self.view, out);
        self.banner = banner::lines(&self.view, &self.comparing, stale, setup, size);
        let layout = Layout::of(size, self.preferences, Some(&self.view), self.banner.len() as u16);
        self.view.resize(layout.rows.height.into(), layout.strip.width.into());
        self.comparing.follow(&mut self.view, &layout);
        self.panes.follow(&self.view, &layout, setup.launch, out);
        layout
    }

    /// Which part has the focus, when nothing lies over this screen.
    pub fn focus(&self) -> Focus {
        if self.comparing.diff.is_some() { Focus::Diff } else { self.panes.focus.map_or(Focus::Listing, Focus::Pane) }
    }

    fn listing<'a>(&'a mut self, cx: &'a Context<'a>, out: &'a mut Outbox) -> ListingView<'a> {
        ListingView { view: &mut self.view, preferences: &mut self.preferences, cx, out }
    }

    fn panes<'a>(&'a mut self, cx: &'a Context<'a>, out: &'a mut Outbox) -> PanesView<'a> {
        PanesView { panes: &mut self.panes, view: &mut self.view, preferences: &mut self.preferences, cx, out }
    }

    /// The part with the focus has the first say, and then the command goes to its owner.
    pub fn run(&mut self, command: Command, catalog: &Catalog, cx: &Context<'_>, out: &mut Outbox) {
        let was_filtered = self.view.filter().is_active();
        let mut is_done = false;
        if self.focus() == Focus::Diff {
            is_done = self.comparing.intercept(command, &mut self.view, cx, out);
        }
        if !is_done && let Focus::Pane(pane) = self.focus() {
            is_done = self.panes(cx, out).intercept(pane, command);
        }
        if !is_done {
            self.send_to_owner(command, catalog, cx, out);
        }
        let is_jump = !matches!(command, Command::FilterSpills | Command::Cancel);
        if is_jump && was_filtered && !self.view.filter().is_active() {
            out.say("The filter hid this row, so it is now off");
        }
    }

    fn send_to_owner(&mut self, command: Command, catalog: &Catalog, cx: &Context<'_>, out: &mut Outbox) {
        match command.action() {
            Action::Move(movement) => match self.panes.focus {
                Some(pane) => self.panes(cx, out).step(pane, movement),
                None => self.listing(cx, out).step(movement),
            },
            Action::Jump(jump) => {
                self.listing(cx, out).jump(jump);
                if matches!(jump, Jump::Back | Jump::Forward) && self.focus() == Focus::Pane(Pane::Notes) {
                    self.panes(cx, out).hold_notes();
                }
            }
            Action::Browse(browse) => self.listing(cx, out).browse(browse),
            Action::Inspect(inspect) => self.panes(cx, out).run(inspect),
            Action::Compare(Compare::Diff) => {
                self.comparing.toggle_diff(&self.view, catalog.entries().len() > 1, cx, out)
            }
            Action::Compare(Compare::NextChange) => {
                self.comparing.seek_change(Direction::Forward, &mut self.view, cx, out)
            }
            Action::Compare(Compare::PreviousChange) => {
                self.comparing.seek_change(Direction::Backward, &mut self.view, cx, out)
            }
            Action::Compare(Compare::Builds) => {
                out.request(Request::ListBuilds(BuildList::history(&self.comparing.history, &self.view.build)))
            }
            Action::Compare(Compare::PinBaseline) => self.comparing.toggle_pin(&self.view.build, out),
            Action::Compare(Compare::Sweep) => self.sweeping.start_or_show(&self.view, cx, out),
            Action::Compare(Compare::Try) => self.trying.start_or_show(&self.view, cx, out),
            Action::Compare(Compare::SavePatch) => {
                out.say(format!("Patches are saved from the list of trials, which {} opens", cx.key(Command::Try)))
            }
            Action::Clip(Clip::Mark) => {
                let scroll = self.scroll_mut();
                scroll.mark = scroll.mark.xor(Some(scroll.selected));
            }
            Action::Clip(Clip::Copy) => self.copy(self.scroll().marked(), cx, out),
            Action::Clip(Clip::CopyAll) => self.copy(0..self.scroll().length(), cx, out),
            Action::Dialog(Dialog::Cancel) => self.cancel(cx, out),
            // Neither is about a kernel.
            Action::Dialog(Dialog::Sort) | Action::General(_) => {}
        }
    }

    /// Takes away one thing, the most passing first.
    fn cancel(&mut self, cx: &Context<'_>, out: &mut Outbox) {
        if self.scroll().mark.is_some() {
            self.scroll_mut().mark = None;
        } else if self.comparing.diff.is_some() {
            self.comparing.diff = None;
        } else if self.sweeping.progress().is_some() {
            self.sweeping.forget(out);
            out.say("Stopped the sweep");
        } else if self.trying.is_running() {
            self.trying.forget(out);
            out.say("Stopped the trials");
        } else if self.panes.focus.is_some() {
            self.panes.leave();
        } else {
            self.listing(cx, out).cancel();
        }
    }

    /// Of the part with the focus.
    fn scroll(&self) -> &Scroll {
        match (&self.comparing.diff, self.panes.focus) {
            (Some(diff), _) => &diff.scroll,
            (None, Some(pane)) => self.panes.scroll(pane),
            (None, None) => &self.view.scroll,
        }
    }

    fn scroll_mut(&mut self) -> &mut Scroll {
        match (&mut self.comparing.diff, self.panes.focus) {
            (Some(diff), _) => &mut diff.scroll,
            (None, Some(pane)) => self.panes.scroll_mut(pane),
            (None, None) => &mut self.view.scroll,
        }
    }

    fn copy(&mut self, range: Range<usize>, cx: &Context<'_>, out: &mut Outbox) {
        let look = cx.setup.look;
        let clipping = match self.focus() {
            Focus::Diff => DiffView::clip(self.comparing.comparison(), range, look),
            Focus::Pane(pane) => self.panes.clip(pane, &self.view, range, look),
            _ => listing_view::clip(&self.view, range, self.preferences.columns, look),
        };
        if clipping.is_some() {
            self.scroll_mut().mark = None;
        }
        clipboard::copy(clipping, out);
    }

    fn pane_at(at: Position, cx: &Context<'_>) -> Option<Pane> {
        let holds = |&pane: &Pane| cx.layout.pane(pane).is_some_and(|area| area.frame.contains(at));
        [Pane::Notes, Pane::Source]
            .into_iter()
            .find(holds)
            .filter(|_| matches!(cx.focus, Focus::Listing | Focus::Pane(_)))
    }

    pub fn wheel(&mut self, at: Position, lines: isize, cx: &Context<'_>) {
        if let Some(pane) = Self::pane_at(at, cx) {
            self.panes.scroll_mut(pane).step(lines);
        } else if self.focus() == Focus::Diff {
            self.comparing.move_in_diff(&mut self.view, |diff, _| diff.scroll.step(lines));
        } else {
            self.view.step(lines);
        }
    }

    pub fn click(&mut self, at: Position, cx: &Context<'_>, out: &mut Outbox) {
        if let Some(pane) = Self::pane_at(at, cx) {
            return self.panes(cx, out).click(pane, at);
        }
        self.panes.focus = None;
        if self.focus() == Focus::Diff {
            self.comparing.move_in_diff(&mut self.view, |diff, comparison| diff.click(at, comparison, cx.layout));
        } else {
            self.listing(cx, out).click(at);
        }
    }

    pub fn hints(&self) -> Vec<Hint> {
        match self.focus() {
            _ if self.scroll().mark.is_some() => vec![
                Hint::listing(Command::Down, "down"),
                Hint::listing(Command::Up, "up"),
                Hint::listing(Command::Copy, "copy"),
                Hint::listing(Command::Cancel, "stop marking"),
            ],
            Focus::Diff => DiffView::hints(),
            Focus::Pane(Pane::Notes) if self.panes.offers_trials(&self.view) => {
                [TRY].into_iter().chain(self.panes.hints(Pane::Notes)).collect()
            }
            Focus::Pane(pane) => self.panes.hints(pane),
            _ if self.view.filter().is_active() => listing_view::filter_hints(),
            _ => {
                let mut hints = Vec::new();
                if self.comparing.baseline(&self.view).is_some() {
                    hints.extend([Hint::listing(Command::Diff, "diff"), Hint::listing(Command::Builds, "builds")]);
                }
                hints.extend(self.view.followed.can_be_recompiled().then_some(TRY));
                if is_source(&self.view.followed.path) {
                    hints.push(Hint::listing(Command::Sweep, "sweep"));
                }
                hints.extend(listing_view::hints());
                hints
            }
        }
    }

    pub fn draw(&self, catalog: &Catalog, activity: Spans<'static>, cx: &Context<'_>, canvas: &mut Canvas<'_, '_>) {
        let view = &self.view;
        title::draw(cx, view, activity, canvas);
        canvas.lines(indent(cx.layout.banner, 1), &self.banner);
        if let Some(diff) = &self.comparing.diff {
            diff.draw(self.comparing.baseline(view).zip(self.comparing.comparison()), view, cx, canvas);
        } else {
            listing_view::draw(cx, view, self.panes.marked_rows(view), canvas);
            panes::draw(&self.panes, cx, view, canvas);
        }
        let marked_lines = self.scroll().mark.map(|_| self.scroll().marked().len());
        status::draw(cx, view, marked_lines, catalog, canvas);
    }
}
