//! What each command does on the listing.

use super::app::{App, Effect, Overlay};
use super::command::Command;
use super::jobs::Kind;
use super::kernel_view::Direction::{self, Backward, Forward};
use super::kernel_view::KernelView;
use super::loading::Purpose;
use super::menu::Menu;
use super::pages::Page;
use super::palette::Palette;
use super::prompt::{Prompt, Question};
use super::text;
use crate::listing::{Filter, Only, is_spill};
use crate::sass::Flow;

/// Cells per sideways step.
const SIDEWAYS: isize = 8;
const MAX_CONTEXT: usize = 99;

impl App {
    pub fn run(&mut self, command: Command) {
        match command {
            Command::Quit => self.outbox.push(Effect::Quit),
            Command::Help => self.overlay = Some(Overlay::Page(Page::help(&self.setup.keymap, self.setup.look))),
            Command::Palette => self.overlay = Some(Overlay::Palette(Palette::default())),
            Command::Messages => self.overlay = Some(Overlay::Page(Page::messages(self))),
            Command::Reload => self.reload(true),
            Command::Kernels if self.catalog.entries().is_empty() => self.say("There are no kernels to pick from yet"),
            Command::Kernels => self.picker.open(self.position()),
            Command::NextKernel => self.step_kernel(1),
            Command::PreviousKernel => self.step_kernel(-1),
            Command::Cancel if self.is_visiting() && self.catalog.entries().len() > 1 => {
                self.opening = None;
                self.outbox.push(Effect::Stop(Kind::Open));
                self.picker.is_open = true;
            }
            _ if self.is_visiting() => {}
            _ => {
                let was_filtered = self.view.as_ref().is_some_and(|view| view.filter().is_active());
                if !self.run_on_marks(command) && !self.run_on_builds(command) && !self.run_on_panes(command) {
                    self.run_on_view(command);
                }
                let is_jump = !matches!(command, Command::FilterSpills | Command::Cancel);
                if is_jump && was_filtered && self.view.as_ref().is_some_and(|view| !view.filter().is_active()) {
                    self.say("The filter hid this row, so it is now off");
                }
            }
        }
    }

    /// Whether another kernel is on its way to replace the one in view.
    pub fn is_visiting(&self) -> bool {
        self.opening.as_ref().is_some_and(|opening| matches!(opening.purpose, Purpose::Visit))
    }

    /// The catalog's position of the kernel in view, or of the one that is on its way.
    fn position(&self) -> Option<usize> {
        let coming = self.opening.as_ref().filter(|_| self.is_visiting()).map(|opening| &opening.entry);
        let entry = coming.or(self.view.as_ref().map(|view| &view.followed))?;
        let exact = self.catalog.entries().iter().position(|own| std::sync::Arc::ptr_eq(own, entry));
        exact.or_else(|| self.catalog.successor(entry))
    }

    fn step_kernel(&mut self, by: isize) {
        let entries = self.catalog.entries();
        if entries.len() < 2 {
            return self.say("There is no other kernel");
        }
        let next = self.position().map_or(0, |position| (position as isize + by).rem_euclid(entries.len() as isize));
        self.open(entries[next as usize].clone(), Purpose::Visit);
    }

    pub fn run_on_view(&mut self, command: Command) {
        let (Some(view), Some(columns)) = (&mut self.view, self.layout.columns) else { return };
        if let Some(lines) = command.step(view.scroll.height()) {
            return view.step(lines);
        }
        let is_branch = |view: &KernelView, row: usize| {
            let row = &view.analysis().rows[row];
            row.reachable && matches!(row.flow, Flow::Jump | Flow::IndirectJump | Flow::Pop(_))
        };
        let is_call =
            |view: &KernelView, row: usize| matches!(view.analysis().rows[row].flow, Flow::Call | Flow::OpaqueCall);
        let spills = |view: &KernelView, row: usize| is_spill(&view.analysis().rows[row]);
        let wishes = &mut self.preferences.columns;
        match command {
            Command::Center => view.scroll.center(),
            Command::ScrollLeft => self.scroll_sideways(-SIDEWAYS),
            Command::ScrollRight => self.scroll_sideways(SIDEWAYS),

            Command::Hottest | Command::ListPeaks if view.analysis().peaks.is_empty() => {
                self.say("This kernel has no peaks")
            }
            Command::Hottest => {
                view.jump(view.analysis().peaks[0].row);
                self.describe_peak();
            }
            Command::ListPeaks => self.overlay = Some(Overlay::Menu(Menu::peaks(view))),
            Command::NextPeak => self.seek_peak(Forward),
            Command::PreviousPeak => self.seek_peak(Backward),
            Command::NextSpill => self.seek(Forward, "spills", spills),
            Command::PreviousSpill => self.seek(Backward, "spills", spills),
            Command::NextBranch => self.seek(Forward, "branches", is_branch),
            Command::PreviousBranch => self.seek(Backward, "branches", is_branch),
            Command::NextCall => self.seek(Forward, "calls", is_call),
            Command::PreviousCall => self.seek(Backward, "calls", is_call),

            Command::Follow | Command::Accept => self.follow(),
            Command::WhoJumpsHere => self.who_jumps_here(),
            Command::FollowWait => self.follow_wait(),
            Command::Back => self.retrace(Backward),
            Command::Forward => self.retrace(Forward),
            Command::GoTo => self.ask(Question::GoTo),

            Command::Search => self.ask(Question::Search),
            Command::NextMatch | Command::PreviousMatch if view.search.is_none() => {
                self.say(format!("Press {} to search first", self.setup.keymap.key(Command::Search)));
            }
            Command::NextMatch => self.seek(Forward, "matches", KernelView::is_match),
            Command::PreviousMatch => self.seek(Backward, "matches", KernelView::is_match),
            Command::FilterSpills => {
                let only = (!view.filter().is_active()).then_some(Only::Spills);
                view.set_filter(Filter { only, ..view.unfiltered() });
            }
            Command::ChooseFilter => self.overlay = Some(Overlay::Menu(Menu::filters(view))),
            Command::FilterRegex => self.ask(Question::Filter),
            Command::MoreContext => self.widen_context(1),
            Command::LessContext => self.widen_context(-1),

            Command::PickRegister => self.pick_register(),
            Command::NextWrite => self.seek_use(Forward, true),
            Command::PreviousWrite => self.seek_use(Backward, true),
            Command::NextRead => self.seek_use(Forward, false),
            Command::PreviousRead => self.seek_use(Backward, false),

            Command::ToggleLanes => wishes.lanes_from = wishes.lanes_from.xor(Some(0)),
            Command::ToggleUniform => wishes.uniform = Some(!columns.uniform),
            Command::TogglePredicates => wishes.predicates = Some(!columns.predicates),
            Command::ToggleLineColumn if view.analysis().kernel.code.lines.is_empty() => {
                self.say("This input has no source lines. Compile with -lineinfo and open the cubin");
            }
            Command::ToggleLineColumn => wishes.source = Some(columns.source == 0),
            Command::ToggleControl => self.toggle_control(),
            Command::ToggleSidePane => self.preferences.side_pane = Some(!self.layout.has_panes()),
            Command::SetBlockSize => self.ask(Question::BlockSize),

            Command::Cancel if view.pick.is_some() => view.pick = None,
            Command::Cancel if view.search.is_some() => view.search = None,
            Command::Cancel if view.filter().is_active() => view.set_filter(view.unfiltered()),
            Command::Cancel if self.layout.is_docked() => self.preferences.side_pane = None,
            _ => {}
        }
    }

    pub fn ask(&mut self, question: Question) {
        self.overlay = self.view.as_ref().map(|view| Overlay::Prompt(Prompt::new(question, view)));
    }

    fn scroll_sideways(&mut self, cells: isize) {
        let Some(view) = &mut self.view else { return };
        match (&mut self.preferences.columns.lanes_from, self.layout.columns.and_then(|columns| columns.lanes)) {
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
        let Some(view) = &mut self.view else { return };
        let from = view.cursor();
        let Some(row) = view.find(direction, |row| wanted(view, row)) else {
            let place =
                if view.filter().is_active() { "among the rows that the filter shows" } else { "in this kernel" };
            return self.say(format!("No {plural} {place}"));
        };
        view.show(row);
        match direction {
            _ if row == from => self.say(format!("No other {plural}")),
            Forward if row < from => self.say("Continued from the top"),
            Backward if row > from => self.say("Continued from the bottom"),
            Forward | Backward => {}
        }
    }

    fn seek_peak(&mut self, direction: Direction) {
        let Some(view) = &self.view else { return };
        let mut rows: Vec<usize> = view.analysis().peaks.iter().map(|peak| peak.row).collect();
        rows.sort_unstable();
        self.seek(direction, "peaks", |_, row| rows.binary_search(&row).is_ok());
        if self.notice.is_none() {
            self.describe_peak();
        }
    }

    fn describe_peak(&mut self) {
        let Some(view) = &self.view else { return };
        let peaks = &view.analysis().peaks;
        if let Some(rank) = peaks.iter().position(|peak| peak.row == view.cursor()) {
            let name = if rank == 0 {
                "Hottest point".to_owned()
            } else {
                format!("Peak ranked {} of {}", rank + 1, peaks.len())
            };
            self.say(format!(
                "{name}: {} live. {} lists the peaks",
                peaks[rank].live,
                self.setup.keymap.key(Command::ListPeaks)
            ));
        }
    }

    fn retrace(&mut self, direction: Direction) {
        if self.view.as_mut().is_some_and(|view| !view.retrace(direction)) {
            self.say(if direction == Backward { "There is no earlier jump" } else { "There is no later jump" });
        }
    }

    fn follow(&mut self) {
        let Some(view) = &mut self.view else { return };
        let (analysis, row) = (view.analysis(), view.cursor());
        let mut targets = analysis.targets(row);
        if targets.is_empty() {
            // BSSY and SSY name a place without going there.
            targets.extend(
                analysis.instruction(row).targets.iter().filter_map(|&address| analysis.kernel.code.index_at(address)),
            );
        }
        match (&targets[..], view.row().flow) {
            (&[target], _) => view.jump(target),
            ([], Flow::Next) => self.say(format!(
                "Not a branch or call. {} goes to the next branch",
                self.setup.keymap.key(Command::NextBranch)
            )),
            ([], Flow::Exit) => self.say("The thread ends here"),
            ([], _) => self.say("The input does not say where this goes"),
            (_, flow) => {
                let title = if flow == Flow::Return { "Returns to" } else { "Jumps to" };
                self.overlay = Some(Overlay::Menu(Menu::rows(title.to_owned(), targets, view)));
            }
        }
    }

    /// Looks at the nearest row at or above the cursor that anything jumps to.
    fn who_jumps_here(&mut self) {
        let Some(view) = &self.view else { return };
        let labelled: Vec<usize> =
            view.listing.labels().map(|(row, _)| row).take_while(|&row| row < view.cursor()).collect();
        let mut candidates =
            labelled.into_iter().chain([view.cursor()]).rev().map(|row| (row, view.analysis().sources(row)));
        match candidates.find(|(_, sources)| !sources.is_empty()) {
            Some((row, sources)) => {
                let title = format!("Jumps and calls to {}", view.address(row));
                self.overlay = Some(Overlay::Menu(Menu::rows(title, sources, view)));
            }
            None => self.say("Nothing jumps to this row or to one above it"),
        }
    }

    fn widen_context(&mut self, by: isize) {
        let Some(view) = self.view.as_mut().filter(|view| view.filter().is_active()) else {
            return self.say(format!(
                "Context rows go with a filter. Press {} to choose one",
                self.setup.keymap.key(Command::ChooseFilter)
            ));
        };
        let context = view.filter().context.saturating_add_signed(by).min(MAX_CONTEXT);
        view.set_filter(Filter { context, ..view.filter().clone() });
    }

    fn pick_register(&mut self) {
        let Some(view) = &mut self.view else { return };
        let was_tracing = view.pick.is_some();
        view.pick_next();
        match &view.pick {
            Some(pick) => {
                let [rows, writes, reads] =
                    [(&pick.range.rows, "row"), (&pick.range.writes, "write"), (&pick.range.reads, "read")]
                        .map(|(rows, noun)| text::count(rows.len(), noun));
                let [write, read, next] = [Command::NextWrite, Command::NextRead, Command::PickRegister]
                    .map(|command| self.setup.keymap.key(command));
                let names =
                    view.variables(view.cursor(), pick.reg).map(|names| format!(" ({names})")).unwrap_or_default();
                let text = format!(
                    "{}{names} is live on {rows}: {writes} ({write}), {reads} ({read}). {next} traces the next register",
                    pick.reg
                );
                self.say(text);
            }
            None if was_tracing => {}
            None => self.say("This instruction has no registers"),
        }
    }

    /// With nothing traced yet, this traces the row's first register.
    fn seek_use(&mut self, direction: Direction, writes: bool) {
        let Some(view) = &mut self.view else { return };
        if view.pick.is_none() {
            view.pick_next();
        }
        let Some(pick) = &view.pick else { return self.say("This instruction has no registers") };
        let plural = format!("{} of this value of {}", if writes { "writes" } else { "reads" }, pick.reg);
        self.seek(direction, &plural, |view, row| {
            let rows = view.pick.as_ref().map(|pick| if writes { &pick.range.writes } else { &pick.range.reads });
            rows.is_some_and(|rows| rows.binary_search(&row).is_ok())
        });
    }
}
