//! Child processes that can be cancelled, time out, and never outlive their job.

use super::lock;
use crate::listing::safe;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// How long a child has to end by itself. `make` needs a moment to delete a half-written target.
const GRACE: Duration = Duration::from_millis(300);
const MAX_LOG_BYTES: u64 = 1 << 20;

/// Stops a job from another thread, and with it any child process.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    children: Mutex<HashMap<u32, Child>>,
    folders: Mutex<HashMap<PathBuf, TempDir>>,
}

impl Cancel {
    /// The job's children are dead and its folders gone when this returns, so the program may exit straight away.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        lock(&self.0.children).drain().for_each(|(_, child)| kill(child));
        lock(&self.0.folders).clear();
    }

    pub fn scratch(&self) -> Result<Scratch<'_>, Failure> {
        let mut folders = lock(&self.0.folders);
        if self.is_cancelled() {
            return Err(Failure::Cancelled);
        }
        let folder = TempDir::with_prefix("sasscope-")?;
        let path = folder.path().to_owned();
        folders.insert(path.clone(), folder);
        Ok(Scratch { path, owner: self })
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }
}

/// A temporary folder that goes when this is dropped or its job is cancelled.
pub struct Scratch<'a> {
    path: PathBuf,
    owner: &'a Cancel,
}

impl Scratch<'_> {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // The lock is held meanwhile, so that a cancel returns only when the folder has gone.
        lock(&self.owner.0.folders).retain(|path, _| *path != self.path);
    }
}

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

/// The first error or warning, or else the last thing said.
pub fn summary(stderr: &str) -> String {
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    // A build echoes commands, whose flags may hold these words too.
    let says = |line: &str, word| line.split([' ', ':']).any(|own| own == word);
    let first = |words: [&'static str; 2]| lines.clone().find(|line| words.iter().any(|&word| says(line, word)));
    let line = first(["error", "fatal"]).or_else(|| first(["warning", "Warning"])).or(lines.next_back());
    let words = line.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    words.map_or(String::new(), |words| format!(": {:.300}", words.trim_end_matches('.')))
}

/// A file with no name, which cannot be left behind, ready to be read from its start.
pub fn temporary(content: &[u8]) -> Result<File, Failure> {
    let fill = |mut file: File| file.write_all(content).and_then(|()| file.rewind()).map(|()| file);
    tempfile::tempfile().and_then(fill).map_err(Failure::NoTemporaryFile)
}

/// Runs a program to a successful end, and returns its standard output.
pub fn run(command: &mut Command, stdin: Option<File>, limit: Duration, cancel: &Cancel) -> Result<File, Failure> {
    // Files need no draining, and a grandchild that holds one open cannot block us.
    let (mut stdout, mut stderr) = (temporary(&[])?, temporary(&[])?);
    command.stdin(stdin.map_or_else(Stdio::null, Stdio::from)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = wait(command, limit, cancel)?;
    if !status.success() {
        stderr.rewind()?;
        return Err(Failure::Failed { status, stderr: read_text(stderr)? });
    }
    stdout.rewind()?;
    Ok(stdout)
}

/// Runs a compiler or a build to a successful end, however long it takes, and returns all that it printed.
pub fn run_logged(command: &mut Command, cancel: &Cancel) -> Result<Vec<String>, Failure> {
    let mut log = temporary(&[])?;
    // A group of its own keeps hold of the processes whose parent has gone.
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
    let status = wait(command, Duration::MAX, cancel)?;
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

fn wait(command: &mut Command, limit: Duration, cancel: &Cancel) -> Result<ExitStatus, Failure> {
    let id = {
        let mut children = lock(&cancel.0.children);
        if cancel.is_cancelled() {
            return Err(Failure::Cancelled);
        }
        let child = command.spawn()?;
        *children.entry(child.id()).insert_entry(child).key()
    };
    let started = Instant::now();
    loop {
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(5)));
        let mut children = lock(&cancel.0.children);
        let mut child = children.remove(&id).ok_or(Failure::Cancelled)?;
        match child.try_wait()? {
            Some(status) => {
                // Whatever it left running in the background.
                _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
                return Ok(status);
            }
            None if started.elapsed() > limit => {
                kill(child);
                return Err(Failure::TimedOut(limit));
            }
            None => children.insert(id, child),
        };
    }
}

/// The start of what a program printed.
pub fn read_text(output: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    output.take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Ends a child with its group, if it leads one, and its descendants: ninja gives each job a group of its own.
fn kill(mut child: Child) {
    let (leader, asked) = (Pid::from_child(&child), Instant::now());
    let mut family = HashSet::from([leader.as_raw_pid()]);
    let mut warned = HashSet::new();
    loop {
        let (mut others, mut living) = (processes(), Vec::new());
        loop {
            let known = living.len();
            let is_kin = |process: &mut Process| process.ties.iter().any(|id| family.contains(id));
            living.extend(others.extract_if(.., is_kin).map(|process| process.id));
            family.extend(&living[known..]);
            if living.len() == known {
                break;
            }
        }
        if living.is_empty() || asked.elapsed() > GRACE * 2 {
            break;
        }
        let signal = if asked.elapsed() > GRACE { Signal::KILL } else { Signal::TERM };
        for id in living.into_iter().filter(|&id| warned.insert(id) || signal == Signal::KILL) {
            // The only failure is that it has already ended.
            _ = Pid::from_raw(id).map(|pid| kill_process(pid, signal));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    _ = kill_process_group(leader, Signal::KILL);
    _ = child.kill();
    _ = child.wait();
}

struct Process {
    id: i32,
    /// Itself, its parent and its group's leader.
    ties: [i32; 3],
}

/// Every process that has not ended.
fn processes() -> Vec<Process> {
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = folders.filter_map(|folder| {
        let id = folder.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(folder.path().join("stat")).ok()?;
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        fields.next().filter(|&state| state != "Z")?;
        Some(Process { id, ties: [id, fields.next()?.parse().ok()?, fields.next()?.parse().ok()?] })
    });
    processes.collect()
}
