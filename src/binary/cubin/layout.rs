//! What a function's disassembly takes from its cubin, besides its words.

use super::Cubin;
use crate::binary::attributes::INDIRECT_BRANCH_TARGETS;
use crate::binary::{u16_at, u32_at};
use crate::sass::{INSTRUCTION_BYTES, Label, printable};
use std::collections::BTreeMap;

pub struct Layout {
    /// Of its own function, and those embedded in it.
    pub symbols: Vec<Label>,
    /// By the address of the indirect branch.
    pub jump_tables: BTreeMap<u32, Vec<u32>>,
}

impl<'a> Cubin<'a> {
    /// `None` unless each word can be read by itself: one that is relocated reads as a symbol, and
    /// debug information adds labels.
    pub fn bare_code(&self, index: usize) -> Option<&'a [u8]> {
        let section = self.elf.sections.get(index)?;
        let name = section.name.strip_prefix(b".text.")?;
        let is_plain = !self.target.arch.predates_volta()
            && !self.relocatable
            && section.data.len().is_multiple_of(INSTRUCTION_BYTES)
            && self.elf.relocations(section).next().is_none()
            && self.is_debug_build(name, index) != Some(true);
        is_plain.then_some(section.data)
    }

    pub fn layout(&self, section: usize) -> Option<Layout> {
        let label = |&index: &u32| {
            let symbol = self.symbol(index);
            let is_plain = symbol.name.iter().all(|&letter| letter.is_ascii_alphanumeric() || b"_$.".contains(&letter));
            is_plain.then(|| Label { address: symbol.value as u32, name: printable(symbol.name) })
        };
        let symbols = self.parts[section].symbols.iter().map(label).collect::<Option<_>>()?;
        let mut jump_tables = BTreeMap::new();
        for record in self.records(section).iter().filter(|record| record.id == INDIRECT_BRANCH_TARGETS) {
            // Each is the branch's address, two unused halves, a count, and the targets.
            let mut rest = record.value;
            while !rest.is_empty() {
                let count = u32_at(rest, 8).filter(|_| u16_at(rest, 4) == Some(0))? as usize;
                let targets = (0..count).map(|index| u32_at(rest, 12 + 4 * index)).collect::<Option<_>>()?;
                jump_tables.insert(u32_at(rest, 0)?, targets);
                rest = &rest[12 + 4 * count..];
            }
        }
        Some(Layout { symbols, jump_tables })
    }
}
