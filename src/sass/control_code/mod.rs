//! The scheduling fields of an instruction on sm_70 and later, and the scoreboards that they name.

use super::{Arch, Instruction, Kernel, Syntax};
use std::fmt;

const SCOREBOARDS: u8 = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ControlCode {
    /// The fewest cycles before this warp issues its next instruction.
    pub stall: u8,
    /// The scheduler should prefer another warp next.
    pub yields: bool,
    /// The scoreboard that it holds until it has read its sources.
    pub read: Option<u8>,
    /// The scoreboard that it holds until its result is written.
    pub write: Option<u8>,
    /// A bit for each scoreboard that must be clear before it issues.
    pub wait_mask: u8,
    /// A bit for each source slot that stays in the reuse cache. Only an encoding tells.
    pub reuse_mask: Option<u8>,
}

impl ControlCode {
    /// From the encoding's high word.
    pub fn decode(high: u64) -> Self {
        let field = |shift: u32, bits: u32| (high >> shift & ((1 << bits) - 1)) as u8;
        let scoreboard = |shift| Some(field(shift, 3)).filter(|&number| number < SCOREBOARDS);
        Self {
            stall: field(41, 4),
            yields: field(45, 1) == 0,
            write: scoreboard(46),
            read: scoreboard(49),
            wait_mask: field(52, 6),
            reuse_mask: Some(field(58, 4)),
        }
    }

    /// From Triton's `03:-:0:Y:c`, whose mask is decimal, or CuAssembler's `[B01----:R-:W0:Y:S12]`.
    pub fn from_prefix(prefix: &str) -> Option<Self> {
        let fields: Vec<&str> = prefix.trim_matches(['[', ']']).split(':').collect();
        let [wait, read, write, yields, stall] = fields[..] else { return None };
        let optional = |field: &str| if field == "-" { Some(None) } else { scoreboard(field).map(Some) };
        let (wait_mask, stall) = match (wait.strip_prefix('B'), stall.strip_prefix('S')) {
            (Some(digits), Some(stall)) => (mask(digits.matches(|letter| letter != '-'))?, stall.parse().ok()?),
            _ => (if wait == "--" { 0 } else { wait.parse().ok()? }, u8::from_str_radix(stall, 16).ok()?),
        };
        let (read, write) = (optional(read.trim_start_matches('R'))?, optional(write.trim_start_matches('W'))?);
        (stall < 16 && wait_mask >> SCOREBOARDS == 0 && matches!(yields, "Y" | "-")).then_some(Self {
            stall,
            yields: yields == "Y",
            read,
            write,
            wait_mask,
            reuse_mask: None,
        })
    }

    /// Adds one of the disassembler's notes: `&req={1,2}`, `&rd=0x1`, `&wr=0x0`, `?trans8` or `?WAIT6_END_GROUP`.
    pub fn with_note(self, note: &str) -> Option<Self> {
        let stall = |digits: &str| digits.parse().ok().filter(|&stall: &u8| stall < 16);
        Some(match note.split_once('=') {
            Some(("&req", list)) => Self { wait_mask: mask(list.trim_matches(['{', '}']).split(','))?, ..self },
            Some(("&rd", number)) => Self { read: Some(scoreboard(number.strip_prefix("0x")?)?), ..self },
            Some(("&wr", number)) => Self { write: Some(scoreboard(number.strip_prefix("0x")?)?), ..self },
            _ => match note.strip_prefix("?trans") {
                Some(digits) => Self { stall: stall(digits)?, ..self },
                None => {
                    let digits = note.strip_prefix("?WAIT")?.strip_suffix("_END_GROUP")?;
                    Self { stall: stall(digits)?, yields: true, ..self }
                }
            },
        })
    }

    pub fn waits(self) -> impl Iterator<Item = u8> {
        bits(self.wait_mask)
    }

    /// The source slots that stay in the reuse cache, counted from 0.
    pub fn reuse(self) -> Option<impl Iterator<Item = u8>> {
        self.reuse_mask.map(bits)
    }
}

fn bits(mask: u8) -> impl Iterator<Item = u8> {
    (0..8).filter(move |bit| mask >> bit & 1 == 1)
}

fn scoreboard(digit: &str) -> Option<u8> {
    digit.trim().parse().ok().filter(|&number| number < SCOREBOARDS)
}

fn mask<'a>(mut digits: impl Iterator<Item = &'a str>) -> Option<u8> {
    digits.try_fold(0, |mask, digit| Some(mask | 1 << scoreboard(digit)?))
}

/// A counter of unfinished instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scoreboard {
    Numbered(u8),
    /// Counts groups of warpgroup matrix products. It is named by an operand, not by a control code.
    Warpgroup,
}

impl fmt::Display for Scoreboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbered(number) => write!(f, "SB{number}"),
            Self::Warpgroup => f.write_str("gsb0"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub scoreboard: Scoreboard,
    /// How many of the latest setters may still be unfinished afterwards.
    pub leaves: u32,
}

impl Instruction {
    /// `None` before sm_70, and where the input has neither encodings nor written control codes.
    pub fn control(&self) -> Option<ControlCode> {
        let high = self.encoding.map(|[_, high]| high).filter(|&high| high != 0);
        let Some(code) = high.map(ControlCode::decode) else { return self.written_control };
        // Texture fetches set the same bits for another purpose, and then no operand says `.reuse`.
        let is_reuse = |&mask: &u8| mask == 0 || self.text.contains(".reuse");
        Some(ControlCode { reuse_mask: code.reuse_mask.filter(is_reuse).or(Some(0)), ..code })
    }

    pub fn sets(&self, scoreboard: Scoreboard) -> bool {
        match scoreboard {
            Scoreboard::Numbered(number) => {
                self.control().is_some_and(|code| [code.read, code.write].contains(&Some(number)))
            }
            Scoreboard::Warpgroup => self.text.ends_with(", gsb0"),
        }
    }

    /// Those of its mask, then those of a DEPBAR's operands.
    pub fn waits(&self) -> Vec<Wait> {
        let full = |number| Wait { scoreboard: Scoreboard::Numbered(number), leaves: 0 };
        let mut waits: Vec<Wait> = self.control().into_iter().flat_map(ControlCode::waits).map(full).collect();
        let syntax = self.syntax();
        if syntax.opcode == "DEPBAR" || syntax.opcode == "WARPGROUP" {
            let lists = syntax.operands().filter_map(|operand| operand.strip_prefix('{')?.strip_suffix('}'));
            for wait in
                lists.flat_map(|list| list.split(',')).filter_map(scoreboard).map(full).chain(counted_wait(&syntax))
            {
                if waits.iter().all(|earlier| earlier.scoreboard != wait.scoreboard) {
                    waits.push(wait);
                }
            }
        }
        waits
    }
}

impl Kernel {
    /// The cause and its remedy, if no instruction has a control code.
    pub fn why_no_control_codes(&self) -> Option<&'static str> {
        if self.info.arch.is_some_and(Arch::predates_volta) {
            return Some("Control codes are decoded only for sm_70 and later");
        }
        let has_none = self.code.instructions.iter().all(|instruction| instruction.control().is_none());
        has_none.then_some("No control codes in this input. Open the cubin, or use nvdisasm -hex")
    }
}

/// `DEPBAR.LE SB0, 0x2` or `WARPGROUP.DEPBAR.LE gsb0, 0x0`.
fn counted_wait(syntax: &Syntax<'_>) -> Option<Wait> {
    let mut operands = syntax.operands();
    let scoreboard = match operands.next()? {
        "gsb0" => Scoreboard::Warpgroup,
        name => Scoreboard::Numbered(scoreboard(name.strip_prefix("SB")?)?),
    };
    Some(Wait { scoreboard, leaves: u32::from_str_radix(operands.next()?.strip_prefix("0x")?, 16).ok()? })
}

#[cfg(test)]
mod tests;
