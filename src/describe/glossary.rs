//! Looks words up in the text files beside this one.

use crate::sass::{Arch, Class, class};
use regex::Regex;
use std::sync::{LazyLock, OnceLock};

pub(super) static OPCODES: LazyLock<Vec<Entry>> = LazyLock::new(|| read(include_str!("opcodes.txt")));
pub(super) static MODIFIERS: LazyLock<Vec<Entry>> = LazyLock::new(|| read(include_str!("modifiers.txt")));
pub(super) static OPERANDS: LazyLock<Vec<Entry>> = LazyLock::new(|| read(include_str!("operands.txt")));
static SLOTS: LazyLock<Vec<Entry>> = LazyLock::new(|| read(include_str!("slots.txt")));

/// A `NAMES = meaning` line, and the `[SCOPE]` above it.
pub(super) struct Entry {
    pub(super) scope: &'static str,
    pub(super) names: &'static str,
    meaning: &'static str,
    /// Those of the names that are regexes, compiled when first needed.
    patterns: OnceLock<Vec<Regex>>,
}

fn read(text: &'static str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut scope = "*";
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_once(" = ") {
            Some((names, meaning)) => entries.push(Entry { scope, names, meaning, patterns: OnceLock::new() }),
            None => scope = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')).expect("a [scope] line"),
        }
    }
    entries
}

impl Entry {
    pub(super) fn meaning_of(&self, word: &str) -> Option<String> {
        if self.names.split(' ').any(|name| name == word) {
            return Some(self.meaning.to_owned());
        }
        let compile = |name| Regex::new(&format!("^{name}$")).expect("the tests compile every pattern");
        let patterns = self
            .patterns
            .get_or_init(|| self.names.split(' ').filter(|name| name.contains('(')).map(compile).collect());
        Some(patterns.iter().find(|pattern| pattern.is_match(word))?.replace(word, self.meaning).into_owned())
    }
}

fn look_up(entries: &[Entry], opcode: &str, word: &str) -> Option<String> {
    let opcodes = ["*", opcode, per_thread(opcode)];
    let mut in_scope = entries.iter().filter(|entry| entry.scope.split(' ').any(|name| opcodes.contains(&name)));
    in_scope.find_map(|entry| entry.meaning_of(word))
}

/// IADD3 for UIADD3. An opcode with no such twin is its own.
pub fn per_thread(opcode: &str) -> &str {
    let is_twin = |twin: &&str| class(opcode) == Some(Class::Uniform) && class(twin).is_some();
    opcode.strip_prefix('U').filter(is_twin).unwrap_or(opcode)
}

pub fn opcode(opcode: &str) -> Option<String> {
    let line = |name: &str| look_up(&OPCODES, name, name);
    line(opcode).or_else(|| Some(line(per_thread(opcode))? + " It runs once for the whole warp, on uniform registers."))
}

/// `all` are the instruction's modifiers, as one can change what another means.
pub fn modifier(opcode: &str, modifier: &str, all: &[&str]) -> Option<String> {
    let in_company = all.iter().find_map(|other| look_up(&MODIFIERS, opcode, &format!("{modifier}&{other}")));
    in_company.or_else(|| look_up(&MODIFIERS, opcode, modifier))
}

pub fn operand(opcode: &str, word: &str) -> Option<String> {
    look_up(&OPERANDS, opcode, word)
}

/// The offset, size and meaning of each fixed slot of constant bank 0.
pub fn slots(arch: Arch) -> impl Iterator<Item = (u32, u32, &'static str)> {
    let pair = |text: &'static str| {
        let number = |text: &str| super::number(text).or(text.parse().ok());
        text.split_once(' ').and_then(|(first, second)| number(first).zip(number(second))).expect("two numbers")
    };
    SLOTS.iter().filter_map(move |entry| {
        let ((first, last), (offset, bytes)) = (pair(entry.scope), pair(entry.names));
        (first..=last).contains(&arch.sm.into()).then_some((offset, bytes, entry.meaning))
    })
}
