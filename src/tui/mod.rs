//! The explorer: the only module that knows ratatui.
//!
//! [`app::App`] holds all the state and does no I/O: messages go in and effects come out. `shell`
//! connects it to the terminal and to the threads in `jobs`, and `draw` paints it.

mod actions;
mod app;
mod banner;
mod builds;
mod catalog;
mod command;
mod draw;
mod editor;
mod follow;
mod input;
mod jobs;
mod kernel_view;
mod keymap;
mod layout;
mod loading;
mod menu;
mod pages;
mod panes;
mod picker;
mod prompt;
mod scroll;
mod shell;
mod strip;
mod study;
mod terminal;
#[cfg(test)]
mod tests;

use crate::analysis::Launch;
use crate::listing::text;
use crate::load::{Loader, Request, Sources};
use anyhow::{Result, bail, ensure};
use etcetera::BaseStrategy;
use std::io::IsTerminal;

pub struct Options {
    pub request: Request,
    pub launch: Launch,
    pub watch: bool,
    /// Watch by polling.
    pub poll: bool,
    /// A built-in keymap's name, or a file.
    pub keymap: Option<String>,
}

/// Runs the explorer until the user quits. The terminal is as it was by the time this returns.
pub fn run(Options { request, launch, watch, poll, keymap }: Options) -> Result<()> {
    let overrides = etcetera::choose_base_strategy().ok().map(|base| base.config_dir().join("sasscope/keymap.toml"));
    let keymap = keymap::Keymap::load(keymap.as_deref(), overrides.as_deref())?;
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

    let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let app = app::App::new(app::Setup { keymap, theme: draw::Theme { colour }, launch, watch, input });
    let sources = Sources::new(request.source_roots.clone());
    shell::run(app, Loader::new(request), sources, watch, poll)
}
