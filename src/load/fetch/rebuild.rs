//! Makes a function's code from the texts of its words, with the labels that nvdisasm would have given it.

use crate::binary::Layout;
use crate::sass::{Code, Flow, INSTRUCTION_BYTES, Instruction, Label, Syntax, flow, takes_code_address};
use crate::toolchain::disassembler::Decoded;
use std::collections::BTreeMap;

/// `None` where nvdisasm would need the whole cubin to say the same.
pub fn code<'a>(layout: &Layout, words: impl ExactSizeIterator<Item = Decoded<'a>>) -> Option<Code> {
    let mut names = Names::of(layout, (words.len() * INSTRUCTION_BYTES) as u32);
    let mut instructions = Vec::with_capacity(words.len());
    let mut tables = Vec::new();
    for (address, Decoded { text, reach }) in (0_u32..).step_by(INSTRUCTION_BYTES).zip(words) {
        let mut instruction = Instruction { address, ..Instruction::default() };
        if let Some(reach) = reach {
            let target = address.wrapping_add_signed(reach);
            instruction.text = format!("{text}`({})", names.at(target)?).into();
            let syntax = instruction.syntax();
            // What follows the register of an indirect call is a base.
            if takes_code_address(syntax.opcode) && flow(&syntax).0 != Flow::OpaqueCall {
                instruction.targets = Box::new([target]);
            }
        } else {
            instruction.text = text.into();
            if text.contains('X') && flow(&Syntax::of(text)).0 == Flow::IndirectJump {
                let targets = layout.jump_tables.get(&address)?;
                instruction.targets = targets[..].into();
                tables.push(address);
            }
        }
        instructions.push(instruction);
    }
    if tables.len() != layout.jump_tables.len() {
        return None;
    }
    for site in tables {
        for &address in std::iter::once(&site).chain(&layout.jump_tables[&site]) {
            names.at(address)?;
        }
    }
    Some(Code { instructions, labels: names.into_labels(), ..Code::default() })
}

struct Names {
    /// An operand uses the first.
    by_address: BTreeMap<u32, Vec<String>>,
    /// nvdisasm numbers its labels in the order in which they are first needed.
    made: usize,
    code_bytes: u32,
}

impl Names {
    fn of(layout: &Layout, code_bytes: u32) -> Self {
        let mut by_address: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for symbol in &layout.symbols {
            by_address.entry(symbol.address).or_default().push(symbol.name.clone());
        }
        Self { by_address, made: 0, code_bytes }
    }

    /// `None` if no instruction starts there.
    fn at(&mut self, address: u32) -> Option<&str> {
        if address >= self.code_bytes || !(address as usize).is_multiple_of(INSTRUCTION_BYTES) {
            return None;
        }
        let names = self.by_address.entry(address).or_default();
        if names.is_empty() {
            names.push(format!(".L_x_{}", self.made));
            self.made += 1;
        }
        Some(&names[0])
    }

    fn into_labels(self) -> Vec<Label> {
        let labels = |(address, names): (u32, Vec<String>)| names.into_iter().map(move |name| Label { address, name });
        self.by_address.into_iter().flat_map(labels).collect()
    }
}
