//! Decodes bare instruction words, which may come from any number of cubins, in one run.

use super::releases::Releases;
use super::{Nvdisasm, usual_time_limit};
use crate::binary::Target;
use crate::parse;
use crate::sass::{INSTRUCTION_BYTES, Word};
use crate::toolchain::disassembler::{Decoded, Texts};
use crate::toolchain::{Cancel, process};
use std::io::BufReader;
use std::process::Command;

/// The low bits of a word, which choose its opcode and form.
const OPCODES: usize = 1 << 12;

impl Nvdisasm {
    pub(super) fn decode_words(&self, target: Target, words: &[Word], cancel: &Cancel) -> Option<Texts> {
        let needed = Releases::that_read(target);
        let tool =
            self.tools(cancel).into_iter().find(|tool| needed.include(tool)).filter(|tool| tool.version.is_some())?;
        let witnesses = one_of_each_opcode(words);
        let all = words.iter().chain(witnesses.iter().map(|&index| &words[index]));
        let bytes = Vec::from_iter(all.flat_map(|word| word.to_le_bytes()));
        let suffix = if target.arch.suffix == Some('a') { "a" } else { "" };
        let mut command = Command::new(&tool.path);
        command.args(["--binary", &format!("SM{}{suffix}", target.arch.sm), "/dev/stdin"]);
        let limit = self.time_limit.unwrap_or(usual_time_limit(words.len() as u64, 0));
        let output = process::run(command, Some(process::temporary(&bytes).ok()?), limit, cancel).ok()?;

        let mut texts = Texts::default();
        let mut is_in_step = true;
        let receive = |address: u64, text: &str| {
            is_in_step &= address == (texts.len() * INSTRUCTION_BYTES) as u64 && !text.contains('`');
            texts.push(Decoded::of(text, address as u32));
        };
        parse::instructions(BufReader::with_capacity(1 << 16, output), receive).ok()?;
        let is_whole = is_in_step && texts.len() == words.len() + witnesses.len();
        // A word that reads otherwise in a second place holds an address of a kind that is not known here.
        let reads_the_same = |(&index, again)| texts.get(index) == texts.get(again);
        (is_whole && witnesses.iter().zip(words.len()..).all(reads_the_same)).then_some(texts)
    }
}

fn one_of_each_opcode(words: &[Word]) -> Vec<usize> {
    let mut first = vec![None; OPCODES];
    for (index, &word) in words.iter().enumerate() {
        first[word as usize % OPCODES].get_or_insert(index);
    }
    first.into_iter().flatten().collect()
}
