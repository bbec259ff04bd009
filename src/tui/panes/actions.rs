//! The commands that open the panes, and what keys and clicks do inside them.

use super::{Pane, Tab};
use crate::explain::Topic;
use crate::tui::app::{App, Effect};
use crate::tui::command::Command;
use crate::tui::jobs::{Generation, Task};
use crate::tui::study::Files;
use crate::tui::text;
use ratatui::layout::Position;

const BLOCK_SIZES: [u32; 12] = [32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024];
const USUAL_BLOCK_SIZE: u32 = 256;
const SIDEWAYS: isize = 8;
const MAX_SKIP: usize = 400;

impl App {
    /// False if the command is the listing's to run.
    pub fn run_on_panes(&mut self, command: Command) -> bool {
        if self.view.is_none() {
            return false;
        }
        match (command, self.panes.focus) {
            (Command::NextPane, None) => self.focus(Pane::Notes),
            (Command::NextPane, Some(Pane::Notes)) => self.focus(Pane::Source),
            (Command::NextPane | Command::ShowSource, Some(Pane::Source)) | (Command::Cancel, Some(_)) => {
                self.panes.focus = None;
                self.panes.source.refollow();
            }
            (Command::ShowSource, _) => self.focus(Pane::Source),
            (Command::ShowFindings, _) => self.focus_tab(Tab::Topic(Topic::Findings)),
            (Command::ShowLive, _) => self.focus_tab(Tab::Topic(Topic::Live)),
            (Command::ShowOccupancy, _) => self.focus_tab(Tab::Topic(Topic::Occupancy)),
            (Command::Describe, _) => self.describe(),
            (Command::NextTab, _) | (Command::ScrollRight, Some(Pane::Notes)) => self.step_tab(1),
            (Command::PreviousTab, _) | (Command::ScrollLeft, Some(Pane::Notes)) => self.step_tab(-1),
            (Command::NextFrame, _) => self.next_frame(),
            (Command::TogglePtx, _) => {
                self.panes.source.shows_ptx ^= true;
                self.panes.source.refollow();
                self.reveal(Pane::Source);
            }
            (Command::Edit, _) => self.edit(),
            (Command::LargerBlock, _) => self.step_block_size(true),
            (Command::SmallerBlock, _) => self.step_block_size(false),

            (Command::Follow | Command::Accept, Some(Pane::Notes)) => self.follow_note(),
            (Command::NextRelated | Command::NextRead, Some(Pane::Notes)) => self.next_related(),
            (Command::Back | Command::Forward, Some(Pane::Notes)) => {
                self.run_on_view(command);
                self.panes.notes.sent_to = self.view.as_ref().map(|view| view.cursor());
            }
            (Command::Follow | Command::Accept | Command::NextRelated, Some(Pane::Source)) => self.follow_line(),
            (Command::ScrollLeft | Command::ScrollRight, Some(Pane::Source)) => {
                let by = if command == Command::ScrollLeft { -SIDEWAYS } else { SIDEWAYS };
                self.panes.source.skip = self.panes.source.skip.saturating_add_signed(by).min(MAX_SKIP);
            }
            (Command::NextRelated, None) => self.next_in_story(),
            (_, Some(pane)) => {
                let height = self.layout.pane(pane).map_or(0, |area| area.inner.height);
                let Some(lines) = command.step(height.into()) else { return false };
                match pane {
                    Pane::Notes => self.panes.notes.step(lines),
                    Pane::Source => self.panes.source.scroll.step(lines),
                }
            }
            (_, None) => return false,
        }
        true
    }

    /// Puts a pane on screen, in place of the other where only one fits.
    fn reveal(&mut self, pane: Pane) {
        self.preferences.front = pane;
        if !self.layout.has_panes() {
            self.preferences.side_pane = Some(true);
        }
        self.panes.focus = self.panes.focus.and(Some(pane));
        self.lay_out();
    }

    fn focus(&mut self, pane: Pane) {
        self.reveal(pane);
        self.panes.focus = Some(pane);
        match pane {
            Pane::Notes => self.panes.notes.select_first_lead(),
            Pane::Source => self.read_sources(),
        }
    }

    fn focus_tab(&mut self, tab: Tab) {
        self.panes.notes.tab = tab;
        self.focus(Pane::Notes);
    }

    /// The listing keeps the keys, so that the description follows the cursor.
    fn describe(&mut self) {
        self.panes.focus = None;
        if self.layout.notes.is_none() || self.panes.notes.tab != Tab::Row {
            self.panes.tab_before_row = Some(std::mem::replace(&mut self.panes.notes.tab, Tab::Row));
            return self.reveal(Pane::Notes);
        }
        self.panes.notes.tab = self.panes.tab_before_row.take().unwrap_or(Tab::Topic(Topic::Live));
        if self.layout.is_docked() {
            self.preferences.side_pane = None;
        }
    }

    /// The first press only shows the tabs, if they were hidden.
    fn step_tab(&mut self, by: isize) {
        if self.layout.notes.is_some() {
            self.panes.notes.tab = self.panes.notes.tab.step(by);
        }
        self.reveal(Pane::Notes);
        self.panes.notes.select_first_lead();
    }

    fn next_frame(&mut self) {
        if self.panes.source.chain.len() < 2 {
            self.say("This row is not from an inlined function");
        } else if self.layout.source.is_some() {
            self.panes.source.next_frame();
        }
        self.reveal(Pane::Source);
    }

    fn follow_note(&mut self) {
        match self.panes.notes.selected().and_then(|note| note.row) {
            Some(row) => self.send_cursor(row),
            None => self.next_related(),
        }
    }

    fn next_related(&mut self) {
        let (Some(view), Some(note)) = (&self.view, self.panes.notes.selected()) else { return };
        let next =
            note.related.iter().position(|&row| row == view.cursor()).map_or(0, |at| (at + 1) % note.related.len());
        let (count, only) = (note.related.len(), note.row);
        match note.related.get(next).copied() {
            Some(row) => {
                self.send_cursor(row);
                if count > 1 {
                    self.say(format!("Related row {} of {count}", next + 1));
                }
            }
            None if only.is_some() => self.say("This line has no related rows"),
            None => self.say("This line does not lead to an instruction"),
        }
    }

    fn send_cursor(&mut self, row: usize) {
        let Some(view) = &mut self.view else { return };
        view.jump(row);
        self.panes.notes.sent_to = Some(row);
    }

    /// Goes to the selected line's first instruction, and from one of them to the next.
    fn follow_line(&mut self) {
        let Some(view) = &mut self.view else { return };
        let rows = self.panes.source.selected_rows(view);
        let next = rows.binary_search(&view.cursor()).map_or(0, |at| (at + 1) % rows.len());
        let Some((&row, count)) = rows.get(next).zip(Some(rows.len())) else {
            return self.say("No instruction comes from this line. Those that have some show a count on the left");
        };
        view.jump(row);
        self.panes.source.choose_frame_of_selection(view);
        self.say(format!("Instruction {} of {count} from line {}", next + 1, self.panes.source.selected_line()));
    }

    fn next_in_story(&mut self) {
        let Some(view) = &mut self.view else { return };
        let Some(story) = view.study.insight.story_at(view.cursor()) else {
            let key = self.setup.keymap.key(Command::NextSpill);
            return self.say(format!("Not a spill or a refill. {key} goes to the next one"));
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
        self.say(format!("{place} of {owner}, which has {stores} and {loads}"));
    }

    fn edit(&mut self) {
        let source = &self.panes.source;
        let Some(place) = source.place() else {
            return self.say("This row has no source line. Compile with -lineinfo and open the cubin");
        };
        let is_browsing = self.panes.focus == Some(Pane::Source) && !source.shows_ptx;
        let line = if is_browsing { source.selected_line() } else { place.line.max(1) };
        match source.files.get(&place.file) {
            Some(Ok((file, _))) if file.is_embedded => {
                self.say("The samples are built in, so there is no file to edit")
            }
            Some(Ok((file, _))) => self.outbox.push(Effect::Edit { path: file.path.clone(), line }),
            Some(Err(problem)) => self.warn(problem.to_string()),
            None => self.say("The source is still being read"),
        }
    }

    fn step_block_size(&mut self, larger: bool) {
        let own = self.view.as_ref().and_then(|view| view.analysis().kernel.info.block_size);
        let size = match self.setup.launch.block_size.or(own) {
            None => USUAL_BLOCK_SIZE,
            Some(now) => {
                let sizes = BLOCK_SIZES.into_iter().chain(own);
                let next = if larger {
                    sizes.filter(|&size| size > now).min()
                } else {
                    sizes.filter(|&size| size < now).max()
                };
                next.unwrap_or(now)
            }
        };
        self.set_block_size(Some(size).filter(|&size| Some(size) != own));
    }

    /// `None` goes back to each kernel's own.
    pub fn set_block_size(&mut self, size: Option<u32>) {
        self.setup.launch.block_size = size;
        let Some(view) = &self.view else { return };
        let info = &view.analysis().kernel.info;
        let Some(size) = size.or(info.block_size) else { return self.say("The block size is unknown") };
        let result = match crate::analysis::Occupancy::of(info, self.setup.launch) {
            Some(occupancy) => format!(
                "{}{} and {} of {} warps per SM",
                if occupancy.is_upper_bound { "at most " } else { "" },
                text::count(occupancy.blocks_per_sm as usize, "block"),
                occupancy.warps_per_sm,
                occupancy.max_warps_per_sm
            ),
            None => "this input does not give enough to work out occupancy".to_owned(),
        };
        let own = info.block_size.filter(|&own| own != size).map(|own| format!(". It was built for {own}"));
        self.say(format!("{size} threads per block: {result}{}", own.unwrap_or_default()));
    }

    /// Starts reading the files that the kernel in view names, or looking at them again.
    pub fn read_sources(&mut self) {
        let Some(view) = self.view.as_ref().filter(|view| !view.study.lines.is_empty()) else { return };
        self.reading_sources = Some(self.outbox.start(Task::Sources(view.entry.clone(), view.study.files())));
    }

    pub fn on_sources(&mut self, generation: Generation, files: Files) {
        if self.reading_sources.take_if(|own| *own == generation).is_none() {
            return;
        }
        let before = std::mem::replace(&mut self.panes.source.files, files.into());
        let is_unchanged = self.panes.source.files.iter().all(|(name, new)| match (before.get(name), new) {
            (Some(Ok((old, _))), Ok((new, _))) => old == new,
            (old, new) => matches!((old, new), (Some(Err(_)), Err(_))),
        });
        if !is_unchanged {
            self.panes.source.refollow();
            self.panes.notes.forget_wording();
        }
    }

    pub fn pane_at(&self, at: Position) -> Option<Pane> {
        let holds = |&pane: &Pane| self.layout.pane(pane).is_some_and(|area| area.frame.contains(at));
        let is_covered =
            self.overlay.is_some() || self.picker.is_open || self.is_visiting() || self.builds.diff.is_some();
        [Pane::Notes, Pane::Source].into_iter().find(holds).filter(|_| !is_covered)
    }

    pub fn scroll_pane(&mut self, pane: Pane, lines: isize) {
        match pane {
            Pane::Notes => self.panes.notes.scroll().step(lines),
            Pane::Source => self.panes.source.scroll.step(lines),
        }
    }

    /// A click on a tab opens it. One on a line selects it, and a second follows it.
    pub fn click_pane(&mut self, pane: Pane, at: Position) {
        let Some(area) = self.layout.pane(pane) else { return };
        let had_focus = self.panes.focus.replace(pane) == Some(pane);
        if pane == Pane::Notes && area.title.contains(at) {
            let mut end = usize::from(area.title.x);
            let clicked = self.panes.notes.tab.bar(area.title.width.into()).into_iter().find(|(title, _)| {
                end += title.width();
                usize::from(at.x) < end
            });
            return self.focus_tab(clicked.map_or(self.panes.notes.tab, |(_, tab)| tab));
        }
        let scroll = if pane == Pane::Notes { self.panes.notes.scroll() } else { &mut self.panes.source.scroll };
        match at.y.checked_sub(area.inner.y).and_then(|line| scroll.at(line)) {
            Some(index) if had_focus && index == scroll.selected => self.run(Command::Follow),
            Some(index) => scroll.select_within(index, 0),
            None => {}
        }
    }
}
