//! What every component is given to read, and the hints that it offers.

use crate::analysis::Launch;
use crate::listing::Look;
use crate::tui::command::Command;
use crate::tui::focus::Focus;
use crate::tui::keymap::{self, Keymap};
use crate::tui::layout::{Layout, Preferences};

/// What the command line and the configuration chose.
pub struct Setup {
    pub keymap: Keymap,
    pub look: Look,
    pub launch: Launch,
    /// Those to start with.
    pub preferences: Preferences,
    pub watch: bool,
    /// There is a benchmark to run.
    pub measures: bool,
    /// The paths, for people to read.
    pub input: String,
}

pub struct Context<'a> {
    pub setup: &'a Setup,
    pub layout: &'a Layout,
    pub focus: Focus,
}

impl Context<'_> {
    /// The key to name in a message.
    pub fn key(&self, command: Command) -> String {
        self.setup.keymap.key(command)
    }
}

/// A key worth knowing, for the last line.
pub struct Hint {
    pub keys: keymap::Context,
    pub command: Command,
    pub meaning: &'static str,
}

impl Hint {
    pub const fn listing(command: Command, meaning: &'static str) -> Self {
        Self { keys: keymap::Context::Listing, command, meaning }
    }

    pub const fn dialog(command: Command, meaning: &'static str) -> Self {
        Self { keys: keymap::Context::Dialog, command, meaning }
    }
}
