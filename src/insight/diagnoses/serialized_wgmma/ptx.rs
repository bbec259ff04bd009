//! What the embedded PTX asked of its warpgroup MMAs. It is read in the order of the text, and branches are not followed.

use super::SerialCause;
use crate::sass::Code;
use std::collections::{HashSet, VecDeque};
use std::num::NonZeroU32;

#[derive(Default)]
pub struct Pipeline {
    /// It lets an MMA run on past the start of another, or past a wait.
    pub overlaps: bool,
    /// The first, except that any other is a likelier cause than a branch.
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub struct Fault {
    pub cause: SerialCause,
    pub line: NonZeroU32,
}

impl Pipeline {
    /// That of the function that this row came from.
    pub fn around(code: &Code, row: usize) -> Option<Self> {
        let (ptx, line) = (code.ptx.as_ref()?, code.instructions[row].ptx_line?.get() as usize);
        let opens = |text: &str| text.split_whitespace().take(3).any(|word| matches!(word, ".entry" | ".func"));
        let start = ptx.get(..line)?.iter().rposition(|text| opens(text)).unwrap_or(0);
        let end = (line..ptx.len()).find(|&at| opens(&ptx[at])).unwrap_or(ptx.len());
        let statements = statements(&ptx[start..end], start);
        let mut reader = Reader::default();
        statements.iter().for_each(|(line, text)| reader.read(*line, text));
        reader.has_seen_mma.then_some(reader.pipeline)
    }
}

/// Each with its last line. One may span lines, or share one. Labels and comments are left out.
fn statements(lines: &[Box<str>], lines_before: usize) -> Vec<(NonZeroU32, String)> {
    let mut statements = Vec::new();
    let mut open = String::new();
    for (number, line) in (lines_before as u32 + 1..).filter_map(NonZeroU32::new).zip(lines) {
        let code = line.split_once("//").map_or(&**line, |(code, _)| code).trim();
        if code.ends_with(':') || code.starts_with(".loc") {
            continue;
        }
        for piece in code.split_inclusive(';') {
            open.push(' ');
            open.push_str(piece);
            if piece.ends_with(';') {
                statements.push((number, std::mem::take(&mut open)));
            }
        }
    }
    statements
}

#[derive(Default)]
struct Reader<'a> {
    pipeline: Pipeline,
    has_seen_mma: bool,
    is_fenced: bool,
    /// The accumulators of each group that still runs, oldest first.
    committed: VecDeque<HashSet<&'a str>>,
    uncommitted: HashSet<&'a str>,
    /// Since the last fence, and while an MMA ran.
    written: Vec<(&'a str, NonZeroU32)>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: NonZeroU32, statement: &'a str) {
        let statement = statement.trim_start_matches(['{', '}', ' ']).trim_end_matches(';');
        let unguarded = statement.strip_prefix('@').and_then(|rest| rest.split_once(' '));
        let statement = unguarded.map_or(statement, |(_, rest)| rest.trim_start());
        let (opcode, operands) = statement.split_once(' ').unwrap_or((statement, ""));
        let operands = operands.trim();
        let (result, sources) =
            operands.split_once(if operands.starts_with('{') { '}' } else { ',' }).unwrap_or_default();
        let mut parts = opcode.split('.');
        match (parts.next(), parts.next()) {
            (Some("wgmma"), Some("fence")) => {
                self.is_fenced = true;
                self.written.clear();
            }
            (Some("wgmma"), Some("mma_async")) => self.start(line, result, sources),
            (Some("wgmma"), Some("commit_group")) => self.committed.push_back(std::mem::take(&mut self.uncommitted)),
            (Some("wgmma"), Some("wait_group")) => {
                let finished = self.committed.len().saturating_sub(operands.parse().unwrap_or(0));
                self.committed.drain(..finished);
                self.pipeline.overlaps |= self.is_running();
            }
            _ if !self.is_running() => {}
            (Some("bra"), _) => self.blame(SerialCause::Branch, line),
            // ptxas removes most copies.
            (Some("mov"), _) => {}
            _ if registers(operands).any(|name| self.accumulates_in(name)) => {
                self.blame(SerialCause::AccumulatorUsed, line);
            }
            _ if result.starts_with('[') => {}
            _ => self.written.extend(registers(result).map(|name| (name, line))),
        }
    }

    fn start(&mut self, line: NonZeroU32, accumulators: &'a str, sources: &'a str) {
        self.has_seen_mma = true;
        self.pipeline.overlaps |= self.is_running();
        if !self.is_fenced {
            self.blame(SerialCause::NoFence, line);
        }
        // Only a list of registers is an input in this sense: a descriptor may be worked out at any time.
        let inputs = sources.split_once('}').map_or("", |(list, _)| list);
        let rewritten = self.written.iter().find(|(name, _)| registers(inputs).any(|input| input == *name));
        if let Some(&(_, line)) = rewritten {
            self.blame(SerialCause::InputWritten, line);
        }
        self.uncommitted.extend(registers(accumulators));
    }

    fn groups(&self) -> impl Iterator<Item = &HashSet<&'a str>> {
        self.committed.iter().chain([&self.uncommitted])
    }

    fn is_running(&self) -> bool {
        self.groups().any(|group| !group.is_empty())
    }

    fn accumulates_in(&self, name: &str) -> bool {
        self.groups().any(|group| group.contains(name))
    }

    fn blame(&mut self, cause: SerialCause, line: NonZeroU32) {
        let outranks = |old: Fault| old.cause == SerialCause::Branch && cause != SerialCause::Branch;
        if self.pipeline.fault.is_none_or(outranks) {
            self.pipeline.fault = Some(Fault { cause, line });
        }
    }
}

fn registers(operands: &str) -> impl Iterator<Item = &str> {
    let words = operands.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '%' | '_'));
    words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}
