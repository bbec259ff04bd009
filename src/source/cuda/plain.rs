//! Takes out what would mislead a count of braces, and keeps every line in its place.

use super::{blank, pattern};
use regex::{Captures, Regex};
use std::sync::LazyLock;

pub static COMMENT_OR_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)//[^\n]*|/\*.*?\*/|R"\(.*?\)"|"(?:\\.|[^"\\\n])*"|'(?:\\[^'\n]*|\\'|[^'\\\n])'"#));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^include\s*"([^"]+)""#));

pub struct Plain {
    pub code: String,
    /// Each on one line, without its `#`.
    pub directives: Vec<String>,
    pub includes: Vec<String>,
}

/// An `#if` that is still open.
struct Condition {
    braces_before: i64,
    is_skipping: bool,
}

impl Plain {
    /// Nothing says which branch of an `#if` was compiled, so all are kept, unless each opens the same brace.
    pub fn of(text: &str) -> Self {
        let text = COMMENT_OR_LITERAL.replace_all(text, |found: &Captures| harmless(&found[0]));
        let mut plain = Self { code: String::with_capacity(text.len()), directives: Vec::new(), includes: Vec::new() };
        let mut conditions: Vec<Condition> = Vec::new();
        let mut braces = 0;
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(start) = line.trim_start().strip_prefix('#') {
                let mut directive = start.trim().to_owned();
                while directive.ends_with('\\') {
                    directive.pop();
                    directive.push(' ');
                    directive.push_str(lines.next().unwrap_or_default().trim());
                    plain.code.push('\n');
                }
                follow(&directive, braces, &mut conditions);
                plain.includes.extend(INCLUDE.captures(&directive).map(|found| found[1].to_owned()));
                plain.directives.push(directive);
            } else if !conditions.iter().any(|condition| condition.is_skipping) {
                braces += line.bytes().map(|byte| i64::from(byte == b'{') - i64::from(byte == b'}')).sum::<i64>();
                plain.code.push_str(line);
            }
            plain.code.push('\n');
        }
        plain
    }
}

fn follow(directive: &str, braces: i64, conditions: &mut Vec<Condition>) {
    if directive.starts_with("if") {
        conditions.push(Condition { braces_before: braces, is_skipping: directive.split_whitespace().eq(["if", "0"]) });
    } else if directive.starts_with("endif") {
        conditions.pop();
    } else if let Some(condition) = conditions.last_mut().filter(|_| directive.starts_with("el")) {
        condition.is_skipping = braces != condition.braces_before;
    }
}

/// A literal keeps its words, which tell one kind of assembly from another.
fn harmless(found: &str) -> String {
    if found.starts_with('/') {
        return blank(found);
    }
    if found.starts_with('\'') {
        return "0".to_owned();
    }
    let is_kept = |letter: &char| letter.is_ascii_alphanumeric() || "_./=+- ".contains(*letter);
    let lines = found.split('\n').map(|line| format!("\"{}\"", String::from_iter(line.chars().filter(is_kept))));
    Vec::from_iter(lines).join("\n")
}
