//! Names and paths from an input, as they are stored.

/// Text with no control characters, so that a name reads the same from a cubin and from its listing.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    // Without an early exit this check vectorises, and a library has megabytes of names.
    let is_plain = bytes.iter().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    match str::from_utf8(bytes) {
        Ok(text) if is_plain => text.to_owned(),
        _ => String::from_utf8_lossy(bytes).replace(['\t', '\n'], " ").replace(char::is_control, "\u{fffd}"),
    }
}
