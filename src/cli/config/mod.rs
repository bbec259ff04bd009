//! The configuration file. Its keys are promised to users, and flags override them.
//!
//! The table is walked by hand because serde stops at the first mistake and cannot name a key's nearest match or its
//! right table. This reports every mistake with its line and remedy, and a later version's keys as no mistake at all.

#[cfg(test)]
mod tests;

use super::args::Appearance;
use crate::listing::{Look, Theme};
use crate::load::{line_at, read_text};
use crate::tui::{Keymap, Preferences};
use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use etcetera::BaseStrategy;
use glob::Pattern;
use std::path::{Path, PathBuf};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const VERSION: &str = "1";
const MAX_MISTAKES: usize = 50;
/// Of a mistaken key, in a message.
const MAX_KEY: usize = 60;
const KEYS: [&str; 14] = [
    "version",
    "theme",
    "ascii",
    "keymap",
    "poll",
    "source-roots",
    "library",
    "panes",
    "columns.lanes",
    "columns.uniform",
    "columns.predicates",
    "columns.line",
    "columns.control",
    "columns.names",
];

#[derive(Default)]
pub struct Config {
    theme: Theme,
    ascii: bool,
    /// A built-in keymap's name, or a file.
    pub keymap: Option<String>,
    pub poll: bool,
    pub source_roots: Vec<PathBuf>,
    pub libraries: Vec<Pattern>,
    pub preferences: Preferences,
}

/// Where a file of the user's belongs. It need not exist.
pub fn place(name: &str) -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sasscope").join(name))
}

impl Config {
    pub const FILE: &str = "config.toml";
    pub const KEYMAP_FILE: &str = "keymap.toml";

    pub fn of_user() -> Result<Self> {
        match place(Self::FILE).filter(|path| path.symlink_metadata().is_ok()) {
            Some(path) => Self::parse(&read_text(&path)?, &path),
            None => Ok(Self::default()),
        }
    }

    /// Colour is left off, because it depends on where the text goes.
    pub fn look(&self, flags: &Appearance) -> Look {
        let ascii = flags.ascii || (self.ascii && !flags.no_ascii);
        Look { theme: flags.theme.unwrap_or(self.theme), ascii, colour: false }
    }

    pub fn keymap(&self, flag: Option<&str>) -> Result<Keymap> {
        Keymap::load(flag.or(self.keymap.as_deref()), place(Self::KEYMAP_FILE).as_deref())
    }

    /// The error has a line for each mistake.
    fn parse(text: &str, path: &Path) -> Result<Self> {
        let located = |offset: usize, message: &str| {
            let line = line_at(text, offset);
            format!("{}:{line}: {message}", path.display())
        };
        let table = DeTable::parse(text).map_err(|error| {
            let message = format!("{}. A setting looks like theme = \"dark\"", error.message());
            anyhow!(located(error.span().map_or(0, |span| span.start), &message))
        })?;
        let mut settings = Vec::new();
        for (key, value) in table.get_ref() {
            match value.get_ref().as_table().filter(|_| key.get_ref() == "columns") {
                Some(columns) => settings.extend(
                    columns.iter().map(|(key, value)| (key.span().start, format!("columns.{key}"), value.get_ref())),
                ),
                None => settings.push((key.span().start, key.to_string(), value.get_ref())),
            }
        }
        settings.sort_by_key(|(offset, key, _)| (key != "version", *offset));

        let (mut config, mut mistakes) = (Self::default(), Vec::new());
        for (offset, key, value) in settings {
            let Err(mistake) = config.set(&key, value, path.parent().unwrap_or(path)) else { continue };
            mistakes.push(located(offset, &mistake));
            // The keys of another version are not mistakes.
            if key == "version" || mistakes.len() == MAX_MISTAKES {
                break;
            }
        }
        ensure!(mistakes.is_empty(), mistakes.join("\n"));
        Ok(config)
    }

    /// Relative paths start from `folder`.
    fn set(&mut self, key: &str, value: &DeValue<'_>, folder: &Path) -> Result<(), String> {
        let wants = |what: &str| format!("{key} must be {what}");
        let switch = || value.as_bool().ok_or_else(|| wants("true or false, without quotes"));
        let path = |text: &str| match text.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => folder.join(text),
        };
        let columns = &mut self.preferences.columns;
        match key {
            "version" if value.as_integer().is_some_and(|version| version.as_str() == VERSION) => {}
            "version" => {
                return Err(format!(
                    "this sasscope reads only version = {VERSION}. Update sasscope, or change the file"
                ));
            }
            "theme" => {
                let theme = value.as_str().and_then(|name| Theme::from_str(name, false).ok());
                self.theme = theme.ok_or_else(|| wants(r#""neutral", "dark" or "light""#))?;
            }
            "ascii" => self.ascii = switch()?,
            "keymap" => {
                let choice = value.as_str().and_then(|choice| match Keymap::is_built_in(choice) {
                    true => Some(choice.to_owned()),
                    false => Some(path(choice)).filter(|path| path.is_file())?.to_str().map(str::to_owned),
                });
                self.keymap = Some(choice.ok_or_else(|| wants(r#""default", "vim", "emacs" or a file that exists"#))?);
            }
            "poll" => self.poll = switch()?,
            "source-roots" => {
                let roots = value.as_array().map(|roots| roots.iter().map(|root| root.get_ref().as_str().map(path)));
                let roots = roots.and_then(Iterator::collect);
                self.source_roots = roots.ok_or_else(|| wants(r#"a list of folders, like ["~/src"]"#))?;
            }
            "library" => {
                let pattern = |glob: &Spanned<DeValue>| Pattern::new(glob.get_ref().as_str()?).ok();
                let patterns = value.as_array().and_then(|globs| globs.iter().map(pattern).collect());
                self.libraries = patterns.ok_or_else(|| wants(r#"a list of globs, like ["third_party/*"]"#))?;
            }
            "panes" => self.preferences.side_pane = Some(switch()?),
            "columns" => return Err(wants("a table: write [columns], and lanes = true under it")),
            "columns.lanes" => columns.lanes_from = switch()?.then_some(0),
            "columns.uniform" => columns.uniform = Some(switch()?),
            "columns.predicates" => columns.predicates = Some(switch()?),
            "columns.line" => columns.source = Some(switch()?),
            "columns.control" => columns.control = switch()?,
            "columns.names" => columns.names = Some(switch()?),
            _ => return Err(unknown(key)),
        }
        Ok(())
    }
}

/// Tables are left out of the likeness, so that a key in the wrong one is recognised.
fn unknown(key: &str) -> String {
    let key = &key[..key.floor_char_boundary(MAX_KEY)];
    let split =
        |key: &'_ str| key.strip_prefix("columns.").map_or((false, key.to_owned()), |column| (true, column.to_owned()));
    let (is_in_table, name) = split(key);
    let likeness = |known: &&str| strsim::jaro_winkler(&name, &split(known).1);
    let nearest = KEYS.into_iter().chain(["columns"]).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let (belongs_in_table, nearest) = split(nearest.unwrap_or_default());
    let place = match (is_in_table, belongs_in_table) {
        (false, true) => ", under [columns]",
        (true, false) => ", above [columns]",
        _ => "",
    };
    format!("there is no key {key:?}. The nearest is {nearest:?}{place}")
}
