//! Stopping a job, with the child processes and temporary folders that it has.

use super::kill::kill;
use super::lock;
use super::process::Failure;
use process_wrap::std::{ChildWrapper, CommandWrap};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Stops a job from another thread, and with it any child process.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    children: Mutex<HashMap<u32, Box<dyn ChildWrapper>>>,
    folders: Mutex<HashMap<PathBuf, TempDir>>,
    parts: Mutex<Vec<Cancel>>,
}

impl Cancel {
    /// Tells the job to stop, and never waits. Its children run on until [`Self::cancel`].
    pub fn announce(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        lock(&self.0.parts).iter().for_each(Self::announce);
    }

    /// A part of this job, which stops with it or by itself.
    pub fn child(&self) -> Self {
        let part = Self::default();
        lock(&self.0.parts).push(part.clone());
        if self.is_cancelled() {
            part.announce();
        }
        part
    }

    /// Runs `work`, and kills this job's children if that goes past the deadline. Its folders stay.
    pub fn at_deadline<T>(&self, deadline: Instant, work: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                if ended.recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    == Err(RecvTimeoutError::Timeout)
                {
                    self.kill_children();
                }
            });
            let result = work();
            drop(running);
            result
        })
    }

    fn kill_children(&self) {
        self.announce();
        lock(&self.0.children).drain().for_each(|(_, child)| kill(child));
    }

    /// The job's children are dead and its folders gone when this returns, so the program may exit straight away.
    pub fn cancel(&self) {
        self.kill_children();
        lock(&self.0.parts).iter().for_each(Self::cancel);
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

    /// Runs `command` as part of this job, to its end or to the time limit.
    pub(super) fn supervise(&self, mut command: CommandWrap, limit: Duration) -> Result<ExitStatus, Failure> {
        let id = self.spawn(&mut command)?;
        let started = Instant::now();
        loop {
            std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(5)));
            let mut children = lock(&self.0.children);
            let mut child = children.remove(&id).ok_or(Failure::Cancelled)?;
            // The child's own end counts, not its group's.
            if let Some(status) = child.inner_mut().try_wait()? {
                // Whatever it left running in the background.
                _ = child.start_kill();
                return Ok(status);
            }
            if started.elapsed() > limit {
                kill(child);
                return Err(Failure::TimedOut(limit));
            }
            children.insert(id, child);
        }
    }

    fn spawn(&self, command: &mut CommandWrap) -> Result<u32, Failure> {
        let mut children = lock(&self.0.children);
        if self.is_cancelled() {
            return Err(Failure::Cancelled);
        }
        let child = command.spawn()?;
        let id = child.id();
        children.insert(id, child);
        Ok(id)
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
