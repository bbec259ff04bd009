//! How roles and glyphs appear: the themes' colours, and ASCII for terminals that lack the rest.

use super::{Heat, Role, glyphs};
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

const GREY: Ink = [244, 246, 242];
const RED: Ink = [167, 203, 160];
const ORANGE: Ink = [172, 215, 130];
const GOLD: Ink = [137, 180, 94];
const GREEN: Ink = [71, 114, 28];
const TEAL: Ink = [31, 73, 23];
const BLUE: Ink = [32, 75, 26];
const VIOLET: Ink = [98, 141, 91];
const PINK: Ink = [169, 212, 162];
const MOSS: Ink = [65, 108, 58];
const SLATE: Ink = [67, 110, 60];

impl Theme {
    fn style(self, role: Role) -> Style {
        let ink = |ink: Ink| Style::new().fg_color(Some(Ansi256Color(ink[self as usize]).into()));
        match role {
            Role::Plain | Role::Register => Style::new(),
            Role::Strong | Role::Opcode => Style::new().bold(),
            Role::Faint | Role::Address | Role::Modifier => ink(GREY),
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
            Role::Written | Role::Warning => ink(ORANGE).bold(),
            Role::Spill => ink(PINK).bold(),
            Role::Source | Role::Heat(Heat::Cool) => ink(SLATE),
            Role::Match => ink(ORANGE).invert().underline(),
            Role::Picked => ink(BLUE).invert().bold(),
            Role::Error => ink(RED).bold(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG's relative luminance of a colour in the cube or on the grey ramp.
    fn luminance(index: u8) -> f64 {
        let levels = match index.checked_sub(232) {
            Some(step) => [8 + 10 * step; 3],
            None => [36, 6, 1].map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)]),
        };
        let [red, green, blue] = levels.map(|level| match f64::from(level) / 255.0 {
            part @ ..0.04045 => part / 12.92,
            part => ((part + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    #[test]
    fn every_colour_stands_out_from_its_themes_backgrounds() {
        const NEAR_BLACK: u8 = 234;
        const WHITE: u8 = 231;
        let cases = [
            (Theme::Dark, NEAR_BLACK, 4.5),
            (Theme::Light, WHITE, 4.5),
            (Theme::Neutral, NEAR_BLACK, 3.5),
            (Theme::Neutral, WHITE, 2.65),
        ];
        for (theme, background, least) in cases {
            for ink in [GREY, RED, ORANGE, GOLD, GREEN, TEAL, BLUE, VIOLET, PINK, MOSS, SLATE] {
                let ratio = (luminance(ink[theme as usize]) + 0.05) / (luminance(background) + 0.05);
                assert!(ratio.max(ratio.recip()) >= least, "{theme:?} {ink:?} on {background}: {ratio}");
            }
        }
    }

    #[test]
    fn ascii_replaces_every_glyph_and_nothing_else() {
        let look = Look { ascii: true, ..Look::default() };
        assert_eq!(String::from_iter(look.text(include_str!("glyphs.rs")).chars().filter(|c| !c.is_ascii())), "");
        assert_eq!(look.text("78 ██▌┊ größe 1→3 ✓"), "78 ##=: größe 1->3 ok");
    }
}
