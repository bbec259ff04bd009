//! Where each function lies in a file, by its braces, and what its header says.

use super::{blank, closing, pattern};
use crate::source::syntax::Callable;
use regex::Regex;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

/// A name, an operator or template arguments, before a parenthesis.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\boperator\s*(?<operator>\(\s*\)|\[\s*\]|[^\w\s(]+|\w[\w\s:*&<>]*?)|(?<name>\w+)(?:<[^()<>]*>)?)?\s*\(",
    )
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(__\w+__|_Pragma|__declspec|decltype|alignas|sizeof|noexcept|requires|throw|_?[A-Z]+(_[A-Z0-9]+)+)$")
});
static TYPE_OR_NAMESPACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[^\s<,(])\s*\b(struct|class|union|enum|namespace)\b"));
static FUNCTION_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"([)}&]|\b(const|volatile|noexcept|override))\s*$"));
static INITIALISERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\)[\s\w]*(:)[^:]"));

pub struct Function {
    /// The byte at which its header starts.
    pub start: usize,
    /// With its braces.
    pub body: Range<usize>,
    pub lines: RangeInclusive<u32>,
}

enum Brace {
    /// Of a namespace or a class.
    Scope,
    /// As in `member{0}`, inside a header.
    Value,
    Function,
}

pub fn functions(code: &str) -> Vec<Function> {
    let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', code.as_bytes()));
    let line = |byte: usize| line_ends.partition_point(|&end| end < byte) as u32 + 1;
    let mut functions = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(step) = code[at..].find(['(', '{', '}', ';']) {
        at += step;
        let kind = match code.as_bytes()[at] {
            b'(' => Brace::Value,
            b'{' => classify(&code[start..at]),
            _ => Brace::Scope,
        };
        if matches!(kind, Brace::Scope) {
            at += 1;
            start = at;
            continue;
        }
        let Some(end) = closing(code, at) else { break };
        if matches!(kind, Brace::Function) {
            let start = std::mem::replace(&mut start, end + 1);
            let start = at - code[start..at].trim_start().len();
            functions.push(Function { start, body: at..end + 1, lines: line(start)..=line(end) });
        }
        at = end + 1;
    }
    functions
}

fn classify(header: &str) -> Brace {
    if !header.contains('(') {
        Brace::Scope
    } else if FUNCTION_END.is_match(header) {
        Brace::Function
    } else if TYPE_OR_NAMESPACE.is_match(header) {
        Brace::Scope
    } else if header.contains("->") || header.contains("requires") {
        Brace::Function
    } else {
        Brace::Value
    }
}

pub struct Header {
    pub callable: Callable,
    /// Of its parameters, with the parentheses.
    pub list: Range<usize>,
    /// On the same lines as in the file.
    pub parameters_and_initialisers: String,
    /// Before its parameters.
    pub lines_skipped: u32,
}

impl Header {
    /// The parameters are the last list that is no attribute's: a return type can hold others.
    pub fn of(header: &str) -> Option<Self> {
        let mut found = None;
        let mut initialisers = header.len();
        let mut at = 0;
        while let Some(opener) = OPENER.captures_at(header, at) {
            let open = opener.get(0)?.end() - 1;
            let close = closing(header, open)?;
            at = close + 1;
            let callable = match (opener.name("operator"), opener.name("name")) {
                (Some(operator), _) => operator_kind(operator.as_str()),
                (_, Some(name)) if !ATTRIBUTE.is_match(name.as_str()) => Callable::Named(name.as_str().to_owned()),
                _ => continue,
            };
            found = Some((callable, open..at));
            let colon = INITIALISERS.captures_at(header, close).filter(|colon| colon.get_match().start() == close);
            if let Some(colon) = colon {
                initialisers = colon.get(1)?.start();
                break;
            }
            if header[at..].trim_start().trim_start_matches("const").trim_start().starts_with("->") {
                break;
            }
        }
        let (callable, list) = found?;
        let parts = [&header[list.clone()], &blank(&header[list.end..initialisers]), &header[initialisers..]];
        let lines_skipped = header[..list.start].matches('\n').count() as u32;
        Some(Self { callable, list, parameters_and_initialisers: parts.concat(), lines_skipped })
    }
}

fn operator_kind(operator: &str) -> Callable {
    match operator {
        "==" | "!=" | "<=" | ">=" => Callable::OtherOperator,
        "++" | "--" => Callable::Assignment,
        _ if operator.ends_with('=') => Callable::Assignment,
        _ if operator.starts_with('(') => Callable::Object,
        _ => Callable::OtherOperator,
    }
}
