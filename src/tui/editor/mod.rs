//! Opening a source line in the user's editor.

#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command};

/// `$VISUAL` or `$EDITOR`.
pub fn chosen() -> Option<String> {
    ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.trim().is_empty())
}

pub fn start(editor: &str, path: &Path, line: u32) -> io::Result<Child> {
    // Standard input may be the pipe that the listing came through.
    let terminal = File::options().read(true).write(true).open("/dev/tty")?;
    // An absolute path cannot be taken for an option.
    command(editor, &std::path::absolute(path)?, line).stdin(terminal).spawn()
}

/// As in git, the user's setting is shell text, and the path is only ever an argument.
fn command(editor: &str, path: &Path, line: u32) -> Command {
    let program = editor.split_whitespace().next().and_then(|program| program.rsplit('/').next());
    let mut with_line = OsString::from(path);
    with_line.push(format!(":{line}"));
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]);
    match program {
        Some("code" | "code-insiders" | "codium" | "cursor") => command.arg("--goto").arg(with_line),
        Some("subl" | "zed" | "hx" | "helix") => command.arg(with_line),
        _ => command.arg(format!("+{line}")).arg(path),
    };
    command
}
