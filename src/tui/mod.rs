//! The explorer: the only module that knows ratatui.
//!
//! [`app::App`] holds the components and does no I/O: messages go in and effects come out. `shell` connects it to
//! the terminal and to the threads in `jobs`. A component reads a [`component::Context`], and asks for what it
//! cannot do itself through the [`outbox::Outbox`].

mod action;
mod app;
mod builds;
mod canvas;
mod clipboard;
mod command;
mod comparing;
mod component;
mod diff_view;
mod editor;
mod focus;
mod footer;
mod jobs;
mod kernel_screen;
mod kernel_view;
mod keymap;
mod layout;
mod listing_view;
mod loading;
mod measuring;
mod names;
mod outbox;
mod overlays;
mod panes;
mod peaks;
mod picker;
mod picking;
mod ranking;
mod saving;
mod scroll;
mod shell;
mod strip;
mod study;
mod sweeping;
mod terminal;
#[cfg(test)]
mod tests;
mod trying;
mod typing;
mod waiting;
mod wording;

pub use keymap::Keymap;
pub use layout::Preferences;

use crate::analysis::Launch;
use crate::listing::{Look, text};
use crate::load::Sources;
use crate::workbench::{Request, Workbench};
use anyhow::{Result, bail, ensure};
use std::io::IsTerminal;

pub struct Options {
    pub request: Request,
    pub launch: Launch,
    pub watch: bool,
    /// Watch by polling.
    pub poll: bool,
    pub keymap: Keymap,
    pub look: Look,
    pub preferences: Preferences,
}

/// Runs the explorer until the user quits. The terminal is as it was by the time this returns.
pub fn run(Options { request, launch, watch, poll, keymap, look, preferences }: Options) -> Result<()> {
    let reads_stdin = request.paths.iter().any(|path| path.as_os_str() == "-");
    ensure!(
        !(reads_stdin && std::io::stdin().is_terminal()),
        "`-` reads a listing from standard input, which is the terminal. Pipe one in: cuobjdump -sass FILE | sasscope -"
    );
    let inputs = request.paths.iter().map(|path| match path.to_string_lossy() {
        name if name == "-" => "standard input".into(),
        name => name,
    });
    let input = if request.demo { "the samples".to_owned() } else { inputs.collect::<Vec<_>>().join(", ") };
    if !std::io::stdout().is_terminal() {
        // Another command would not find the file either, so that advice would mislead.
        if let Some(absent) = request.paths.iter().find(|path| !watch && path.as_os_str() != "-" && !path.exists()) {
            bail!("{}: no such file or directory. Check the path, or build it first", absent.display());
        }
        bail!(terminal::MISSING);
    }

    let measures = request.run.is_some();
    let app = app::App::new(component::Setup { keymap, look, launch, preferences, watch, measures, input });
    let sources = Sources::new(request.source_roots.clone());
    shell::run(app, Workbench::new(request), sources, watch, poll)
}
