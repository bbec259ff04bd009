//! Building lines of spans. Everything made here is safe to print.

use super::{Role, Span, glyphs, safe};
use crate::insight::SourceLine;
use unicode_width::UnicodeWidthChar;

pub type Spans<'a> = Vec<Span<'a>>;

pub fn span(text: impl AsRef<str>, role: Role) -> Span<'static> {
    Span::new(safe(text.as_ref()).into_owned(), role)
}

pub fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// `1 kernel`, `2 kernels`
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// The end of `text` in at most `width` characters: a path's last parts say the most.
pub fn tail(text: &str, width: usize) -> String {
    match text.chars().count().saturating_sub(width) {
        0 => text.to_owned(),
        excess => glyphs::ELLIPSIS.chars().chain(text.chars().skip(excess + 1)).take(width).collect(),
    }
}

/// `file:line` in about `width` characters. The start of a file's name says the most.
pub fn place(line: &SourceLine, width: usize) -> String {
    let location = line.location();
    let number = format!(":{}", line.line);
    let name = clipped(
        vec![span(crate::sass::short_path(location.file_name()), Role::Plain)],
        width.saturating_sub(number.len()).max(2),
    );
    String::from_iter(name.iter().map(|part| &*part.text)) + &number
}

/// Pads `spans` with spaces to `cells`.
pub fn padded(mut spans: Spans<'_>, cells: usize) -> Spans<'_> {
    spans.push(Span::blank(cells.saturating_sub(width(&spans))));
    spans
}

/// Without space at the end.
pub fn trimmed(mut spans: Spans<'_>) -> Spans<'_> {
    while spans.pop_if(|last| last.text.trim_end().is_empty()).is_some() {}
    if let Some(last) = spans.last_mut() {
        last.text = last.text.trim_end().to_owned().into();
    }
    spans
}

/// `spans` in at most `cells`, with an ellipsis if they had to be cut.
pub fn clipped(mut spans: Spans<'_>, cells: usize) -> Spans<'_> {
    if width(&spans) > cells {
        let mut room = cells.checked_sub(1);
        for part in &mut spans {
            let mut kept = String::new();
            for letter in part.text.chars() {
                room = room.and_then(|room| room.checked_sub(letter.width().unwrap_or(0)));
                if room.is_none() {
                    break;
                }
                kept.push(letter);
            }
            part.text = kept.into();
        }
        spans.extend((cells > 0).then(|| span(glyphs::ELLIPSIS, Role::Faint)));
    }
    spans
}

/// Lines of at most `width` cells, broken at spaces where there are any.
pub fn wrap(text: &str, role: Role, width: usize) -> Vec<Spans<'static>> {
    let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&safe(text), options).iter().map(|line| vec![span(line.trim_end(), role)]).collect()
}

/// `25%` or `37.5%`. It is never rounded up, so that a budget copied from it holds.
pub fn occupancy(percent: f64) -> String {
    format!("{}%", (percent * 10.0).floor() / 10.0)
}
