//! Kernels for tests, from a few instructions or from the samples.

use super::Analysis;
use crate::sass::{Arch, Instruction, Kernel, Label, Reg, RegSet, takes_code_address};

/// An sm_90 kernel from instructions parted by `;`. `name:` labels one, and a `!` at its end tags a spill.
pub fn assemble(source: &str) -> Kernel {
    let mut kernel = Kernel::default();
    kernel.info.arch = Some(Arch::new(90));
    for (row, mut text) in source.split(';').map(str::trim).enumerate() {
        let address = 16 * row as u32;
        while let Some((name, rest)) = text.split_once(": ") {
            kernel.code.labels.push(Label { address, name: name.to_owned() });
            text = rest;
        }
        let spill_tag = text.ends_with('!');
        kernel.info.has_spill_tags |= spill_tag;
        let text = text.trim_end_matches('!').into();
        kernel.code.instructions.push(Instruction { address, text, spill_tag, ..Instruction::default() });
    }
    for instruction in &mut kernel.code.instructions {
        let syntax = instruction.syntax();
        let labelled = kernel.code.labels.iter().find(|label| Some(&*label.name) == syntax.label());
        let number = syntax.operands().last().and_then(|last| u32::from_str_radix(last.strip_prefix("0x")?, 16).ok());
        let target = labelled.map(|label| label.address).or(number).filter(|_| takes_code_address(syntax.opcode));
        instruction.targets = target.into_iter().collect();
    }
    kernel
}

pub fn analyse(source: &str) -> Analysis {
    Analysis::of(assemble(source))
}

/// The kernels of a listing in `samples/`.
pub fn sample(name: &str) -> Vec<Kernel> {
    let text = std::fs::read(format!("{}/samples/{name}.sass", env!("CARGO_MANIFEST_DIR"))).unwrap();
    crate::parse::parse(&text[..]).unwrap().kernels
}

pub fn reg(name: &str) -> Reg {
    Reg::parse(name).unwrap()
}

pub fn regs(names: &str) -> RegSet {
    names.split_whitespace().map(reg).collect()
}
