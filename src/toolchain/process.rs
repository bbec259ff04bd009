//! Child processes that can be cancelled, time out, and never outlive their job.

use super::Cancel;
use crate::listing::safe;
use process_wrap::std::{CommandWrap, ProcessGroup};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

const MAX_LOG_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("was cancelled")]
    Cancelled,
    #[error("did not finish in {} s", .0.as_secs_f32().ceil())]
    TimedOut(Duration),
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("could not be given a temporary file: {0}")]
    NoTemporaryFile(io::Error),
    #[error("failed ({status}){}", summary(stderr))]
    Failed { status: ExitStatus, stderr: String },
}

impl Failure {
    /// What the program printed, safe to show.
    pub fn log(&self) -> Vec<String> {
        match self {
            Self::Failed { stderr, .. } => lines(stderr),
            _ => Vec::new(),
        }
    }
}

fn lines(output: &str) -> Vec<String> {
    output.replace('\t', "    ").trim_end().lines().map(|line| safe(line).into_owned()).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Of a line that a tool printed. A build echoes commands, whose flags may hold these words too.
pub fn severity(line: &str) -> Option<Severity> {
    let words = || line.split([' ', ':']);
    if words().any(|word| matches!(word, "error" | "fatal")) {
        return Some(Severity::Error);
    }
    words().any(|word| word.eq_ignore_ascii_case("warning")).then_some(Severity::Warning)
}

/// The first error or warning, or else the last thing said.
pub fn summary(stderr: &str) -> String {
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let first = |wanted| lines.clone().find(|line| severity(line) == Some(wanted));
    let line = first(Severity::Error).or_else(|| first(Severity::Warning)).or(lines.next_back());
    let words = line.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    words.map_or(String::new(), |words| format!(": {:.300}", words.trim_end_matches('.')))
}

/// A file with no name, which cannot be left behind, ready to be read from its start.
pub fn temporary(content: &[u8]) -> Result<File, Failure> {
    let fill = |mut file: File| file.write_all(content).and_then(|()| file.rewind()).map(|()| file);
    tempfile::tempfile().and_then(fill).map_err(Failure::NoTemporaryFile)
}

/// Runs a program to a successful end, and returns its standard output.
pub fn run(mut command: Command, stdin: Option<File>, limit: Duration, cancel: &Cancel) -> Result<File, Failure> {
    // Files need no draining, and a grandchild that holds one open cannot block us.
    let (mut stdout, mut stderr) = (temporary(&[])?, temporary(&[])?);
    command.stdin(stdin.map_or_else(Stdio::null, Stdio::from)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = cancel.supervise(command.into(), limit)?;
    if !status.success() {
        stderr.rewind()?;
        return Err(Failure::Failed { status, stderr: read_text(stderr)? });
    }
    stdout.rewind()?;
    Ok(stdout)
}

/// Runs a compiler or a build to a successful end, however long it takes, and returns all that it printed.
pub fn run_logged(mut command: Command, cancel: &Cancel) -> Result<Vec<String>, Failure> {
    let mut log = temporary(&[])?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut command = CommandWrap::from(command);
    // A group of its own keeps hold of the processes whose parent has gone.
    command.wrap(ProcessGroup::leader());
    let status = cancel.supervise(command, Duration::MAX)?;
    let size = log.metadata()?.len();
    log.rewind()?;
    let mut output = read_text(log.try_clone()?)?;
    if size > MAX_LOG_BYTES {
        // A compiler's first error matters most, and a build's last.
        let resume = (size - MAX_LOG_BYTES).max(MAX_LOG_BYTES);
        if resume > MAX_LOG_BYTES {
            output += &format!("\n[{} bytes are left out]\n", resume - MAX_LOG_BYTES);
        }
        log.seek(io::SeekFrom::Start(resume))?;
        output += &read_text(log)?;
    }
    // Builds often force colours on.
    let output = anstream::adapter::strip_str(&output).to_string();
    if status.success() { Ok(lines(&output)) } else { Err(Failure::Failed { status, stderr: output }) }
}

/// Runs a command of the user's through `sh`, as [`run_logged`] does.
pub fn run_shell(command: &str, cancel: &Cancel) -> Result<Vec<String>, Failure> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    run_logged(shell, cancel)
}

/// The start of what a program printed.
pub fn read_text(output: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    output.take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
