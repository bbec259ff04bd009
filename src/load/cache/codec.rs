//! A cache entry's bytes. Only what nvdisasm adds is stored; the rest is read from the cubin again.

use crate::sass::{Code, Instruction, Label, printable};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io;

#[derive(Serialize, Deserialize)]
struct StoredCode<'a> {
    #[serde(borrow)]
    instructions: Vec<StoredInstruction<'a>>,
    labels: Vec<StoredLabel<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredInstruction<'a> {
    address: u32,
    text: &'a str,
    targets: Cow<'a, [u32]>,
    dual_issued: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredLabel<'a> {
    address: u32,
    name: &'a str,
}

pub fn encode(code: &Code) -> io::Result<Vec<u8>> {
    let instructions = code.instructions.iter().map(|instruction| StoredInstruction {
        address: instruction.address,
        text: &instruction.text,
        targets: Cow::Borrowed(&instruction.targets),
        dual_issued: instruction.dual_issued,
    });
    let labels = code.labels.iter().map(|label| StoredLabel { address: label.address, name: &label.name });
    let stored = StoredCode { instructions: instructions.collect(), labels: labels.collect() };
    postcard::to_stdvec(&stored).map_err(io::Error::other)
}

pub fn decode(bytes: &[u8]) -> Option<Code> {
    let stored: StoredCode = postcard::from_bytes(bytes).ok()?;
    let instructions = stored.instructions.into_iter().map(|stored| Instruction {
        address: stored.address,
        text: printable(stored.text).into(),
        targets: stored.targets.iter().copied().collect(),
        dual_issued: stored.dual_issued,
        ..Instruction::default()
    });
    let labels =
        stored.labels.into_iter().map(|stored| Label { address: stored.address, name: printable(stored.name) });
    Some(Code { instructions: instructions.collect(), labels: labels.collect(), ..Code::default() })
}
