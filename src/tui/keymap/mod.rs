//! Which keys run which commands.

mod file;
mod key;
#[cfg(test)]
mod tests;

pub use key::{Context, Key, spell};

use super::command::Command;
use crate::load::read_text;
use crate::problem::Problem;
use anyhow::{Context as _, Result};
use file::{Layer, NONE};
use std::path::Path;

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Bound(Command),
    /// The start of a longer sequence.
    Prefix,
    Unbound,
}

/// Within a context, no binding is a prefix of another.
#[derive(Debug, Default)]
pub struct Keymap {
    bindings: Vec<(Context, Vec<Key>, Command)>,
    /// The built-in keymap's name, then each file laid over it.
    pub origins: Vec<String>,
}

impl Keymap {
    /// A built-in keymap, then the user's `overrides` if that file exists, then `choice` if it is a file.
    pub fn load(choice: Option<&str>, overrides: Option<&Path>) -> Result<Self> {
        let mut files = Vec::new();
        let mut read = |path: &Path, remedy: &str| {
            files.push(path.display().to_string());
            let text = read_text(path).map_err(|problem| Problem { remedy: remedy.to_owned(), ..problem })?;
            Layer::parse(&text, &path.display().to_string())
        };
        let named = choice.filter(|choice| Self::is_built_in(choice));
        let mut layers = Vec::new();
        if let Some(path) = overrides.filter(|path| path.exists()) {
            layers.push(read(path, "Repair or remove it")?);
        }
        if let (Some(path), None) = (choice, named) {
            layers.push(read(Path::new(path), "Give --keymap a TOML file, or one of default, vim and emacs")?);
        }
        let base = named.or_else(|| layers.iter().rev().find_map(|layer| layer.extends.as_deref()));
        let base = base.unwrap_or("default");
        let mut keymap = Self { origins: [vec![base.to_owned()], files].concat(), ..Self::built_in(base)? };
        layers.into_iter().for_each(|layer| keymap.apply(layer));
        Ok(keymap)
    }

    pub fn is_built_in(name: &str) -> bool {
        file::built_in(name).is_some()
    }

    fn built_in(name: &str) -> Result<Self> {
        if name == NONE {
            return Ok(Self::default());
        }
        let text = file::built_in(name).context("no such keymap")?;
        let layer = Layer::parse(text, name)?;
        let mut keymap = Self::built_in(layer.extends.as_deref().unwrap_or(NONE))?;
        keymap.apply(layer);
        Ok(keymap)
    }

    /// A layer's keys go in front, so that hints show the ones that the user chose.
    fn apply(&mut self, layer: Layer) {
        let mut added = Vec::new();
        for (context, keys, command) in layer.bindings {
            let clashes = |other: &[Key]| other.starts_with(&keys) || (command.is_some() && keys.starts_with(other));
            self.bindings.retain(|(place, other, _)| *place != context || !clashes(other));
            added.extend(command.map(|command| (context, keys, command)));
        }
        self.bindings.splice(..0, added);
    }

    pub fn lookup(&self, context: Context, pressed: &[Key]) -> Lookup {
        match self.continuations(context, pressed).next() {
            Some(([], command)) => Lookup::Bound(command),
            Some(_) => Lookup::Prefix,
            None => Lookup::Unbound,
        }
    }

    /// What can follow `pressed`.
    pub fn continuations(&self, context: Context, pressed: &[Key]) -> impl Iterator<Item = (&[Key], Command)> {
        let in_context = self.bindings.iter().filter(move |(place, ..)| *place == context);
        in_context.filter_map(move |(_, keys, command)| Some((keys.strip_prefix(pressed)?, *command)))
    }

    /// Every way to run `command`, spelled out.
    pub fn keys(&self, context: Context, command: Command) -> impl Iterator<Item = String> {
        self.continuations(context, &[]).filter(move |(_, bound)| *bound == command).map(|(keys, _)| spell(keys))
    }

    /// The listing's keys for `command`, or else the dialogs'.
    pub fn any_keys(&self, command: Command) -> Vec<String> {
        let listing: Vec<String> = self.keys(Context::Listing, command).collect();
        if listing.is_empty() { self.keys(Context::Dialog, command).collect() } else { listing }
    }

    /// As many of the keys for `command` as fit in `width`, and always the first.
    pub fn fitting_keys(&self, command: Command, width: usize) -> String {
        let mut keys = self.any_keys(command);
        while keys.len() > 1 && keys.join(", ").len() > width {
            keys.pop();
        }
        keys.join(", ")
    }

    /// One key to name in a message. An unbound command goes by its name.
    pub fn key(&self, command: Command) -> String {
        self.any_keys(command).into_iter().next().unwrap_or_else(|| format!("<{}>", command.name()))
    }
}
