//! Child processes that can be cancelled, time out, and never outlive their job.

use super::lock;
use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Stops a job from another thread, and with it any child process.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    children: Mutex<HashMap<u32, Child>>,
}

impl Cancel {
    /// The job's children are dead when this returns, so the program may exit straight away.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        lock(&self.0.children).drain().for_each(|(_, child)| kill(child));
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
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
    #[error("failed ({status}){}", summary(stderr))]
    Failed { status: ExitStatus, stderr: String },
}

/// The first error, or else the last thing said.
fn summary(stderr: &str) -> String {
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let line = lines.clone().find(|line| line.contains("error") || line.contains("fatal")).or(lines.next_back());
    let words = line.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    words.map_or(String::new(), |words| format!(": {:.300}", words.trim_end_matches('.')))
}

/// Runs a program to a successful end, and returns its standard output.
pub fn run(command: &mut Command, stdin: Option<File>, limit: Duration, cancel: &Cancel) -> Result<File, Failure> {
    // Files need no draining, and a grandchild that holds one open cannot block us.
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(stdin.map_or_else(Stdio::null, Stdio::from)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let id = {
        let mut children = lock(&cancel.0.children);
        if cancel.is_cancelled() {
            return Err(Failure::Cancelled);
        }
        let child = command.spawn()?;
        *children.entry(child.id()).insert_entry(child).key()
    };
    let started = Instant::now();
    let status = loop {
        std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(5)));
        let mut children = lock(&cancel.0.children);
        let mut child = children.remove(&id).ok_or(Failure::Cancelled)?;
        match child.try_wait()? {
            Some(status) => break status,
            None if started.elapsed() > limit => {
                kill(child);
                return Err(Failure::TimedOut(limit));
            }
            None => children.insert(id, child),
        };
    };
    if !status.success() {
        stderr.rewind()?;
        return Err(Failure::Failed { status, stderr: read_text(stderr)? });
    }
    stdout.rewind()?;
    Ok(stdout)
}

/// The start of what a program printed.
pub fn read_text(output: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    output.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Children stay in our process group so that Ctrl-C and Ctrl-Z reach them. That rules out killing
/// a group, so a wrapper script's own children are looked up one by one.
fn kill(mut child: Child) {
    let mut parents = parents();
    let mut doomed = vec![child.id() as i32];
    while let Some(id) = doomed.pop() {
        doomed.extend(parents.extract_if(.., |(_, parent)| *parent == id).map(|(descendant, _)| descendant));
        // The only failure is that it has already ended.
        let _ = Pid::from_raw(id).map(|pid| kill_process(pid, Signal::KILL));
    }
    let _ = child.wait();
}

/// Every process with its parent.
fn parents() -> Vec<(i32, i32)> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pairs = processes.filter_map(|process| {
        let id = process.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(process.path().join("stat")).ok()?;
        Some((id, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?))
    });
    pairs.collect()
}
