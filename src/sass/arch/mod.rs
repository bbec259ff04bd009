//! GPU architectures, such as `sm_90a`.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Arch {
    /// 90 for `sm_90`.
    pub sm: u16,
    /// `a` for architecture-specific code, `f` for family-specific code.
    pub suffix: Option<char>,
}

impl Arch {
    #[cfg(test)]
    pub const fn new(sm: u16) -> Self {
        Self { sm, suffix: None }
    }

    /// Whether `--arch` with this value asks for `other`: `sm_90` also selects `sm_90a`.
    pub fn selects(self, other: Self) -> bool {
        self.sm == other.sm && (self.suffix.is_none() || self.suffix == other.suffix)
    }

    /// Kepler to Pascal, whose control flow and operands follow other rules.
    pub const fn predates_volta(self) -> bool {
        self.sm < 70
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("sm_{}{}", self.sm, String::from_iter(self.suffix)))
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix("sm_").unwrap_or(text);
        let suffix = bare.chars().last().filter(|last| matches!(last, 'a' | 'f'));
        let digits = &bare[..bare.len() - usize::from(suffix.is_some())];
        match digits.parse() {
            Ok(sm @ 10..1000) => Ok(Self { sm, suffix }),
            _ => Err("write an architecture like sm_90 or sm_90a".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests;
