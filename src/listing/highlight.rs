//! An instruction's text, split into spans.

use super::{Role, Span};
use crate::sass::{Flow, Predicate, Reg, RegFile, Syntax, flow, operation};
use std::ops::Range;

/// The spans add up to exactly `text`.
pub fn highlight(text: &str) -> Vec<Span<'_>> {
    tokens(text).into_iter().map(|(range, role)| Span::new(&text[range], role)).collect()
}

/// The length of `@!P0 `, or zero.
pub(super) fn guard_length(text: &str) -> usize {
    if text.starts_with('@') { text.bytes().position(|byte| byte == b' ').map_or(0, |at| at + 1) } else { 0 }
}

pub(super) fn tokens(text: &str) -> Vec<(Range<usize>, Role)> {
    let syntax = Syntax::of(text);
    let start =
        text.len() - text.strip_prefix('@').map_or(text, |guarded| guarded.split_once(' ').unwrap_or_default().1).len();
    let mut at = start + syntax.mnemonic.len();
    let mut tokens = vec![
        (0..start, Role::Predicate),
        (start..start + syntax.opcode.len(), opcode_role(&syntax)),
        (start + syntax.opcode.len()..at, Role::Modifier),
    ];
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    while at < text.len() {
        let rest = &text[at..];
        let run = |skip: usize, belongs: &dyn Fn(char) -> bool| {
            rest[skip..].find(|letter| !belongs(letter)).map_or(rest.len(), |end| skip + end)
        };
        let (length, role) = match rest.as_bytes()[0] {
            b'`' => (rest.rfind(')').map_or(rest.len(), |end| end + 1), Role::Label),
            b'.' => (run(1, &is_word), Role::Modifier),
            b'0'..=b'9' => (run(1, &|letter| is_word(letter) || matches!(letter, '.' | '+' | '-')), Role::Number),
            b'c' if rest.starts_with("c[") && !rest.contains('R') => (run(1, &|letter| letter != ','), Role::Constant),
            byte if is_word(byte.into()) => {
                let length = run(1, &is_word);
                (length, word_role(&rest[..length]))
            }
            _ => (run(0, &|letter| !is_word(letter) && !matches!(letter, '`' | '.')), Role::Plain),
        };
        tokens.push((at..at + length, role));
        at += length;
    }
    tokens.retain(|(range, _)| !range.is_empty());
    tokens
}

fn opcode_role(syntax: &Syntax<'_>) -> Role {
    if flow(syntax).0 != Flow::Next {
        Role::FlowOpcode
    } else if operation(syntax).accesses_memory() {
        Role::MemoryOpcode
    } else {
        Role::Opcode
    }
}

fn word_role(word: &str) -> Role {
    match Reg::parse(word).map(Reg::file) {
        Some(RegFile::R) => Role::Register,
        Some(RegFile::UR) => Role::Uniform,
        Some(RegFile::P | RegFile::UP) => Role::Predicate,
        None if matches!(word, "RZ" | "URZ") || Predicate::parse(word).is_some() => Role::Faint,
        None if matches!(word, "INF" | "QNAN" | "SNAN") => Role::Number,
        None => Role::Constant,
    }
}
