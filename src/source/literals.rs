//! Floating-point literals of C++ that lack an `f`.

use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

/// A whole word or number, a comment or a string, so that no match starts inside one.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|/\*.*?\*/|"(\\.|[^"\\])*"|[A-Za-z_]\w*|\.?\d([eEpP][+-]|[\w.'])*"#).expect("a fixed pattern")
});

/// Their places in a line.
pub fn double_literals(line: &str) -> impl Iterator<Item = Range<usize>> {
    TOKEN.find_iter(line).filter(|token| is_double(token.as_str())).map(|token| token.range())
}

pub fn is_double(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && token.contains(['.', 'e', 'E'])
        && token.parse::<f64>().is_ok()
}
