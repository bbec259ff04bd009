//! The envelope around every command's JSON: `{"schema": 1, "kernels": [...]}`, a kernel to a line.

use crate::listing::safe;
use serde::Serialize;
use std::borrow::Cow;
use std::io::{self, Write};

/// Rises only if a field changes its meaning. New fields may appear at any time.
pub const SCHEMA: u32 = 1;

/// Writes kernels as they arrive. With no kernels it writes nothing, as the command has then failed.
pub struct Document<W: Write> {
    out: W,
    started: bool,
}

impl<W: Write> Document<W> {
    pub fn new(out: W) -> Self {
        Self { out, started: false }
    }

    pub fn push(&mut self, kernel: &str) -> io::Result<()> {
        if std::mem::replace(&mut self.started, true) {
            write!(self.out, ",\n{kernel}")
        } else {
            write!(self.out, "{{\"schema\": {SCHEMA}, \"kernels\": [\n{kernel}")
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.started { writeln!(self.out, "\n]}}") } else { Ok(()) }
    }
}

pub fn text(kernel: &impl Serialize) -> io::Result<String> {
    let text = serde_json::to_string(kernel)?;
    let is_safe = |text: &str| matches!(safe(text), Cow::Borrowed(_));
    if is_safe(&text) {
        return Ok(text);
    }
    // JSON only has to escape the first 32 characters, and a terminal obeys some others.
    let escape = |letter: char| match letter.to_string() {
        plain if is_safe(&plain) => plain,
        _ => format!("\\u{:04x}", u32::from(letter)),
    };
    Ok(text.chars().map(escape).collect())
}

pub fn write(out: impl Write, kernels: &[impl Serialize]) -> io::Result<()> {
    let mut document = Document::new(out);
    kernels.iter().try_for_each(|kernel| document.push(&text(kernel)?))?;
    document.finish()
}
