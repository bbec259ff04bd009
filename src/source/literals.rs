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
    let is_double = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && text.contains(['.', 'e', 'E'])
            && text.parse::<f64>().is_ok()
    };
    TOKEN.find_iter(line).filter(move |token| is_double(token.as_str())).map(|token| token.range())
}
