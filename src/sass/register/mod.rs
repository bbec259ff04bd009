//! Registers of the four files, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub, SubAssign};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegFile {
    R,
    P,
    UR,
    UP,
}

impl RegFile {
    pub const ALL: [Self; 4] = [Self::R, Self::P, Self::UR, Self::UP];

    /// This file's bits in a [`RegSet`]. RZ, PT, URZ and UPT are constants and have none.
    const fn bits(self) -> Range<u16> {
        match self {
            Self::R => 0..255,
            Self::P => 256..263,
            Self::UR => 264..376,
            Self::UP => 376..383,
        }
    }

    pub const fn prefix(self) -> &'static str {
        match self {
            Self::R => "R",
            Self::P => "P",
            Self::UR => "UR",
            Self::UP => "UP",
        }
    }

    pub const fn all(self) -> RegSet {
        const fn mask(file: RegFile) -> RegSet {
            let (mut set, mut bit) = (RegSet::EMPTY, file.bits().start);
            while bit < file.bits().end {
                set.insert(Reg(bit));
                bit += 1;
            }
            set
        }
        const MASKS: [RegSet; 4] = [mask(RegFile::R), mask(RegFile::P), mask(RegFile::UR), mask(RegFile::UP)];
        MASKS[self as usize]
    }
}

/// One 32-bit register or one predicate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u16);

impl Reg {
    /// R1, which always counts as occupied.
    pub const STACK_POINTER: Self = Self(1);
    /// One more than the largest [`Reg::index`].
    pub const COUNT: usize = WORDS * 64;

    /// `None` past the end of the file.
    pub fn new(file: RegFile, number: u32) -> Option<Self> {
        let bits = file.bits();
        (number < u32::from(bits.end - bits.start)).then(|| Self(bits.start + number as u16))
    }

    /// Reads exactly one name, such as `R12` or `UP0`. `RZ` and `PT` are not registers.
    pub fn parse(name: &str) -> Option<Self> {
        let (file, digits) = match name.as_bytes() {
            [b'R', digits @ ..] => (RegFile::R, digits),
            [b'P', digits @ ..] => (RegFile::P, digits),
            [b'U', b'R', digits @ ..] => (RegFile::UR, digits),
            [b'U', b'P', digits @ ..] => (RegFile::UP, digits),
            _ => return None,
        };
        if !(1..=3).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        Self::new(file, digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
    }

    pub const fn file(self) -> RegFile {
        match self.0 {
            ..256 => RegFile::R,
            256..264 => RegFile::P,
            264..376 => RegFile::UR,
            376.. => RegFile::UP,
        }
    }

    pub const fn number(self) -> u32 {
        (self.0 - self.file().bits().start) as u32
    }

    /// From a table, as a listing in JSON names dozens of registers on every row.
    pub fn name(self) -> &'static str {
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
            (0..Reg::COUNT as u16).map(Reg).map(|reg| format!("{}{}", reg.file().prefix(), reg.number())).collect()
        });
        &NAMES[self.index()]
    }

    /// A dense number across all files, for use as an array index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

const WORDS: usize = 6;

/// A set of registers, iterated in the order R, P, UR, UP.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    pub const EMPTY: Self = Self([0; WORDS]);

    pub const fn insert(&mut self, reg: Reg) {
        self.0[reg.index() / 64] |= 1 << (reg.0 % 64);
    }

    /// Inserts `width` consecutive registers, stopping at the end of the file.
    pub fn insert_run(&mut self, first: Reg, width: u32) {
        let end = u32::from(first.file().bits().end).min(u32::from(first.0).saturating_add(width));
        (first.0..end as u16).for_each(|bit| self.insert(Reg(bit)));
    }

    pub const fn contains(&self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.0 % 64) & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The members that belong to one file.
    pub fn only(self, file: RegFile) -> Self {
        self & file.all()
    }

    pub fn count(&self, file: RegFile) -> u32 {
        self.only(file).len()
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let (mut word, mut at) = (self.0[0], 0);
        std::iter::from_fn(move || {
            while word == 0 {
                word = *self.0.get(at + 1)?;
                at += 1;
            }
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            Some(Reg((at * 64 + bit) as u16))
        })
    }

    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

impl BitOr for RegSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl BitAnd for RegSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl Sub for RegSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for RegSet {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl From<Reg> for RegSet {
    fn from(reg: Reg) -> Self {
        Self::from_iter([reg])
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut set = Self::EMPTY;
        regs.into_iter().for_each(|reg| set.insert(reg));
        set
    }
}

/// Writes runs compactly: `R0 R4-R7 P1`.
impl fmt::Display for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let regs: Vec<Reg> = self.iter().collect();
        for (at, run) in regs.chunk_by(|a, b| a.0 + 1 == b.0 && a.file() == b.file()).enumerate() {
            write!(f, "{}{}", if at == 0 { "" } else { " " }, run[0])?;
            if let [_, .., last] = run {
                write!(f, "-{last}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}

#[cfg(test)]
mod tests;
