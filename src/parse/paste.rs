//! What forums, editors, debuggers and assemblers put around a line of SASS.

use super::bare;
use super::statement::{address_comment, hex_prefix};
use crate::sass::Syntax;
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// Undoes what a web page or a colour terminal did to a line's characters.
pub fn clean(line: &[u8]) -> Cow<'_, str> {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?<blank>&nbsp;|[\p{Zs}--\x20])|\x1b\[[0-9;]*[mK]|[\u{200b}\u{feff}]").expect("a valid pattern")
    });
    let text = String::from_utf8_lossy(line);
    if text.is_ascii() && memchr::memchr2(0x1b, b'&', line).is_none() {
        return text;
    }
    let replacement = |found: &regex::Captures<'_>| if found.name("blank").is_some() { " " } else { "" };
    Cow::Owned(NOISE.replace_all(&text, replacement).into_owned())
}

/// Strips quote marks, bullets, line numbers, `grep`'s prefixes and inline-code backticks.
pub fn undecorate(line: &str) -> &str {
    let mut line = line.trim();
    loop {
        let (first, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let rest = rest.trim_ascii_start();
        let number = first.trim_end_matches([':', '.', ')', '|', '-']);
        // Line numbers have no leading zeros, which tells them from addresses.
        let number = if number.len() >= 4 && number.starts_with('0') { "" } else { number };
        let is_line_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(start) = grep_prefix_end(line) {
            return &line[start..];
        }
        line = if is_line_number || matches!(first, "|" | "│" | "*" | "-" | "+" | "=>") {
            rest
        } else if let Some(quoted) = line.strip_prefix('>') {
            quoted.trim_start_matches(['>', ' ', '\t'])
        } else {
            let code = line.strip_prefix('`').and_then(|code| code.strip_suffix('`'));
            return code.filter(|code| !code.starts_with('`')).map_or(line, str::trim);
        };
    }
}

/// Where the address comment starts after `file.sass:12:`.
fn grep_prefix_end(line: &str) -> Option<usize> {
    let prefix = line.split([' ', '\t', '*']).next()?.trim_end_matches('/');
    let code = line[prefix.len()..].trim_ascii_start();
    let is_prefix = prefix.ends_with([':', '-']) && !prefix.contains('"');
    (is_prefix && address_comment(code.as_bytes()).is_some()).then(|| line.len() - code.len())
}

pub fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// Strips control codes: `--:-:0:-:1` as Triton and maxas write them, or CuAssembler's
/// `[B------:R-:W0:Y:S01]`.
pub fn strip_control_codes(line: &str) -> Option<&str> {
    let (codes, rest) = line.split_once([' ', '\t'])?;
    let is_code = |byte: u8| byte.is_ascii_alphanumeric() || b"-:[]".contains(&byte);
    let fields = codes.split(':');
    (codes.bytes().all(is_code) && matches!(fields.clone().count(), 5 | 6) && fields.into_iter().any(|f| f.len() == 1))
        .then(|| rest.trim_ascii_start())
}

/// Splits off an address: `/*0a70*/`, `/0a70/` where Markdown took the asterisks for emphasis, or
/// `0a70` and `0x0a70`, with or without a colon, where someone tidied the listing.
pub fn listing_address(line: &str) -> Option<(u64, &str)> {
    if let Some((address, rest)) = address_comment(line.as_bytes()) {
        return Some((address, &line[line.len() - rest.len()..]));
    }
    let (first, rest) = line.split_once([' ', '\t'])?;
    let eaten = first.strip_prefix('/').and_then(|first| first.strip_suffix('/'));
    let digits = eaten.unwrap_or_else(|| first.trim_start_matches("0x").trim_end_matches(':'));
    let (address, []) = hex_prefix(digits.as_bytes())? else { return None };
    let is_address = (4..=6).contains(&digits.len()) && address % 8 == 0;
    (is_address && (eaten.is_some() || bare::starts_like_instruction(rest))).then_some((address, rest))
}

/// A line of cuda-gdb's `disassemble` or `x/i`: `0x00007ffd0010 <name+16>:  S2R R5,SR_TID.X`.
pub struct DebuggerLine<'a> {
    pub address: u64,
    /// Empty under a `Dump of assembler code` heading.
    pub function: &'a str,
    /// From the start of that function.
    pub offset: Option<u64>,
    pub code: &'a str,
}

impl<'a> DebuggerLine<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let (address, rest) = hex_prefix(line.strip_prefix("0x")?.as_bytes())?;
        let rest = line[line.len() - rest.len()..].trim_ascii_start();
        let Some(symbol) = rest.strip_prefix('<') else {
            return Some(Self { address, function: "", offset: None, code: rest.strip_prefix(':').unwrap_or(rest) });
        };
        let end = [">:\t", ">: "].into_iter().find_map(|end| symbol.find(end))?;
        let (symbol, code) = (&symbol[..end], &symbol[end + 2..]);
        let numbered = symbol.rsplit_once('+').and_then(|(function, offset)| Some((function, offset.parse().ok()?)));
        let (function, offset) = numbered.unwrap_or((symbol, 0));
        Some(Self { address, function, offset: Some(offset), code })
    }
}

/// Gives text from cuda-gdb or Nsight Compute the disassembler's punctuation.
pub fn respell(text: &str) -> String {
    let syntax = Syntax::of(text);
    let head = &text[..text.len() - syntax.operand_text.len()];
    let operands: Vec<&str> = syntax.operands().collect();
    let through_register = matches!(syntax.opcode, "RET" | "CALL" | "BRX" | "BRXU" | "JMX" | "JMXU")
        && matches!(operands[..], [first, _] if first.trim_start_matches('U').starts_with('R'));
    format!("{head}{}", operands.join(if through_register { " " } else { ", " }))
}
