//! Holds the components, and routes each message and request to the one that it is for.

use crate::analysis::Figures;
use crate::listing::Role;
use crate::load::Entry;
use crate::problem::Problem;
use crate::tui::action::{Action, General};
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::component::{Context, Setup};
use crate::tui::diff_view::DiffView;
use crate::tui::focus::Focus;
use crate::tui::footer::{self, badge, percent};
use crate::tui::jobs::{Generation, Message, Opened, Report};
use crate::tui::kernel_screen::KernelScreen;
use crate::tui::kernel_view::KernelView;
use crate::tui::keymap::{self, Key, Lookup, spell};
use crate::tui::layout::Layout;
use crate::tui::listing_view;
use crate::tui::loading::{Loading, Opening, Purpose, why_incomplete};
use crate::tui::outbox::{Effect, Outbox, Request};
use crate::tui::overlays::{BuildTable, Menu, Overlay, Page, Palette, Prompt};
use crate::tui::panes::describe_block_size;
use crate::tui::picker::Picker;
use crate::tui::text::{Spans, span};
use crate::tui::waiting;
use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Size};
use std::sync::Arc;

const WHEEL_LINES: isize = 3;

pub struct App {
    setup: Setup,
    size: Size,
    layout: Layout,
    out: Outbox,
    /// The start of a sequence of keys.
    pressed: Vec<Key>,
    loading: Loading,
    kernel: Option<KernelScreen>,
    picker: Picker,
    overlay: Option<Overlay>,
}

impl App {
    pub fn new(setup: Setup) -> Self {
        let mut out = Outbox::default();
        let mut loading = Loading::default();
        loading.start_load(false, None, &mut out);
        Self {
            setup,
            size: Size::default(),
            layout: Layout::default(),
            out,
            pressed: Vec::new(),
            loading,
            kernel: None,
            picker: Picker::default(),
            overlay: None,
        }
    }

    #[cfg(test)]
    pub const fn setup_mut(&mut self) -> &mut Setup {
        &mut self.setup
    }

    #[cfg(test)]
    pub fn view_mut(&mut self) -> Option<&mut KernelView> {
        self.kernel.as_mut().map(|kernel| &mut kernel.view)
    }

    #[cfg(test)]
    pub fn panes(&self) -> &super::panes::Panes {
        &self.kernel.as_ref().unwrap().panes
    }

    pub fn view(&self) -> Option<&KernelView> {
        view_of(self.kernel.as_ref())
    }

    pub fn focus(&self) -> Focus {
        if self.overlay.is_some() { Focus::Overlay } else { self.focus_beneath_overlay() }
    }

    fn focus_beneath_overlay(&self) -> Focus {
        match &self.kernel {
            _ if self.picker.is_open() => Focus::Picker,
            Some(kernel) if !self.loading.is_visiting() => kernel.focus(),
            _ => Focus::Waiting,
        }
    }

    pub fn update(&mut self, message: Message) {
        match message {
            Message::Input(event) => {
                // Keys can come faster than frames, and each must act on what the one before it did.
                self.lay_out();
                match &event {
                    Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(Key::from(*key), &event),
                    Event::Mouse(mouse) => self.on_mouse(*mouse),
                    _ => {}
                }
            }
            Message::Job(generation, report) => self.on_report(generation, report),
            Message::Changed(outcome) => self.loading.on_change(outcome, view_of(self.kernel.as_ref()), &mut self.out),
            Message::Warning(problem) => self.loading.catalog.found.warnings.push(problem),
            Message::Edited(Ok(())) => {
                if let Some(kernel) = &mut self.kernel {
                    kernel.panes.read_sources(&kernel.view, &mut self.out);
                }
            }
            Message::Edited(Err(reason)) => self.out.warn(reason),
        }
        while let Some(request) = self.out.next_request() {
            self.on_request(request);
        }
    }

    /// Readies the state for drawing at `size`, once for any number of updates, and returns what they asked for.
    pub fn settle(&mut self, size: Size) -> Vec<Effect> {
        self.size = size;
        self.lay_out();
        // The kernel that the user is waiting for gets the machine to itself.
        let summarise = self.loading.opening.is_none();
        self.picker.settle(&self.loading.catalog, summarise, &mut self.out);
        self.out.take_effects()
    }

    fn lay_out(&mut self) {
        self.layout = match &mut self.kernel {
            Some(kernel) => kernel.lay_out(self.size, self.loading.stale.as_deref(), &self.setup, &mut self.out),
            None => Layout::of(self.size, self.setup.preferences, None, 0),
        };
        if let Some(overlay) = &mut self.overlay {
            overlay.resize(&self.layout);
        }
        self.picker.resize(&self.layout);
    }

    fn on_key(&mut self, key: Key, event: &Event) {
        self.out.notice = None;
        let mut pressed = std::mem::take(&mut self.pressed);
        pressed.push(key);
        match self.lookup(&pressed) {
            Lookup::Bound(command) => self.dispatch(command),
            Lookup::Prefix => self.pressed = pressed,
            Lookup::Unbound if key == Key::INTERRUPT => self.out.push(Effect::Quit),
            Lookup::Unbound if key == Key::SUSPEND => self.out.push(Effect::Suspend),
            Lookup::Unbound => match &mut self.overlay {
                Some(overlay) => overlay.on_text(event, self.kernel.as_mut().map(|kernel| &mut kernel.view)),
                None if self.picker.is_open() => self.picker.on_text(event),
                None if self.setup.keymap.lookup(keymap::Context::Listing, &[key])
                    == Lookup::Bound(Command::Cancel) => {}
                None => {
                    let help = self.setup.keymap.key(Command::Help);
                    self.out.say(format!("{} does nothing. {help} lists the keys", spell(&pressed)));
                }
            },
        }
    }

    /// A dialog's own keys come first. One that takes no text also borrows the listing's.
    fn lookup(&self, pressed: &[Key]) -> Lookup {
        let listing = self.setup.keymap.lookup(keymap::Context::Listing, pressed);
        let dialog = self.setup.keymap.lookup(keymap::Context::Dialog, pressed);
        match self.focus() {
            Focus::Waiting | Focus::Diff | Focus::Pane(_) | Focus::Listing => listing,
            Focus::Overlay | Focus::Picker if dialog != Lookup::Unbound => dialog,
            Focus::Overlay if self.overlay.as_ref().is_some_and(Overlay::takes_text) => dialog,
            Focus::Overlay => listing,
            Focus::Picker => self.picker.borrow(listing, pressed[0]),
        }
    }

    /// An overlay or the picker has the first say, and then the command goes to its owner.
    fn dispatch(&mut self, command: Command) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let is_done = match &mut self.overlay {
            Some(overlay) => {
                overlay.run(command, self.kernel.as_mut().map(|kernel| &mut kernel.view), cx, &mut self.out)
            }
            None if cx.focus == Focus::Picker => {
                self.picker.run(command, &self.loading.catalog, self.kernel.is_some(), &mut self.out)
            }
            None => false,
        };
        if is_done {
            return;
        }
        if let Action::General(general) = command.action() {
            self.run(general);
        } else if self.loading.is_visiting() {
            if command == Command::Cancel && self.loading.catalog.entries().len() > 1 {
                self.loading.stop_opening(&mut self.out);
                self.picker.set_open(true);
            }
        } else if let Some(kernel) = &mut self.kernel {
            kernel.run(command, &self.loading.catalog, cx, &mut self.out);
        }
    }

    fn run(&mut self, command: General) {
        let view = view_of(self.kernel.as_ref());
        match command {
            General::Quit => self.out.push(Effect::Quit),
            General::Help => self.overlay = Some(Overlay::Page(Page::help(&self.setup.keymap, self.setup.look))),
            General::Palette => self.overlay = Some(Overlay::Palette(Palette::default())),
            General::Messages => self.overlay = Some(Overlay::Page(Page::messages(&self.loading, view))),
            General::Reload => self.loading.reload(true, view, &mut self.out),
            General::Kernels if self.loading.catalog.entries().is_empty() => {
                self.out.say("There are no kernels to pick from yet")
            }
            General::Kernels => self.picker.open(self.loading.position(view)),
            General::NextKernel => self.loading.step_kernel(1, view, &mut self.out),
            General::PreviousKernel => self.loading.step_kernel(-1, view, &mut self.out),
        }
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollDown => self.on_wheel(at, WHEEL_LINES),
            MouseEventKind::ScrollUp => self.on_wheel(at, -WHEEL_LINES),
            MouseEventKind::ScrollLeft => self.dispatch(Command::ScrollLeft),
            MouseEventKind::ScrollRight => self.dispatch(Command::ScrollRight),
            MouseEventKind::Down(MouseButton::Left) => self.on_click(at),
            _ => {}
        }
    }

    fn on_wheel(&mut self, at: Position, lines: isize) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        if let Some(overlay) = self.overlay.as_mut().filter(|overlay| !matches!(overlay, Overlay::Prompt(_))) {
            overlay.step(lines);
        } else if cx.focus == Focus::Picker {
            self.picker.step(lines);
        } else if let Some(kernel) = &mut self.kernel {
            kernel.wheel(at, lines, cx);
        }
    }

    fn on_click(&mut self, at: Position) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        self.out.notice = None;
        if let Some(overlay) = &mut self.overlay {
            overlay.click(at, cx.layout, &mut self.out);
        } else if cx.focus == Focus::Picker {
            self.picker.click(at, &self.loading.catalog, cx, &mut self.out);
        } else if let Some(kernel) = &mut self.kernel {
            kernel.click(at, cx, &mut self.out);
        }
    }

    fn on_request(&mut self, request: Request) {
        match (request, &mut self.kernel) {
            (Request::Run(command), _) => self.dispatch(command),
            (Request::CloseOverlay, _) => self.overlay = None,
            (Request::ListBuilds(list), _) => self.overlay = Some(Overlay::Builds(BuildTable::new(list))),
            (Request::Visit(entry), _) => self.visit(entry),
            (Request::DiffWithKernel(entry), None) => {
                self.visit(entry);
                let key = self.setup.keymap.key(Command::Diff);
                self.out.say(format!("Now press {key} to choose what to compare it with"));
            }
            // The rest are about the kernel in view.
            (_, None) => {}
            (Request::DiffWithKernel(entry), Some(kernel)) if kernel.view.shows(&entry) => {
                self.out.say("This kernel is in view. Choose another to compare it with")
            }
            (Request::DiffWithKernel(entry), Some(kernel)) => {
                self.picker.set_open(false);
                kernel.comparing.diff_with_kernel(entry, &mut self.out);
            }
            (Request::DiffWithBuild(build), Some(kernel)) => {
                kernel.comparing.diff = Some(DiffView::against(Some(build)))
            }
            (Request::TogglePin(build), Some(kernel)) => kernel.comparing.toggle_pin(&build, &mut self.out),
            (Request::Recall(build), Some(kernel)) => {
                kernel.comparing.diff = None;
                if build.id != kernel.view.build.id {
                    self.loading.recall(build, &kernel.view, &mut self.out);
                }
            }
            (Request::Ask(question), Some(kernel)) => {
                self.overlay = Some(Overlay::Prompt(Prompt::new(question, &kernel.view)))
            }
            (Request::Offer(choices), Some(kernel)) => {
                self.overlay = Some(Overlay::Menu(Menu::of(choices, &kernel.view)))
            }
            (Request::ShowChanges, Some(kernel)) => {
                self.overlay = kernel.comparing.comparison().map(Page::changes).map(Overlay::Page)
            }
            (Request::SetBlockSize(size), Some(kernel)) => {
                self.setup.launch.block_size = size;
                self.out.say(describe_block_size(&kernel.view, self.setup.launch));
            }
        }
    }

    fn visit(&mut self, entry: Arc<Entry>) {
        self.picker.set_open(false);
        if self.view().is_some_and(|view| view.shows(&entry)) {
            self.loading.stop_opening(&mut self.out);
        } else {
            self.loading.visit(entry, &mut self.out);
        }
    }

    fn on_report(&mut self, generation: Generation, report: Report) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        match (report, &mut self.kernel) {
            (Report::Found(found), _) => {
                let Some(before) =
                    self.loading.on_found(generation, found, view_of(self.kernel.as_ref()), &mut self.out)
                else {
                    return;
                };
                self.picker.on_more_entries();
                if before < 2 && self.loading.catalog.entries().len() >= 2 && self.kernel.is_none() {
                    self.picker.set_open(true);
                }
            }
            (Report::Indexed, _) => self.on_indexed(generation),
            (Report::Opened(opened), _) => self.on_opened(generation, opened),
            (Report::Summary(fingerprint, figures), _) => self.on_figures(fingerprint, figures),
            (Report::Summarised, _) => self.picker.on_summarised(generation),
            (Report::Matched(ranked), _) => {
                self.picker.on_matched(generation, ranked, &self.loading.catalog, &mut self.out)
            }
            // The rest are about the kernel in view.
            (_, None) => {}
            (Report::Sources(files), Some(kernel)) => kernel.panes.on_sources(generation, files),
            (Report::Notes(notes), Some(kernel)) => kernel.panes.on_notes(generation, notes),
            (Report::Compared(comparison), Some(kernel)) => {
                kernel.comparing.on_compared(generation, *comparison, &mut kernel.view)
            }
            (Report::OtherKernel(analysis), Some(kernel)) => {
                kernel.comparing.on_other_kernel(generation, analysis, &kernel.view, &mut self.out)
            }
            (Report::Sweeping(done, total), Some(kernel)) => kernel.sweeping.on_progress(generation, (done, total)),
            (Report::Swept(sweep), Some(kernel)) => {
                if let Some(problem) = kernel.sweeping.on_swept(generation, sweep, cx, &mut self.out) {
                    self.overlay = Some(Overlay::Page(Page::failures("The sweep failed", &[&problem])));
                }
            }
        }
    }

    fn on_indexed(&mut self, generation: Generation) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let Some(load) = self.loading.finish_load(generation) else { return };
        if let Some(staged) = load.staged {
            let selected = self.picker.selected_entry(&self.loading.catalog);
            self.loading.catalog.replace(staged);
            self.picker.on_new_entries(selected.and_then(|entry| self.loading.catalog.successor(&entry)));
            let unchanged = self.loading.follow(view_of(self.kernel.as_ref()), load.forced, cx, &mut self.out);
            if let (Some(entry), Some(kernel)) = (unchanged, &mut self.kernel) {
                kernel.on_unchanged(entry, &mut self.out);
            }
        } else {
            self.loading.mark_current();
        }
        self.show_failures();
        if self.kernel.is_none() && self.loading.opening.is_none() {
            self.picker.set_open(self.loading.catalog.entries().len() > 1);
            if let [only] = self.loading.catalog.entries() {
                self.loading.visit(only.clone(), &mut self.out);
            }
        }
        if load.again {
            self.loading.start_load(load.forced, view_of(self.kernel.as_ref()), &mut self.out);
        }
        self.loading.fail_if_hopeless(view_of(self.kernel.as_ref()), self.setup.watch, &mut self.out);
    }

    /// Puts what a failed compiler or build printed over the view, and takes it away once they succeed.
    fn show_failures(&mut self) {
        self.overlay.take_if(|overlay| overlay.failure().is_some());
        let failures = Vec::from_iter(self.loading.catalog.found.errors.iter().filter(|error| !error.log.is_empty()));
        if !failures.is_empty() && !matches!(self.overlay, Some(Overlay::Prompt(_))) {
            self.overlay = Some(Overlay::Page(Page::failures("The build failed", &failures)));
        }
    }

    fn on_figures(&mut self, fingerprint: u128, figures: Result<Figures, Problem>) {
        self.picker.on_summary();
        self.loading.record(fingerprint, figures);
        self.loading.fail_if_hopeless(view_of(self.kernel.as_ref()), self.setup.watch, &mut self.out);
    }

    fn on_opened(&mut self, generation: Generation, opened: Result<Box<Opened>, Problem>) {
        let Some(Opening { entry, purpose, .. }) = self.loading.finish_opening(generation) else { return };
        let opened = opened.and_then(|opened| {
            let empty = Problem::new(&entry.path, "this kernel has no instructions", "Check that the file is complete");
            if opened.listing.analysis.rows.is_empty() { Err(empty) } else { Ok(*opened) }
        });
        let figures = opened.as_ref().map(|opened| Figures::of(&opened.listing.analysis, self.setup.launch));
        self.on_figures(entry.fingerprint, figures.map_err(Problem::clone));
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        match (opened, purpose, &mut self.kernel) {
            (Ok(opened), Purpose::Visit, kernel) => {
                *kernel = Some(KernelScreen::visit(kernel.take(), entry, opened, &self.setup, &mut self.out));
                self.loading.mark_current();
                self.overlay.take_if(|overlay| !matches!(overlay, Overlay::Page(_)));
            }
            (Ok(opened), Purpose::Refresh { forced }, Some(kernel)) => {
                if !forced
                    && let Some(reason) = why_incomplete(&entry, kernel.view.analysis(), &opened.listing.analysis, cx)
                {
                    return self.loading.go_stale(reason, &mut self.out);
                }
                kernel.on_rebuilt(entry, opened, cx, &mut self.out);
                self.loading.mark_current();
                self.on_other_build();
            }
            (Ok(opened), Purpose::Recall(build), Some(kernel)) => {
                kernel.show_build(build, opened, &mut self.out);
                self.on_other_build();
            }
            (Ok(_), Purpose::Refresh { .. } | Purpose::Recall(_), None) => {}
            (Err(problem), Purpose::Visit, _) => {
                self.out.warn(problem.to_string());
                self.picker.set_open(self.loading.catalog.entries().len() > 1);
            }
            (Err(problem), Purpose::Refresh { .. }, _) => self.loading.go_stale(problem.to_string(), &mut self.out),
            (Err(problem), Purpose::Recall(_), _) => self.out.warn(problem.to_string()),
        }
    }

    /// A menu's rows and a prompt's origin belong to the build that was in view.
    fn on_other_build(&mut self) {
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Menu(_) | Overlay::Builds(_)));
        if let (Some(Overlay::Prompt(prompt)), Some(kernel)) = (&mut self.overlay, &self.kernel) {
            prompt.restart_from(kernel.view.cursor());
        }
    }

    /// Changes nothing, and renders only what is on screen.
    pub fn draw(&self, frame: &mut ratatui::Frame<'_>) {
        let cx = &Context { setup: &self.setup, layout: &self.layout, focus: self.focus() };
        let canvas = &mut Canvas { frame, look: self.setup.look };
        let activity = self.activity();
        let hints = match (self.focus_beneath_overlay(), &self.kernel) {
            (Focus::Picker, _) => {
                self.picker.draw(&self.loading.catalog, &activity, cx, canvas);
                self.picker.hints(self.kernel.is_some())
            }
            (Focus::Waiting, _) | (_, None) => {
                let failure = self.overlay.as_ref().and_then(Overlay::failure);
                waiting::draw(
                    &self.loading,
                    &activity,
                    failure.map(|page| page.popup(cx.layout).frame.height),
                    cx,
                    canvas,
                );
                waiting::hints()
            }
            (_, Some(kernel)) => {
                kernel.draw(&self.loading.catalog, activity, cx, canvas);
                kernel.hints()
            }
        };
        if !matches!(self.overlay, Some(Overlay::Prompt(_))) {
            let hints = self.overlay.as_ref().map_or(hints, Overlay::hints);
            canvas.line(cx.layout.message, &self.message(cx).unwrap_or_else(|| footer::hints(cx, &hints)));
        }
        if let Some(overlay) = &self.overlay {
            overlay.draw(self.kernel.as_ref(), cx, canvas);
        }
    }

    /// What takes the place of the hints.
    fn message(&self, cx: &Context<'_>) -> Option<Spans<'_>> {
        if !self.pressed.is_empty() {
            Some(footer::continuations(cx, &self.pressed))
        } else if let Some(notice) = &self.out.notice {
            Some(vec![span(format!(" {}", notice.text), notice.role)])
        } else if cx.focus == Focus::Listing {
            listing_view::cut_instruction(cx, self.view()?)
        } else {
            None
        }
    }

    /// What is going on in the background, in a word or two.
    fn activity(&self) -> Spans<'static> {
        let (text, role) = match &self.loading.load {
            Some(load) => {
                let progress = load.progress.map(|progress| format!(" {}%", percent(progress)));
                (format!("{}{}", load.stage.to_string().to_lowercase(), progress.unwrap_or_default()), Role::Accent)
            }
            None if self.loading.opening.is_some()
                || self.kernel.as_ref().is_some_and(|kernel| kernel.comparing.awaits_other_kernel()) =>
            {
                ("analysing".to_owned(), Role::Accent)
            }
            None if let Some(progress) = self.kernel.as_ref().and_then(|kernel| kernel.sweeping.progress()) => {
                (format!("sweeping {}%", percent(progress)), Role::Accent)
            }
            None if self.view().is_some_and(|view| !view.is_latest()) => ("not latest".to_owned(), Role::Warning),
            None if self.loading.stale.is_some() => ("stale".to_owned(), Role::Warning),
            None if self.loading.watch_failure.is_some() => ("polling".to_owned(), Role::Good),
            None if self.setup.watch => ("watching".to_owned(), Role::Good),
            None => return Vec::new(),
        };
        vec![badge(&text, role)]
    }
}

/// Borrows one field of the app, and leaves the others free.
fn view_of(kernel: Option<&KernelScreen>) -> Option<&KernelView> {
    kernel.map(|kernel| &kernel.view)
}
