//! Text with a meaning.

use super::{Fill, glyphs};
use crate::sass::is_plain_ascii;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span<'a> {
    /// Safe to print: it holds no control characters.
    pub text: Cow<'a, str>,
    pub role: Role,
}

impl<'a> Span<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>, role: Role) -> Self {
        Self { text: text.into(), role }
    }

    pub fn blank(width: usize) -> Self {
        Self::new(" ".repeat(width), Role::Plain)
    }

    /// In terminal cells.
    pub fn width(&self) -> usize {
        if is_plain_ascii(&self.text) { self.text.len() } else { unicode_width::UnicodeWidthStr::width(&*self.text) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Strong,
    Faint,
    Address,
    Label,
    Opcode,
    MemoryOpcode,
    FlowOpcode,
    Modifier,
    Register,
    Uniform,
    Predicate,
    Number,
    Constant,
    Heat(Heat),
    /// A band of the stack of owners.
    Band(Fill),
    /// A cell at the end of a shaded band. Part of a cell can only be solid, so it is dimmed to match.
    BandEdge(Fill),
    /// A branch arrow; the number tells targets apart.
    Arrow(u8),
    Written,
    Read,
    Spill,
    /// Local memory that is not a spill.
    Local,
    Source,
    /// What a search found.
    Match,
    /// The register whose live range is shown.
    Picked,
    /// A key to press, or the thing in focus.
    Accent,
    Good,
    Warning,
    Error,
}

/// How close pressure is to the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Cool,
    Mild,
    Warm,
    Hot,
}

impl Heat {
    pub fn of(live: u32, budget: u32) -> Self {
        match u64::from(live) * 100 / u64::from(budget.max(1)) {
            ..50 => Self::Cool,
            50..75 => Self::Mild,
            75..90 => Self::Warm,
            90.. => Self::Hot,
        }
    }
}

/// `text` without the characters that drive a terminal or reorder a line. Tabs and line ends become spaces.
pub fn safe(text: &str) -> Cow<'_, str> {
    let is_unsafe = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if is_plain_ascii(text) || !text.contains(is_unsafe) {
        return text.into();
    }
    let shown = |letter| match letter {
        '\t' | '\n' | '\r' => ' ',
        _ if is_unsafe(letter) => glyphs::REPLACEMENT,
        _ => letter,
    };
    text.chars().map(shown).collect()
}
