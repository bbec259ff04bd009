//! How roles and glyphs appear: the themes' colours, and ASCII for terminals that lack the rest.

use super::{Fill, Heat, Role, glyphs};
use anstyle::{Ansi256Color, Style};
use std::borrow::Cow;

/// Named for the background. The neutral one has middle tones, which can be read on both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Theme {
    #[default]
    Neutral,
    Dark,
    Light,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub theme: Theme,
    pub colour: bool,
    pub ascii: bool,
}

impl Look {
    pub fn style(self, role: Role) -> Style {
        let style = self.theme.style(role);
        if self.colour { style } else { style.fg_color(None) }
    }

    /// `text` as it is to be written. Doing this twice changes nothing more.
    pub fn text(self, text: &str) -> Cow<'_, str> {
        if !self.ascii || text.is_ascii() {
            return text.into();
        }
        let mut plain = String::with_capacity(text.len());
        for letter in text.chars() {
            match glyphs::ascii(letter) {
                Some(stand_in) => plain.push_str(stand_in),
                None => plain.push(letter),
            }
        }
        plain.into()
    }
}

/// A colour's place among the 256, for each theme in order.
type Ink = [u8; 3];

pub(super) const GREY: Ink = [244, 246, 242];
pub(super) const RED: Ink = [167, 203, 160];
pub(super) const ORANGE: Ink = [172, 215, 130];
pub(super) const GOLD: Ink = [137, 180, 94];
pub(super) const GREEN: Ink = [71, 114, 28];
pub(super) const TEAL: Ink = [31, 73, 23];
pub(super) const BLUE: Ink = [32, 75, 26];
pub(super) const VIOLET: Ink = [98, 141, 91];
pub(super) const PINK: Ink = [169, 212, 162];
pub(super) const MOSS: Ink = [65, 108, 58];
pub(super) const SLATE: Ink = [67, 110, 60];

impl Theme {
    fn style(self, role: Role) -> Style {
        let ink = |ink: Ink| Style::new().fg_color(Some(Ansi256Color(ink[self as usize]).into()));
        match role {
            Role::Plain | Role::Register => Style::new(),
            Role::Strong | Role::Opcode => Style::new().bold(),
            Role::Faint | Role::Address | Role::Modifier | Role::Band(Fill::Rest) => ink(GREY),
            Role::Label | Role::Predicate => ink(VIOLET),
            Role::MemoryOpcode | Role::Read | Role::Accent => ink(BLUE).bold(),
            Role::FlowOpcode => ink(VIOLET).bold(),
            Role::Uniform => ink(TEAL),
            Role::Number => ink(MOSS),
            Role::Heat(Heat::Mild) | Role::Good => ink(GREEN),
            Role::Constant | Role::Local => ink(GOLD),
            Role::Heat(Heat::Warm) => ink(ORANGE),
            Role::Heat(Heat::Hot) => ink(RED),
            Role::Arrow(target) => ink([BLUE, ORANGE, GREEN, PINK, TEAL, GOLD, VIOLET][usize::from(target) % 7]),
            Role::Band(Fill::Layer(layer)) => ink([TEAL, ORANGE, GREEN][usize::from(layer) % 3]),
            Role::Band(Fill::Picked) => ink(BLUE),
            Role::BandEdge(fill) => self.style(Role::Band(fill)).dimmed(),
            Role::Written | Role::Warning => ink(ORANGE).bold(),
            Role::Spill => ink(PINK).bold(),
            Role::Source | Role::Heat(Heat::Cool) => ink(SLATE),
            Role::Match => ink(ORANGE).invert().underline(),
            Role::Picked => ink(BLUE).invert().bold(),
            Role::Error => ink(RED).bold(),
        }
    }
}
