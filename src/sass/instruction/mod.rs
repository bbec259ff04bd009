//! One instruction, and a borrowed view of its text.

use super::{Arch, ControlCode, LocationId, Reg};
use std::num::NonZeroU32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    /// Bytes from the start of the kernel.
    pub address: u32,
    /// Printable ASCII with single spaces, and no `;`, annotation or scheduling note:
    /// `@P0 LDL.64 R4, [R1+0x8]`. A code operand reads `` `(label) `` or as an address in the kernel.
    pub text: Box<str>,
    /// Addresses that it names as code: a branch or call target, a jump table, or the
    /// reconvergence point of BSSY and SSY. Empty where the input does not tell. The label on a RET
    /// is the kernel's base, so it is not listed.
    pub targets: Box<[u32]>,
    /// The low and high words. Before sm_70 the high word is zero.
    pub encoding: Option<[u64; 2]>,
    /// Its control code, where the listing spells it out. [`Self::control`] prefers the encoding.
    pub written_control: Option<ControlCode>,
    /// The innermost source line.
    pub location: Option<LocationId>,
    /// Its line in [`super::Code::ptx`].
    pub ptx_line: Option<NonZeroU32>,
    /// The compiler marked it as a spill or refill.
    pub spill_tag: bool,
    /// It issues together with the instruction before it (`{ }` before sm_70).
    pub dual_issued: bool,
    /// General registers that `nvdisasm -plr` counted here, when the input has its columns.
    pub nvdisasm_live: Option<u8>,
}

impl Instruction {
    /// Where shared memory lies among generic addresses. Before Hopper, that is a constant of the launch.
    pub fn reads_shared_window(&self, arch: Option<Arch>) -> bool {
        let is_in_constants = arch.is_some_and(|arch| (70..90).contains(&arch.sm));
        let names: &[&str] = if is_in_constants { &["c[0x0][0x18]", "c[0x0][0x1c]", "SR_SWIN"] } else { &["SR_SWIN"] };
        names.iter().any(|name| self.text.contains(name))
    }

    pub fn syntax(&self) -> Syntax<'_> {
        Syntax::of(&self.text)
    }
}

/// A guard or a predicate operand: `P0`, `!UP1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// `None` for the constants PT and UPT.
    pub reg: Option<Reg>,
    pub negated: bool,
}

impl Predicate {
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.trim_start_matches('!');
        let reg = match name.strip_prefix('U').unwrap_or(name) {
            "PT" => None,
            bare if bare.starts_with('P') => Some(Reg::parse(name)?),
            _ => return None,
        };
        Some(Self { reg, negated: name.len() < text.len() })
    }

    /// `!PT`: an instruction under this guard never runs.
    pub const fn is_never(self) -> bool {
        self.reg.is_none() && self.negated
    }
}

/// The parts of an instruction's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Syntax<'a> {
    /// `None` also for `@PT`, which is no guard at all.
    pub guard: Option<Predicate>,
    /// `LDL.64`
    pub mnemonic: &'a str,
    /// `LDL`
    pub opcode: &'a str,
    /// `R4, [R1+0x8]`
    pub operand_text: &'a str,
}

impl<'a> Syntax<'a> {
    pub fn of(text: &'a str) -> Self {
        let (guard, rest) = match text.strip_prefix('@') {
            Some(guarded) => split_at_byte(guarded, b' '),
            None => ("", text),
        };
        let guard = Predicate::parse(guard).filter(|guard| guard.reg.is_some() || guard.negated);
        let (mnemonic, operand_text) = split_at_byte(rest, b' ');
        Self { guard, mnemonic, opcode: split_at_byte(mnemonic, b'.').0, operand_text }
    }

    /// `["E", "64"]` for `LDG.E.64`.
    pub fn modifiers(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let mut rest = split_at_byte(self.mnemonic, b'.').1;
        std::iter::from_fn(move || {
            let modifier;
            (modifier, rest) = split_at_byte(rest, b'.');
            (!modifier.is_empty()).then_some(modifier)
        })
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers().any(|present| present == modifier)
    }

    /// The operands, split at commas outside brackets.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let mut rest = self.operand_text;
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let mut depth = 0_i32;
            let comma = rest.bytes().position(|byte| {
                depth += i32::from(matches!(byte, b'[' | b'(' | b'{')) - i32::from(matches!(byte, b']' | b')' | b'}'));
                byte == b',' && depth <= 0
            });
            let (operand, after) = comma.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
            rest = after;
            Some(operand.trim_ascii())
        })
    }

    /// The offset in its operand `c[0x0][0x210]`: the bank of the kernel's parameters.
    pub fn launch_constant(&self) -> Option<u32> {
        let (_, after) = self.operand_text.split_once("c[0x0][0x")?;
        u32::from_str_radix(after.split_once(']')?.0, 16).ok()
    }

    /// The name in a `` `(label) `` operand.
    pub fn label(&self) -> Option<&'a str> {
        let (_, after) = self.operand_text.split_once("`(")?;
        Some(after.rsplit_once(')')?.0)
    }
}

/// A plain byte loop: these strings are too short for `split_once`'s vector search to pay off.
fn split_at_byte(text: &str, separator: u8) -> (&str, &str) {
    let at = text.bytes().position(|byte| byte == separator);
    at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests;
