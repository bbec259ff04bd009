//! Text from a user's files, kept as text in Markdown.

use crate::listing::safe;

/// More backticks than any run in `text`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|letter| letter != '`').map(str::len).max().map_or(0, |longest| longest + 1).max(least))
}

/// A code span for a table cell. Unlike escaped prose, it also keeps `@name` and `#1` from becoming links.
pub fn code(text: &str) -> String {
    let (text, fence) = (safe(text).replace('|', "\\|"), fence(text, 1));
    let space = if text.contains('`') { " " } else { "" };
    if text.is_empty() { text } else { format!("{fence}{space}{text}{space}{fence}") }
}

pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    for letter in safe(text).chars() {
        match letter {
            '<' | '>' | '&' | '@' | '#' => escaped += &format!("&#{};", u32::from(letter)),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// Preformatted lines that open on a click.
pub fn folded(title: &str, lines: &str) -> String {
    let fence = fence(lines, 3);
    format!("<details><summary>\n\n{}\n\n</summary>\n\n{fence}text\n{lines}{fence}\n\n</details>\n", code(title))
}
