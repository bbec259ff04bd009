//! An instruction's operands, sorted by their part in it.

use super::machine::Machine;
use super::value::{Mask, Truth, Word};
use crate::sass::{Predicate, Syntax};

pub struct Operands<'a> {
    pub syntax: Syntax<'a>,
    /// Without the `U` of the uniform datapath.
    pub opcode: &'a str,
    pub result: Option<&'a str>,
    /// The predicates that it writes.
    pub tests: Vec<&'a str>,
    pub sources: Vec<&'a str>,
    /// The predicates that it reads.
    pub conditions: Vec<Truth>,
}

impl<'a> Operands<'a> {
    pub fn of(syntax: Syntax<'a>, machine: &Machine<'_>) -> Self {
        let opcode = syntax.opcode.trim_start_matches('U');
        let only_tests = matches!(opcode, "ISETP" | "PLOP3");
        let mut all = Self { syntax, opcode, result: None, tests: vec![], sources: vec![], conditions: vec![] };
        for operand in syntax.operands() {
            match Predicate::parse(operand) {
                Some(_) if all.sources.is_empty() && all.tests.len() < 2 => all.tests.push(operand),
                Some(predicate) => all.conditions.push(machine.predicate(predicate)),
                None if all.result.is_none() && !only_tests => all.result = Some(operand),
                None => all.sources.push(operand),
            }
        }
        all
    }

    pub fn is_wide(&self) -> bool {
        self.opcode != "SHF" && self.syntax.modifiers().any(|modifier| matches!(modifier, "64" | "U64" | "S64"))
    }

    /// What to flip so that its operands compare as unsigned ones.
    pub fn sign_bit(&self) -> u32 {
        if self.syntax.has("U32") || self.syntax.has("U64") { 0 } else { 1 << 31 }
    }

    pub fn carries_out(&self) -> bool {
        self.tests.first().is_some_and(|test| !test.ends_with("PT"))
    }

    pub fn carries_in(&self) -> impl Iterator<Item = Word> {
        let may_carry = |truth: &&Truth| truth.yes.threads != Mask::NONE;
        self.conditions.iter().filter(may_carry).map(|truth| truth.bit())
    }
}
