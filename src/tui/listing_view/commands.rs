//! What keys and clicks do on the listing.

use crate::listing::{Filter, Only, is_spill};
use crate::sass::Flow;
use crate::tui::action::{Browse, Jump, Move};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::kernel_view::Direction::{self, Backward, Forward};
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::Preferences;
use crate::tui::outbox::{Choices, Outbox, Question, Request};
use crate::tui::picking;
use ratatui::layout::Position;

/// Cells per sideways step.
const SIDEWAYS: isize = 8;
const MAX_CONTEXT: usize = 99;

/// The listing, for the length of one command.
pub struct ListingView<'a> {
    pub view: &'a mut KernelView,
    pub preferences: &'a mut Preferences,
    pub cx: &'a Context<'a>,
    pub out: &'a mut Outbox,
}

impl ListingView<'_> {
    pub fn step(&mut self, movement: Move) {
        self.view.step(movement.lines(self.view.scroll.height()));
    }

    pub fn jump(&mut self, command: Jump) {
        let view = &mut *self.view;
        let is_branch = |view: &KernelView, row: usize| {
            let row = &view.analysis().rows[row];
            row.reachable && matches!(row.flow, Flow::Jump | Flow::IndirectJump | Flow::Pop(_))
        };
        let is_call =
            |view: &KernelView, row: usize| matches!(view.analysis().rows[row].flow, Flow::Call | Flow::OpaqueCall);
        let spills = |view: &KernelView, row: usize| is_spill(&view.analysis().rows[row]);
        match command {
            Jump::Hottest | Jump::ListPeaks if view.analysis().peaks.is_empty() => {
                self.out.say("This kernel has no peaks")
            }
            Jump::Hottest => {
                view.jump(view.analysis().peaks[0].row);
                self.describe_peak();
            }
            Jump::ListPeaks => self.out.request(Request::Offer(Choices::Peaks)),
            Jump::NextPeak => self.seek_peak(Forward),
            Jump::PreviousPeak => self.seek_peak(Backward),
            Jump::NextSpill => self.seek(Forward, "spills", spills),
            Jump::PreviousSpill => self.seek(Backward, "spills", spills),
            Jump::NextBranch => self.seek(Forward, "branches", is_branch),
            Jump::PreviousBranch => self.seek(Backward, "branches", is_branch),
            Jump::NextCall => self.seek(Forward, "calls", is_call),
            Jump::PreviousCall => self.seek(Backward, "calls", is_call),

            Jump::Back => self.retrace(Backward),
            Jump::Forward => self.retrace(Forward),
            Jump::GoTo => self.out.request(Request::Ask(Question::GoTo)),

            Jump::Search => self.out.request(Request::Ask(Question::Search)),
            Jump::NextMatch | Jump::PreviousMatch if view.search.is_none() => {
                self.out.say(format!("Press {} to search first", self.cx.key(Command::Search)));
            }
            Jump::NextMatch => self.seek(Forward, "matches", KernelView::is_match),
            Jump::PreviousMatch => self.seek(Backward, "matches", KernelView::is_match),
        }
    }

    pub fn browse(&mut self, command: Browse) {
        let Some(columns) = self.cx.layout.columns else { return };
        let view = &mut *self.view;
        let choices = &mut self.preferences.columns;
        match command {
            Browse::Center => view.scroll.center(),
            Browse::ScrollLeft => self.scroll_sideways(-SIDEWAYS),
            Browse::ScrollRight => self.scroll_sideways(SIDEWAYS),

            Browse::Follow | Browse::Accept => self.follow(),
            Browse::WhoJumpsHere => self.who_jumps_here(),
            Browse::FollowWait => self.follow_wait(),
            Browse::FilterSpills => {
                let only = (!view.filter().is_active()).then_some(Only::Spills);
                view.set_filter(Filter { only, ..view.unfiltered() });
            }
            Browse::ChooseFilter => self.out.request(Request::Offer(Choices::Filters)),
            Browse::FilterRegex => self.out.request(Request::Ask(Question::Filter)),
            Browse::MoreContext => self.widen_context(1),
            Browse::LessContext => self.widen_context(-1),

            Browse::PickRegister => self.pick(picking::next_register, "This instruction has no registers"),
            Browse::PickOwner => self.pick(picking::next_owner, "This instruction has no general registers"),
            Browse::NextWrite => self.seek_use(Forward, true),
            Browse::PreviousWrite => self.seek_use(Backward, true),
            Browse::NextRead => self.seek_use(Forward, false),
            Browse::PreviousRead => self.seek_use(Backward, false),

            Browse::ToggleLanes => choices.lanes_from = choices.lanes_from.xor(Some(0)),
            Browse::ToggleUniform => choices.uniform = Some(!columns.uniform),
            Browse::TogglePredicates => choices.predicates = Some(!columns.predicates),
            Browse::ToggleLineColumn if view.analysis().kernel.code.lines.is_empty() => {
                self.out.say("This input has no source lines. Compile with -lineinfo and open the cubin");
            }
            Browse::ToggleLineColumn => choices.source = Some(columns.source == 0),
            Browse::ToggleNames if !view.listing.has_names() => {
                self.out
                    .say(format!("This kernel's values have no names. {} says why", self.cx.key(Command::ShowLive)));
            }
            Browse::ToggleNames => choices.names = Some(columns.names == 0),
            Browse::ToggleControl => self.toggle_control(),
        }
    }

    /// Takes away one thing: the trace, the search, the filter, or a pane under the listing.
    pub fn cancel(&mut self) {
        let view = &mut *self.view;
        if view.pick.is_some() {
            view.set_pick(None);
        } else if view.search.is_some() {
            view.search = None;
        } else if view.filter().is_active() {
            view.set_filter(view.unfiltered());
        } else if self.cx.layout.is_docked() {
            self.preferences.side_pane = None;
        }
    }

    /// A click selects, and one on what is selected follows it.
    pub fn click(&mut self, at: Position) {
        let view = &mut *self.view;
        let layout = self.cx.layout;
        if layout.strip.union(layout.marks).contains(at) {
            if let Some(cell) = view.strip.cells.get(usize::from(at.x - layout.strip.x)) {
                view.jump(cell.row);
            }
        } else if let Some(line) = view.scroll.under(at, layout.rows) {
            if line != view.scroll.selected {
                view.point_at(view.lines[line].row());
            } else if !view.analysis().targets(view.cursor()).is_empty() {
                self.out.request(Request::Run(Command::Follow));
            }
        }
    }

    fn offer_rows(&mut self, title: String, rows: Vec<usize>) {
        self.out.request(Request::Offer(Choices::Rows { title, rows }));
    }

    fn scroll_sideways(&mut self, cells: isize) {
        let view = &mut *self.view;
        match (&mut self.preferences.columns.lanes_from, self.cx.layout.columns.and_then(|columns| columns.lanes)) {
            (Some(first), Some(shown)) => {
                let last = view.listing.lane_count().saturating_sub(shown.count);
                *first = (*first).min(last).saturating_add_signed(cells).min(last);
            }
            _ => {
                let lengths = view.lines[view.scroll.visible()]
                    .iter()
                    .map(|line| view.analysis().instruction(line.row()).text.len());
                let last = lengths.max().unwrap_or(0).saturating_sub(2 * SIDEWAYS as usize);
                view.skip = view.skip.saturating_add_signed(cells).min(last);
            }
        }
    }

    /// Moves to the nearest wanted row, and says so if there is none or it went round the end.
    fn seek(&mut self, direction: Direction, plural: &str, wanted: impl Fn(&KernelView, usize) -> bool) {
        let view = &mut *self.view;
        let from = view.cursor();
        let Some(row) = view.find(direction, |row| wanted(view, row)) else {
            let place =
                if view.filter().is_active() { "among the rows that the filter shows" } else { "in this kernel" };
            return self.out.say(format!("No {plural} {place}"));
        };
        view.show(row);
        match direction {
            _ if row == from => self.out.say(format!("No other {plural}")),
            Forward if row < from => self.out.say("Continued from the top"),
            Backward if row > from => self.out.say("Continued from the bottom"),
            Forward | Backward => {}
        }
    }

    fn seek_peak(&mut self, direction: Direction) {
        let view = &*self.view;
        let mut rows: Vec<usize> = view.analysis().peaks.iter().map(|peak| peak.row).collect();
        rows.sort_unstable();
        self.seek(direction, "peaks", |_, row| rows.binary_search(&row).is_ok());
        if self.out.notice.is_none() {
            self.describe_peak();
        }
    }

    fn describe_peak(&mut self) {
        let view = &*self.view;
        let peaks = &view.analysis().peaks;
        if let Some(rank) = peaks.iter().position(|peak| peak.row == view.cursor()) {
            let name = if rank == 0 {
                "Hottest point".to_owned()
            } else {
                format!("Peak ranked {} of {}", rank + 1, peaks.len())
            };
            self.out.say(format!(
                "{name}: {} live. {} lists the peaks",
                peaks[rank].live,
                self.cx.key(Command::ListPeaks)
            ));
        }
    }

    fn retrace(&mut self, direction: Direction) {
        let has_moved = self.view.retrace(direction);
        if !has_moved {
            self.out.say(if direction == Backward { "There is no earlier jump" } else { "There is no later jump" });
        }
    }

    fn follow(&mut self) {
        let view = &mut *self.view;
        let analysis = view.analysis();
        let row = view.cursor();
        let mut targets = analysis.targets(row);
        if targets.is_empty() {
            // BSSY and SSY name a place without going there.
            targets.extend(
                analysis.instruction(row).targets.iter().filter_map(|&address| analysis.kernel.code.index_at(address)),
            );
        }
        match (&targets[..], view.row().flow) {
            (&[target], _) => view.jump(target),
            ([], Flow::Next) => self
                .out
                .say(format!("Not a branch or call. {} goes to the next branch", self.cx.key(Command::NextBranch))),
            ([], Flow::Exit) => self.out.say("The thread ends here"),
            ([], _) => self.out.say("The input does not say where this goes"),
            (_, flow) => {
                let title = if flow == Flow::Return { "Returns to" } else { "Jumps to" };
                self.offer_rows(title.to_owned(), targets);
            }
        }
    }

    /// Looks at the nearest row at or above the cursor that anything jumps to.
    fn who_jumps_here(&mut self) {
        let view = &*self.view;
        let labelled: Vec<usize> =
            view.listing.labels().map(|(row, _)| row).take_while(|&row| row < view.cursor()).collect();
        let mut candidates =
            labelled.into_iter().chain([view.cursor()]).rev().map(|row| (row, view.analysis().sources(row)));
        match candidates.find(|(_, sources)| !sources.is_empty()) {
            Some((row, sources)) => {
                let title = format!("Jumps and calls to {}", view.address(row));
                self.offer_rows(title, sources);
            }
            None => self.out.say("Nothing jumps to this row or to one above it"),
        }
    }

    fn widen_context(&mut self, by: isize) {
        let view = &mut *self.view;
        if !view.filter().is_active() {
            return self.out.say(format!(
                "Context rows go with a filter. Press {} to choose one",
                self.cx.key(Command::ChooseFilter)
            ));
        }
        let context = view.filter().context.saturating_add_signed(by).min(MAX_CONTEXT);
        view.set_filter(Filter { context, ..view.filter().clone() });
    }

    fn pick(&mut self, next: fn(&mut KernelView), lack: &str) {
        let was_tracing = self.view.pick.is_some();
        next(self.view);
        match &self.view.pick {
            Some(pick) => self.out.say(picking::summary(self.view, pick, self.cx)),
            None if was_tracing => {}
            None => self.out.say(lack),
        }
    }

    /// With nothing traced yet, this traces the row's first register.
    fn seek_use(&mut self, direction: Direction, writes: bool) {
        let view = &mut *self.view;
        if view.pick.is_none() {
            picking::next_register(view);
        }
        let Some(pick) = &view.pick else { return self.out.say("This instruction has no registers") };
        let subject = pick.register().map_or_else(|| picking::title(view, pick), |reg| format!("this value of {reg}"));
        let plural = format!("{} of {subject}", if writes { "writes" } else { "reads" });
        self.seek(direction, &plural, |view, row| {
            let rows = view.pick.as_ref().map(|pick| if writes { &pick.range.writes } else { &pick.range.reads });
            rows.is_some_and(|rows| rows.binary_search(&row).is_ok())
        });
    }

    fn toggle_control(&mut self) {
        let view = &*self.view;
        match view.analysis().kernel.why_no_control_codes() {
            Some(reason) => self.out.say(reason),
            None => self.preferences.columns.control ^= true,
        }
    }

    fn follow_wait(&mut self) {
        let view = &mut *self.view;
        let analysis = view.analysis();
        let row = view.cursor();
        let waits = analysis.instruction(row).waits();
        let names = Vec::from_iter(waits.iter().map(|wait| wait.scoreboard.to_string())).join(" or ");
        let setters = analysis.setters_nearest_first(row, waits.iter().map(|wait| wait.scoreboard));
        match (&setters[..], analysis.kernel.why_no_control_codes()) {
            (&[setter], _) => {
                let text = format!("This sets {names}, which {} waits for", view.address(row));
                view.jump(setter);
                self.out.say(text);
            }
            ([], Some(reason)) => self.out.say(reason),
            ([], None) if waits.is_empty() => self.out.say("This instruction waits for no scoreboard"),
            ([], None) => self.out.say(format!("Nothing in this listing has set {names} since it was last clear")),
            _ => self.offer_rows(format!("What sets {names}"), setters),
        }
    }
}
