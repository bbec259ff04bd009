//! The stored form of a keymap.

use super::key::{Context, Key, spell};
use crate::load::line_at;
use crate::tui::command::Command;
use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

const VERSION: u32 = 1;
const MAX_MISTAKES: usize = 50;
/// As a command it unbinds a key; as a base it starts from no keys.
pub const NONE: &str = "none";

pub const BUILT_IN: [(&str, &str); 3] = [
    ("default", include_str!("../../../keymaps/default.toml")),
    ("vim", include_str!("../../../keymaps/vim.toml")),
    ("emacs", include_str!("../../../keymaps/emacs.toml")),
];

/// The text of the built-in keymap with this name.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(own, _)| *own == name).map(|&(_, text)| text)
}

type Table = BTreeMap<String, Spanned<String>>;

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(default, rename = "version")]
    _version: u32,
    extends: Option<Spanned<String>>,
    #[serde(default)]
    listing: Table,
    #[serde(default)]
    dialog: Table,
}

/// One file's changes to the keymap below it.
pub struct Layer {
    /// A built-in keymap's name, or [`NONE`].
    pub extends: Option<String>,
    /// In the file's order. `None` unbinds.
    pub bindings: Vec<(Context, Vec<Key>, Option<Command>)>,
}

impl Layer {
    /// `origin` names the file in errors, which have a line for each mistake.
    pub fn parse(text: &str, origin: &str) -> Result<Self> {
        let mistake = |offset: usize, message: &str| {
            let line = line_at(text, offset);
            anyhow!("{origin}:{line}: {message}")
        };
        let malformed = |error: toml::de::Error| {
            let message = format!("{}. A binding looks like \"ctrl-n\" = \"down\", under [listing]", error.message());
            mistake(error.span().map_or(0, |span| span.start), &message)
        };
        // The version comes first, because a later format may have fields that this one refuses.
        let Versioned { version } = toml::from_str(text).map_err(malformed)?;
        if let Some(version) = version.filter(|version| *version.get_ref() != VERSION) {
            let message = format!("this sasscope reads keymaps of version {VERSION}, not {}", version.get_ref());
            return Err(mistake(version.span().start, &format!("{message}. Update sasscope, or change the file")));
        }
        let stored: Stored = toml::from_str(text).map_err(malformed)?;
        let mut mistakes = Vec::new();
        let is_base = |name: &str| name == NONE || built_in(name).is_some();
        if let Some(base) = stored.extends.as_ref().filter(|base| !is_base(base.get_ref())) {
            let message = format!("there is no keymap {:?} to extend. Use default, vim, emacs or none", base.get_ref());
            mistakes.push((base.span().start, message));
        }

        let mut layer = Self { extends: stored.extends.map(Spanned::into_inner), bindings: Vec::new() };
        for (context, table) in [(Context::Listing, stored.listing), (Context::Dialog, stored.dialog)] {
            let mut entries = Vec::from_iter(table);
            entries.sort_by_key(|(_, name)| name.span().start);
            for (keys, name) in entries {
                mistakes.extend(
                    layer.add(context, &keys, name.get_ref()).err().map(|message| (name.span().start, message)),
                );
            }
        }
        mistakes.sort();
        let lines =
            Vec::from_iter(mistakes.iter().take(MAX_MISTAKES).map(|(at, message)| mistake(*at, message).to_string()));
        ensure!(lines.is_empty(), lines.join("\n"));
        Ok(layer)
    }

    fn add(&mut self, context: Context, keys: &str, name: &str) -> Result<(), String> {
        let keys: Vec<Key> = keys.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        match keys.first() {
            None => return Err("the key is missing. Write \"space\" for the space bar".to_owned()),
            Some(&(Key::INTERRUPT | Key::SUSPEND)) => {
                return Err("Ctrl-c always quits and Ctrl-z always suspends. Choose another key".to_owned());
            }
            Some(_) => {}
        }
        let command = if name == NONE { None } else { Some(command_named(name)?) };
        let mut bound =
            self.bindings.iter().filter(|(own, _, earlier)| *own == context && earlier.and(command).is_some());
        if let Some((_, other, _)) = bound.find(|(_, other, _)| other.starts_with(&keys) || keys.starts_with(other)) {
            return Err(format!("{:?} and {:?} cannot both be bound. Remove one", spell(other), spell(&keys)));
        }
        self.bindings.push((context, keys, command));
        Ok(())
    }
}

fn command_named(name: &str) -> Result<Command, String> {
    let likeness = |command: &Command| strsim::jaro_winkler(name, command.name());
    let nearest = Command::all().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).expect("there are commands");
    if nearest.name() == name {
        return Ok(nearest);
    }
    Err(format!("there is no command {name:?}. The nearest is {:?}", nearest.name()))
}
