//! The commands that open the panes, and what keys and clicks do inside them.

use super::notes::Tab;
use super::state::Panes;
use crate::analysis::Launch;
use crate::explain::{Subject, Topic};
use crate::listing::Pick;
use crate::tui::action::{Inspect, Move};
use crate::tui::command::Command;
use crate::tui::component::Context;
use crate::tui::focus::Pane;
use crate::tui::kernel_view::KernelView;
use crate::tui::layout::Preferences;
use crate::tui::outbox::{Effect, Outbox, Question, Request};
use crate::tui::{picking, text};
use ratatui::layout::Position;

const BLOCK_SIZES: [u32; 12] = [32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024];
const USUAL_BLOCK_SIZE: u32 = 256;
const SIDEWAYS: usize = 8;
const MAX_SKIP: usize = 400;

/// The panes, for the length of one command.
pub struct PanesView<'a> {
    pub panes: &'a mut Panes,
    pub view: &'a mut KernelView,
    pub preferences: &'a mut Preferences,
    pub cx: &'a Context<'a>,
    pub out: &'a mut Outbox,
}

impl PanesView<'_> {
    pub fn run(&mut self, command: Inspect) {
        match (command, self.panes.focus) {
            (Inspect::NextPane, None) => self.focus(Pane::Notes),
            (Inspect::NextPane, Some(Pane::Notes)) => self.focus(Pane::Source),
            (Inspect::NextPane | Inspect::ShowSource, Some(Pane::Source)) => self.panes.leave(),
            (Inspect::ShowSource, _) => self.focus(Pane::Source),
            (Inspect::ShowFindings, _) => self.focus_tab(Tab::Topic(Topic::Findings)),
            (Inspect::ShowLive, _) => self.focus_tab(Tab::Topic(Topic::Live)),
            (Inspect::ToggleFolds, _) => self.toggle_folds(),
            (Inspect::ShowOccupancy, _) => self.focus_tab(Tab::Topic(Topic::Occupancy)),
            (Inspect::Describe, _) => self.describe(),
            (Inspect::NextTab, _) => self.step_tab(1),
            (Inspect::PreviousTab, _) => self.step_tab(-1),
            (Inspect::NextFrame, _) => self.next_frame(),
            (Inspect::TogglePtx, _) => {
                self.panes.source.shows_ptx ^= true;
                self.panes.source.refollow();
                self.reveal(Pane::Source);
            }
            (Inspect::Edit, _) => self.edit(),
            (Inspect::LargerBlock, _) => self.step_block_size(true),
            (Inspect::SmallerBlock, _) => self.step_block_size(false),
            (Inspect::SetBlockSize, _) => self.out.request(Request::Ask(Question::BlockSize)),
            (Inspect::ToggleSidePane, _) => self.preferences.side_pane = Some(!self.cx.layout.has_panes()),
            (Inspect::NextRelated, Some(Pane::Notes)) => self.next_related(),
            (Inspect::NextRelated, Some(Pane::Source)) => self.follow_line(),
            (Inspect::NextRelated, None) => self.next_in_story(),
        }
    }

    /// The pane with the focus gives some of the listing's commands a meaning of its own. False for the others.
    pub fn intercept(&mut self, pane: Pane, command: Command) -> bool {
        let skip = self.panes.source.skip;
        match (pane, command) {
            (Pane::Notes, Command::ScrollRight) => self.step_tab(1),
            (Pane::Notes, Command::ScrollLeft) => self.step_tab(-1),
            (Pane::Notes, Command::Follow | Command::Accept) => self.follow_note(),
            (Pane::Notes, Command::PickOwner) if self.panes.notes.tab == Tab::Topic(Topic::Live) => self.pick_owner(),
            (Pane::Notes, Command::NextRead) => self.next_related(),
            (Pane::Source, Command::Follow | Command::Accept) => self.follow_line(),
            (Pane::Source, Command::ScrollLeft) => self.panes.source.skip = skip.saturating_sub(SIDEWAYS),
            (Pane::Source, Command::ScrollRight) => self.panes.source.skip = (skip + SIDEWAYS).min(MAX_SKIP),
            _ => return false,
        }
        true
    }

    pub fn step(&mut self, pane: Pane, movement: Move) {
        let lines = movement.lines(self.cx.layout.pane(pane).map_or(0, |area| area.inner.height.into()));
        match pane {
            Pane::Notes => self.panes.notes.step(lines),
            Pane::Source => self.panes.source.scroll.step(lines),
        }
    }

    /// Keeps the notes as they are, though the cursor has moved.
    pub const fn hold_notes(&mut self) {
        self.panes.notes.sent_to = Some(self.view.cursor());
    }

    /// Puts a pane on screen, in place of the other where only one fits.
    fn reveal(&mut self, pane: Pane) {
        self.preferences.front = pane;
        if !self.cx.layout.has_panes() {
            self.preferences.side_pane = Some(true);
        }
        self.panes.focus = self.panes.focus.and(Some(pane));
    }

    fn focus(&mut self, pane: Pane) {
        self.reveal(pane);
        self.panes.focus = Some(pane);
        match pane {
            Pane::Notes => self.panes.wants_first_lead = true,
            Pane::Source => self.panes.read_sources(self.view, self.out),
        }
    }

    fn focus_tab(&mut self, tab: Tab) {
        self.panes.notes.tab = tab;
        self.focus(Pane::Notes);
    }

    /// The listing keeps the keys, so that the description follows the cursor.
    fn describe(&mut self) {
        self.panes.focus = None;
        if self.cx.layout.notes.is_none() || self.panes.notes.tab != Tab::Row {
            self.panes.tab_before_row = Some(std::mem::replace(&mut self.panes.notes.tab, Tab::Row));
            return self.reveal(Pane::Notes);
        }
        self.panes.notes.tab = self.panes.tab_before_row.take().unwrap_or(Tab::Topic(Topic::Live));
        if self.cx.layout.is_docked() {
            self.preferences.side_pane = None;
        }
    }

    /// The first press only shows the tabs, if they were hidden.
    fn step_tab(&mut self, by: isize) {
        if self.cx.layout.notes.is_some() {
            self.panes.notes.tab = self.panes.notes.tab.step(by);
        }
        self.reveal(Pane::Notes);
        self.panes.wants_first_lead = true;
    }

    fn next_frame(&mut self) {
        if self.panes.source.chain.len() < 2 {
            self.out.say("This row is not from an inlined function");
        } else if self.cx.layout.source.is_some() {
            self.panes.source.next_frame();
        }
        self.reveal(Pane::Source);
    }

    fn toggle_folds(&mut self) {
        let opens_all = self.panes.notes.toggle_folds();
        self.out.say(if opens_all { "Every function is unfolded" } else { "Library code is folded" });
        self.focus_tab(Tab::Topic(Topic::Live));
    }

    /// Picks the selected line's owner, or lets go of it.
    fn pick_owner(&mut self) {
        let Some(&Subject::Owner(owner)) = self.panes.notes.selected().and_then(|note| note.subject.as_ref()) else {
            return self.out.say("Select a variable's line first");
        };
        let is_picked = self.view.pick.as_ref().and_then(Pick::owner) == Some(owner);
        picking::set_owner(self.view, Some(owner).filter(|_| !is_picked));
        self.view.picked_on = None;
        if let Some(pick) = &self.view.pick {
            self.out.say(picking::summary(self.view, pick, self.cx));
        }
    }

    fn follow_note(&mut self) {
        if let Some(Subject::Function(fold)) = self.panes.notes.selected().and_then(|note| note.subject.clone()) {
            return self.panes.notes.toggle_fold(&fold);
        }
        match self.panes.notes.selected().and_then(|note| note.row) {
            Some(row) => self.send_cursor(row),
            None => self.next_related(),
        }
    }

    fn next_related(&mut self) {
        let view = &*self.view;
        let Some(note) = self.panes.notes.selected() else { return };
        let next =
            note.related.iter().position(|&row| row == view.cursor()).map_or(0, |at| (at + 1) % note.related.len());
        let count = note.related.len();
        match note.related.get(next).copied() {
            Some(row) => {
                self.send_cursor(row);
                if count > 1 {
                    self.out.say(format!("Related row {} of {count}", next + 1));
                }
            }
            None if note.row.is_some() => self.out.say("This line has no related rows"),
            None => self.out.say("This line does not lead to an instruction"),
        }
    }

    fn send_cursor(&mut self, row: usize) {
        let view = &mut *self.view;
        view.jump(row);
        self.panes.notes.sent_to = Some(row);
    }

    /// Goes to the selected line's first instruction, and from one of them to the next.
    fn follow_line(&mut self) {
        let view = &mut *self.view;
        let rows = self.panes.source.selected_rows(view);
        let next = rows.binary_search(&view.cursor()).map_or(0, |at| (at + 1) % rows.len());
        let Some((&row, count)) = rows.get(next).zip(Some(rows.len())) else {
            return self.out.say("No instruction comes from this line. Those that have some show a count on the left");
        };
        view.jump(row);
        self.panes.source.choose_frame_of_selection(view);
        self.out.say(format!("Instruction {} of {count} from line {}", next + 1, self.panes.source.selected_line()));
    }

    fn next_in_story(&mut self) {
        let view = &mut *self.view;
        let Some(story) = view.study.insight.story_at(view.cursor()) else {
            let key = self.cx.key(Command::NextSpill);
            return self.out.say(format!("Not a spill or a refill. {key} goes to the next one"));
        };
        let rows = story.rows();
        let row = rows[rows.partition_point(|&row| row <= view.cursor()) % rows.len()];
        let load = if story.is_spill() { "reload" } else { "load" };
        let [stores, loads] = [text::count(story.stores.len(), "store"), text::count(story.loads.len(), load)];
        let place = match story.stores.binary_search(&row) {
            Ok(at) => format!("Store {}", at + 1),
            Err(_) => format!("Load {}", story.loads.partition_point(|&other| other <= row)),
        };
        let owner = if story.is_spill() { "this spilled value" } else { "this line's local memory" };
        view.jump(row);
        self.out.say(format!("{place} of {owner}, which has {stores} and {loads}"));
    }

    fn edit(&mut self) {
        let source = &self.panes.source;
        let Some(place) = source.place() else {
            return self.out.say("This row has no source line. Compile with -lineinfo and open the cubin");
        };
        let is_browsing = self.panes.focus == Some(Pane::Source) && !source.shows_ptx;
        let line = if is_browsing { source.selected_line() } else { place.line.max(1) };
        match source.files.get(&place.file) {
            Some(Ok((file, _))) if file.is_embedded => {
                self.out.say("The samples are built in, so there is no file to edit")
            }
            Some(Ok((file, _))) => self.out.push(Effect::Edit { path: file.path.clone(), line }),
            Some(Err(problem)) => self.out.warn(problem.to_string()),
            None => self.out.say("The source is still being read"),
        }
    }

    fn step_block_size(&mut self, larger: bool) {
        let built_for = self.view.analysis().kernel.info.block_size;
        let size = match self.cx.setup.launch.block_size.or(built_for) {
            None => USUAL_BLOCK_SIZE,
            Some(now) => {
                let sizes = BLOCK_SIZES.into_iter().chain(built_for);
                let next = if larger {
                    sizes.filter(|&size| size > now).min()
                } else {
                    sizes.filter(|&size| size < now).max()
                };
                next.unwrap_or(now)
            }
        };
        self.out.request(Request::SetBlockSize(Some(size).filter(|&size| Some(size) != built_for)));
    }

    /// A click on a tab opens it. One on a line selects it, and a second follows it.
    pub fn click(&mut self, pane: Pane, at: Position) {
        let Some(area) = self.cx.layout.pane(pane) else { return };
        let had_focus = self.panes.focus == Some(pane);
        self.panes.focus = Some(pane);
        if pane == Pane::Notes && area.title.contains(at) {
            let mut end = usize::from(area.title.x);
            let clicked = self.panes.notes.tab.bar(area.title.width.into()).into_iter().find(|(title, _)| {
                end += title.width();
                usize::from(at.x) < end
            });
            return self.focus_tab(clicked.map_or(self.panes.notes.tab, |(_, tab)| tab));
        }
        let scroll = self.panes.scroll_mut(pane);
        match at.y.checked_sub(area.inner.y).and_then(|line| scroll.at(line)) {
            Some(index) if had_focus && index == scroll.selected => self.out.request(Request::Run(Command::Follow)),
            Some(index) => scroll.select_within(index, 0),
            None => {}
        }
    }
}

/// What the block size that was just chosen does to occupancy.
pub fn describe_block_size(view: &KernelView, launch: Launch) -> String {
    let info = &view.analysis().kernel.info;
    let Some(size) = launch.block_size.or(info.block_size) else { return "The block size is unknown".to_owned() };
    let result = match crate::analysis::Occupancy::of(info, launch) {
        Some(occupancy) => format!(
            "{}{} and {} of {} warps per SM",
            if occupancy.is_upper_bound() { "at most " } else { "" },
            text::count(occupancy.blocks_per_sm as usize, "block"),
            occupancy.warps_per_sm,
            occupancy.max_warps_per_sm
        ),
        None => "this input does not give enough to work out occupancy".to_owned(),
    };
    let remark = info
        .block_size
        .filter(|&built_for| built_for != size)
        .map(|built_for| format!(". It was built for {built_for}"));
    format!("{size} threads per block: {result}{}", remark.unwrap_or_default())
}
