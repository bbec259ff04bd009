//! One key press, and its name in a keymap.
//!
//! Names are parsed by hand: crokey lower-cases `G` and refuses keys outside ASCII, and users' keymaps have both.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

/// Where a key is pressed, which decides what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Listing,
    /// The picker, menus and prompts, where letters may be text.
    Dialog,
}

const MODIFIERS: [(&str, KeyModifiers); 3] =
    [("Ctrl-", KeyModifiers::CONTROL), ("Alt-", KeyModifiers::ALT), ("Shift-", KeyModifiers::SHIFT)];

const NAMES: [(&str, KeyCode); 15] = [
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Space", KeyCode::Char(' ')),
    ("Tab", KeyCode::Tab),
    ("Backspace", KeyCode::Backspace),
    ("Delete", KeyCode::Delete),
    ("Insert", KeyCode::Insert),
    ("Up", KeyCode::Up),
    ("Down", KeyCode::Down),
    ("Left", KeyCode::Left),
    ("Right", KeyCode::Right),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PageUp", KeyCode::PageUp),
    ("PageDown", KeyCode::PageDown),
];

impl Key {
    pub const INTERRUPT: Self = Self { code: KeyCode::Char('c'), modifiers: KeyModifiers::CONTROL };
    pub const SUSPEND: Self = Self { code: KeyCode::Char('z'), modifiers: KeyModifiers::CONTROL };

    /// Gives each press one spelling: Shift lives in a letter's case, and Ctrl hides case.
    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        let unshifted = modifiers - KeyModifiers::SHIFT;
        let (code, modifiers) = match code {
            KeyCode::Char(letter) if modifiers.contains(KeyModifiers::CONTROL) => {
                (KeyCode::Char(letter.to_ascii_lowercase()), unshifted)
            }
            KeyCode::Char(letter) if modifiers != unshifted => (KeyCode::Char(letter.to_ascii_uppercase()), unshifted),
            KeyCode::BackTab => (KeyCode::Tab, modifiers | KeyModifiers::SHIFT),
            _ => (code, modifiers),
        };
        Self { code, modifiers }
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut rest, mut modifiers) = (text, KeyModifiers::NONE);
        while let Some((prefix, modifier)) = MODIFIERS
            .iter()
            .find(|(prefix, _)| rest.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)))
        {
            rest = &rest[prefix.len()..];
            modifiers |= *modifier;
        }
        let sent_as = [("i", "tab"), ("m", "enter"), ("[", "esc")]
            .into_iter()
            .find(|(letter, _)| letter.eq_ignore_ascii_case(rest));
        if let Some((_, other)) = sent_as.filter(|_| modifiers.contains(KeyModifiers::CONTROL)) {
            return Err(format!("terminals send {text:?} as {other}. Bind that, or another key"));
        }
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest)).map(|&(_, code)| code);
        let function = rest.strip_prefix(['f', 'F']).and_then(|number| number.parse().ok());
        let code = rest.parse().ok().filter(|letter: &char| !letter.is_control()).map(KeyCode::Char);
        let code = code.or(named).or(function.filter(|number| (1..=24).contains(number)).map(KeyCode::F));
        code.map(|code| Self::new(code, modifiers)).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name.to_lowercase()).join(", ");
            format!(
                "{text:?} is not a key. Write one character, f1 to f24, or one of {names}, after any of ctrl-, alt- \
                 and shift-. Put a space between the keys of a sequence"
            )
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (prefix, _) in MODIFIERS.iter().filter(|(_, modifier)| self.modifiers.contains(*modifier)) {
            f.write_str(prefix)?;
        }
        match NAMES.iter().find(|(_, code)| *code == self.code) {
            Some((name, _)) => f.write_str(name),
            None => self.code.fmt(f),
        }
    }
}

/// `g g`
pub fn spell(keys: &[Key]) -> String {
    keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ")
}
