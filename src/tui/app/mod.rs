//! Holds the components, and routes each message and request to the one that it is for.

mod benchmark;
mod draw;
mod input;
mod reports;
mod requests;

use crate::tui::component::Setup;
use crate::tui::focus::Focus;
use crate::tui::jobs::Message;
use crate::tui::kernel_screen::KernelScreen;
use crate::tui::kernel_view::KernelView;
use crate::tui::keymap::Key;
use crate::tui::layout::Layout;
use crate::tui::loading::Loading;
use crate::tui::measuring::Measuring;
use crate::tui::outbox::{Effect, Outbox};
use crate::tui::overlays::Overlay;
use crate::tui::picker::Picker;
use ratatui::layout::Size;

pub struct App {
    setup: Setup,
    size: Size,
    layout: Layout,
    out: Outbox,
    /// The start of a sequence of keys.
    pressed: Vec<Key>,
    loading: Loading,
    measuring: Measuring,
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
            measuring: Measuring::default(),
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
    pub fn panes(&self) -> &crate::tui::panes::Panes {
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
            Message::Input(event) => self.on_input(&event),
            Message::Job(generation, report) => self.on_report(generation, report),
            Message::Changed(outcome) => self.loading.on_change(outcome, view_of(self.kernel.as_ref()), &mut self.out),
            Message::Warning(problem) => self.loading.catalog.found.warnings.push(problem),
            Message::Edited(Ok(())) => {
                if let Some(kernel) = &mut self.kernel {
                    kernel.panes.read_sources(&kernel.view, &mut self.out);
                }
            }
            Message::Edited(Err(reason)) => self.out.warn(reason),
            Message::Saved(Ok(path)) => self.out.say(format!("Saved as {}, for git apply", path.display())),
            Message::Saved(Err(error)) => {
                self.out.warn(format!("Cannot save it in the working directory: {error}. Copy it instead"))
            }
        }
        while let Some(request) = self.out.next_request() {
            self.on_request(request);
        }
        self.tend_benchmark();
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
}

/// Borrows one field of the app, and leaves the others free.
fn view_of(kernel: Option<&KernelScreen>) -> Option<&KernelView> {
    kernel.map(|kernel| &kernel.view)
}
