//! Whether a profile was taken of this very code.
//!
//! The profiler prints code as loaded, with its own disassembler. So symbols have become addresses
//! and some operands are spelled otherwise, but opcodes, registers and constants must agree.

use crate::sass::{Class, Code, Instruction, Reg, RegFile, class};

/// The first address at which they differ. The padding at the end is not compared.
pub fn first_difference(built: &Code, profiled: &Code) -> Option<u32> {
    let built = unpadded(built);
    let profiled = unpadded(profiled);
    let differing = built.iter().zip(profiled).find(|(a, b)| !is_same(a, b)).map(|(a, _)| a);
    differing.or(built.get(profiled.len())).or(profiled.get(built.len())).map(|instruction| instruction.address)
}

fn unpadded(code: &Code) -> &[Instruction] {
    let last = code.instructions.iter().rposition(|instruction| !is_padding(instruction));
    &code.instructions[..last.map_or(0, |last| last + 1)]
}

fn is_padding(instruction: &Instruction) -> bool {
    let loops_forever = instruction.text.starts_with("BRA") && *instruction.targets == [instruction.address];
    &*instruction.text == "NOP" || loops_forever
}

fn is_same(built: &Instruction, profiled: &Instruction) -> bool {
    let opcode = built.syntax().opcode;
    let ours = Words::of(built);
    let theirs = Words::of(profiled);
    // A relocation is zero, or a symbol, until the code is loaded.
    let is_relocated =
        built.text.contains(['`', '(']) || built.text.contains("c[0x4]") || ours.numbers.last() == Some(&0.0);
    let has_plain_numbers =
        !is_relocated && !matches!(class(opcode), Some(Class::Control | Class::Sync | Class::Predicate) | None);
    built.address == profiled.address
        && opcode == profiled.syntax().opcode
        && ours.registers == theirs.registers
        && (!has_plain_numbers || opcode == "LEPC" || ours.numbers == theirs.numbers)
}

#[derive(Default)]
struct Words {
    /// Uniform registers are left out: releases differ in whether they print a descriptor.
    registers: Vec<Reg>,
    numbers: Vec<f64>,
}

impl Words {
    fn of(instruction: &Instruction) -> Self {
        let syntax = instruction.syntax();
        let mut words = Self { registers: Vec::from_iter(syntax.guard.and_then(|guard| guard.reg)), ..Self::default() };
        let operands = syntax.operand_text.split('`').next().unwrap_or_default();
        for word in operands.split([' ', ',', '[', ']', '|', '!', '~', '+']) {
            let bare = word.trim_start_matches('-');
            words.registers.extend(bare.split('.').next().and_then(Reg::parse).filter(|reg| reg.file() != RegFile::UR));
            let hexadecimal =
                bare.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(f64::from);
            words.numbers.extend(hexadecimal.or(word.parse().ok().filter(|number: &f64| number.is_finite())));
        }
        words
    }
}
