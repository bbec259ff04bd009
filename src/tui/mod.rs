//! The explorer: the only module that knows ratatui.

use crate::analysis::Launch;
use crate::load::Request;

pub struct Options {
    pub request: Request,
    pub launch: Launch,
    pub watch: bool,
    /// A built-in keymap's name, or a file.
    pub keymap: Option<String>,
}

pub fn run(_options: Options) -> anyhow::Result<()> {
    todo!()
}
