//! What one instruction does, in words. The words are in the text files beside this one.

mod constants;
mod formula;
mod glossary;
mod literals;
mod logic;
#[cfg(test)]
mod tests;

use crate::sass::{Instruction, KernelInfo, Reg, RegFile, Syntax};
use formula::Formula;

/// More modifiers than any instruction has. Each is looked up beside each other.
const MAX_COMPANY: usize = 16;

pub struct Description {
    /// `None` for an opcode that is not known.
    pub summary: Option<String>,
    /// `R4 = R2 << 3`
    pub formula: Option<String>,
    /// What the compiler uses it for, where that is not what its name says.
    pub idiom: Option<String>,
    /// Every modifier, with its dot, and its meaning if that is known.
    pub modifiers: Vec<(String, Option<String>)>,
    /// The parts of operands that there is something to say about.
    pub operands: Vec<(String, String)>,
    /// A predicate that is only read, though nvdisasm and so the effects table mark it as written too.
    pub gate: Option<Reg>,
}

impl Description {
    pub fn of(instruction: &Instruction, info: &KernelInfo) -> Self {
        let syntax = instruction.syntax();
        let mut modifiers = Vec::new();
        let all: Vec<&str> = syntax.modifiers().take(MAX_COMPANY).collect();
        for modifier in syntax.modifiers() {
            add_new(&mut modifiers, (format!(".{modifier}"), glossary::modifier(syntax.opcode, modifier, &all)));
        }
        let mut operands = Vec::new();
        // A symbol's name may look like anything.
        for (position, operand) in syntax.operands().enumerate().filter(|(_, operand)| !operand.contains('(')) {
            if let Some(constant) = constant_in(operand)
                && let Some(meaning) = constants::meaning(constant, position, instruction, info)
            {
                add_new(&mut operands, (constant.to_owned(), meaning));
            }
            for word in words(operand) {
                if let Some(meaning) = glossary::operand(syntax.opcode, word) {
                    add_new(&mut operands, (word.to_owned(), meaning));
                }
            }
        }
        let gate = gate(&syntax);
        if let Some((operand, _)) = gate.filter(|_| syntax.opcode == "LDGSTS") {
            operands.push((operand.to_owned(), "where false, zeros are stored and nothing is read".to_owned()));
        }
        let (formula, idiom) =
            Formula::of(instruction, info.arch).map_or((None, None), |formula| (Some(formula.text), formula.idiom));
        Self {
            summary: glossary::opcode(syntax.opcode),
            formula,
            idiom,
            modifiers,
            operands,
            gate: gate.map(|(_, reg)| reg),
        }
    }
}

/// The predicate at the end of a global load, unless it is also a result.
fn gate<'a>(syntax: &Syntax<'a>) -> Option<(&'a str, Reg)> {
    let last = syntax.operands().last().filter(|_| syntax.opcode.starts_with("LDG"))?;
    let reg = Reg::parse(last.trim_start_matches('!')).filter(|reg| reg.file() == RegFile::P)?;
    (syntax.operands().next() != Some(reg.name())).then_some((last, reg))
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// `c[0x0][0x28]` in `-|c[0x0][0x28]|.H0_H0`.
fn constant_in(operand: &str) -> Option<&str> {
    let bare = operand.trim_start_matches(['-', '|', '~', '!']);
    bare.starts_with("c[").then_some(&bare[..=bare.rfind(']')?])
}

/// `desc`, `UR4`, `R2` and `.64` in `desc[UR4][R2.64]`. A special register is one word, dot and all.
fn words(operand: &str) -> Vec<&str> {
    if operand.starts_with("SR_") {
        return vec![operand];
    }
    let mut words = Vec::new();
    for mut rest in operand.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '.')) {
        let first = words.len();
        while let Some(dot) = rest.rfind('.') {
            words.insert(first, &rest[dot..]);
            rest = &rest[..dot];
        }
        words.insert(first, rest);
    }
    words
}

/// A hexadecimal literal. A negative one wraps round.
fn number(operand: &str) -> Option<u32> {
    let digits = operand.strip_prefix('-').unwrap_or(operand);
    let size = u32::from_str_radix(digits.strip_prefix("0x")?, 16).ok()?;
    Some(if digits.len() < operand.len() { size.wrapping_neg() } else { size })
}
