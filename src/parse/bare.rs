//! Tells SASS from prose and other languages, on lines with no address to vouch for them.

use crate::sass::{Doubt, Instruction, Reg, Syntax, effects, takes_code_address};

/// Whether well-formed text with nothing around it is an instruction rather than capitalised words.
pub fn is_instruction(text: &str) -> bool {
    has_operands_of_sass(text) && (names_a_register(&Syntax::of(text)) || is_known(text))
}

/// Whether what follows the opcode is nothing, or reads as operands rather than as a sentence.
pub fn has_operands_of_sass(text: &str) -> bool {
    let syntax = Syntax::of(text);
    let is_operand = |operand: &str| {
        let before_symbol = operand.split('(').next().unwrap_or_default();
        words(before_symbol).all(|word| !word.starts_with(|first: char| first.is_ascii_lowercase()) || is_space(word))
            && before_symbol.split(' ').count() <= 2
    };
    let has_operands = syntax.operands().all(is_operand)
        || takes_code_address(syntax.opcode) && syntax.operands().all(|operand| !operand.contains(' '));
    // One word after another is a sentence, unless the first is a register: `RET.REL.NODEC R20 0x0`.
    let is_sentence = syntax.operands().any(|operand| {
        let operand = operand.split('(').next().unwrap_or_default();
        operand.split_once(' ').is_some_and(|(first, second)| Reg::parse(first).is_none() && !second.starts_with('['))
    });
    has_operands && !is_sentence
}

/// Whether no CPU's assembly language would hold this instruction, with or without a `/*0010*/` before it.
pub fn is_proof(text: &str, has_offset: bool) -> bool {
    const ALSO_ON_CPUS: [&str; 12] =
        ["MOV", "LD", "ST", "SHL", "SHR", "SEL", "LEA", "JMP", "CALL", "RET", "BRA", "IMUL"];
    let syntax = Syntax::of(text);
    let is_particular = has_offset
        || !ALSO_ON_CPUS.contains(&syntax.opcode)
        || text.contains("c[0x")
        || words(text).any(|word| word == "RZ");
    is_particular && names_a_register(&syntax) && is_known(text)
}

/// Whether a line that could not be read was meant as an instruction.
pub fn resembles_instruction(line: &str) -> bool {
    let syntax = Syntax::of(line.trim_start_matches(['{', ' ']));
    let is_opcode = syntax.opcode.len() > 1 && !syntax.opcode.contains(|letter: char| letter.is_lowercase());
    let starts_with_register = syntax.operand_text.split_once(',').is_some_and(|(first, _)| is_register(first.trim()));
    line.contains(';') && line.contains("/* 0x")
        || is_opcode && (starts_with_register || line.ends_with(';') && names_a_register(&syntax))
}

/// Whether what follows a number makes that number an address.
pub fn starts_like_instruction(line: &str) -> bool {
    let words: Vec<&str> = line.split(';').next().unwrap_or_default().split_ascii_whitespace().collect();
    let text = words.join(" ");
    is_instruction(&text) || resembles_instruction(&text)
}

fn is_known(text: &str) -> bool {
    let instruction = Instruction { text: text.into(), ..Instruction::default() };
    effects(&instruction, None).doubt != Some(Doubt::UnknownOpcode)
}

fn names_a_register(syntax: &Syntax<'_>) -> bool {
    words(syntax.operand_text).any(is_register)
}

fn is_register(word: &str) -> bool {
    let name = word.split('.').next().unwrap_or_default();
    matches!(name, "RZ" | "URZ" | "PT" | "UPT") || Reg::parse(name).is_some()
}

/// The lower-case words of SASS name address spaces and descriptors.
fn is_space(word: &str) -> bool {
    matches!(word, "a" | "c" | "cx" | "tmem") || word.ends_with("desc") || word.starts_with("gsb")
}

/// Names and numbers, each with its `.modifiers`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !(letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.')))
}
