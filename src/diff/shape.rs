//! An instruction without what two equal builds may spell differently: addresses, label numbers,
//! symbols, reuse flags and spacing.

use crate::analysis::Analysis;
use crate::sass::{Instruction, Reg, takes_code_address};
use xxhash_rust::xxh3::xxh3_64;

/// How far before a call the compiler may set its return address.
const RETURN_ADDRESS_REACH: usize = 64;

pub struct Shape {
    pub opcode: u64,
    /// Everything but the register numbers.
    pub outline: u64,
    /// The outline and the register numbers.
    pub exact: u64,
    /// In the order written, the guard first.
    pub registers: Vec<Reg>,
}

/// One per row, up to the padding at the end.
pub fn shapes(analysis: &Analysis) -> Vec<Shape> {
    let instructions = &analysis.kernel.code.instructions;
    let length = analysis.rows.iter().rposition(|row| row.reachable).map_or(0, |last| last + 1);
    let shape = |row: usize| {
        let mut calls = analysis.calls.range(row..row + RETURN_ADDRESS_REACH);
        let next_call = calls.next().map(|(&call, _)| instructions[call].address);
        Shape::of(&instructions[row], next_call.map(|call| u64::from(call) + 16))
    };
    (0..length).map(shape).collect()
}

impl Shape {
    fn of(instruction: &Instruction, return_address: Option<u64>) -> Self {
        let syntax = instruction.syntax();
        let text = without_symbols(&instruction.text);
        let mut words: Vec<&str> =
            text.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').collect();
        let last = text.rsplit([' ', ',']).next().unwrap_or_default();
        let names_code = takes_code_address(syntax.opcode) || matches!(syntax.opcode, "RET" | "BRX" | "BRXU" | "LEPC");
        let is_return_address =
            syntax.mnemonic.contains("MOV") && return_address.is_some_and(|address| last == format!("{address:#x}"));
        if (names_code && last.trim_start_matches('-').starts_with("0x")) || is_return_address {
            words.pop();
        }

        let mut outline = String::with_capacity(text.len());
        let mut registers = Vec::new();
        for word in words {
            let name = word.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
            match Reg::parse(name) {
                Some(reg) => {
                    registers.push(reg);
                    outline.push_str(reg.file().prefix());
                }
                None if name == "reuse" => {
                    outline.pop();
                }
                None => outline.push_str(name),
            }
            outline.push_str(word[name.len()..].trim_matches([' ', ',']));
            outline.extend(word.ends_with(',').then_some(','));
        }
        let outline = xxh3_64(outline.trim_end_matches(',').as_bytes());
        let exact = registers.iter().fold(outline, |hash, reg| xxh3_64(&(hash ^ reg.index() as u64).to_le_bytes()));
        Self { opcode: xxh3_64(syntax.opcode.as_bytes()), outline, exact, registers }
    }
}

/// Where nvdisasm writes `` `(label) `` or `32@lo(symbol)`, cuobjdump writes a number: zero, for a relocation.
fn without_symbols(text: &str) -> String {
    let Some(start) = ["`(", "32@lo(", "32@hi("].iter().filter_map(|opening| text.find(opening)).min() else {
        return text.trim_end().to_owned();
    };
    format!("{}0x0{}", &text[..start], text[start..].rsplit(')').next().unwrap_or_default())
}
