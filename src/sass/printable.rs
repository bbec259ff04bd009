//! Names and paths from an input, as they are stored.

/// Text with no control characters, so that a name reads the same from a cubin and from its listing.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    match str::from_utf8(bytes) {
        Ok(text) if is_plain_ascii(text) => text.to_owned(),
        _ => String::from_utf8_lossy(bytes).replace(['\t', '\n'], " ").replace(char::is_control, "\u{fffd}"),
    }
}

/// Nearly all text is. With no early exit the check vectorises, and a library has megabytes of names.
pub fn is_plain_ascii(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
}
