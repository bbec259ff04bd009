//! Source paths, as ptxas records them.

use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

/// PTX spells `ß` as `\303\237`, and ptxas keeps that. It also takes the last backslash for the end of
/// the directory, so that one may have become a slash.
pub fn unescape_path(path: &str) -> Cow<'_, str> {
    // Only whole UTF-8 characters, which leaves `C:\2024\k.cu` alone.
    static CHARACTER: LazyLock<Regex> = LazyLock::new(|| {
        let next = r"(?:[\\/]2[0-7]{2})";
        Regex::new(&format!(r"\\3(?:[0-3][0-7]{next}|[45][0-7]{next}{{2}}|6[0-7]{next}{{3}})"))
            .expect("a valid pattern")
    });
    if !path.contains('\\') {
        return path.into();
    }
    CHARACTER.replace_all(path, |found: &Captures| {
        let bytes = found[0].split(['\\', '/']).filter_map(|digits| u8::from_str_radix(digits, 8).ok());
        String::from_utf8(bytes.collect()).map_or_else(|_| found[0].to_owned(), crate::sass::printable)
    })
}
