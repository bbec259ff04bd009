//! Notices rebuilds. File events only say where to look; the files' stamps say what changed.

mod links;
mod survey;
#[cfg(test)]
mod tests;

use crate::problem::Problem;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};
use survey::Survey;

/// A burst of writes is over after this much quiet.
const QUIET: Duration = Duration::from_millis(80);
/// Neither a build that never pauses nor a file that stays missing holds a reload back for longer.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

enum Message {
    Event(notify::Result<Event>),
    Follow(BTreeSet<PathBuf>, SystemTime),
    Stop,
}

/// Watches until dropped.
pub struct Watch(Sender<Message>);

impl Watch {
    /// Calls `changed` once a burst of writes under `paths` has settled. If file events fail, as
    /// when the system runs out of watches, it is told so once and polling takes over.
    /// `polls` asks for that from the start, for mounts where file events do not arrive.
    pub fn start(
        paths: &[PathBuf],
        polls: bool,
        changed: impl Fn(Result<(), Problem>) + Send + 'static,
    ) -> Result<Self, Problem> {
        let paths: Vec<PathBuf> = paths.iter().filter(|&path| path != Path::new("-")).cloned().collect();
        if paths.is_empty() {
            return Err(Problem::new(Path::new("--watch"), "there is no file to watch", "Name a file or a directory."));
        }
        Ok(Self::of(paths, polls, changed))
    }

    /// `paths` may be empty, for files that are named later.
    pub fn of(paths: Vec<PathBuf>, polls: bool, changed: impl Fn(Result<(), Problem>) + Send + 'static) -> Self {
        let (sender, messages) = mpsc::channel();
        // Taken before returning, so that every later write is seen as a change.
        let survey = Survey::take(paths);
        let worker =
            Worker { survey, sender: sender.clone(), messages, watcher: None, around: BTreeSet::new(), polls, changed };
        std::thread::spawn(move || worker.run());
        Self(sender)
    }

    /// Watches `files` in place of all else. A change to one after `since` counts, even if it is already past.
    pub fn follow(&self, files: BTreeSet<PathBuf>, since: SystemTime) {
        _ = self.0.send(Message::Follow(files, since));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Stop);
    }
}

struct Worker<F> {
    survey: Survey,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    watcher: Option<RecommendedWatcher>,
    /// The folders outside the roots that `watcher` was given.
    around: BTreeSet<PathBuf>,
    polls: bool,
    changed: F,
}

/// Events that have not been acted on.
#[derive(Default)]
struct Burst {
    touched: BTreeSet<PathBuf>,
    /// A watched directory came or went, or events were lost.
    needs_new_watches: bool,
}

impl<F: Fn(Result<(), Problem>)> Worker<F> {
    fn run(mut self) {
        let mut burst = Burst { needs_new_watches: true, ..Burst::default() };
        // When a change was first seen that has not been announced.
        let mut pending_since: Option<Instant> = None;
        loop {
            if burst.needs_new_watches || self.polls {
                self.survey.find_roots();
                self.arm();
                burst.touched = self.survey.everything();
            }
            let mut is_moving = self.survey.update(&burst.touched);
            // A new link may lead where nothing watches yet, and its target may change before something does.
            while self.watcher.is_some() && !self.survey.folders_around().is_subset(&self.around) {
                self.arm();
                is_moving |= self.survey.update(&self.survey.everything());
            }
            if is_moving {
                pending_since.get_or_insert_with(Instant::now);
            }
            // A linker deletes its output long before it writes the new one.
            let may_wait = self.survey.lacks_a_root() || (self.polls && is_moving);
            if pending_since.is_some_and(|since| !may_wait || since.elapsed() >= LONGEST_WAIT) {
                pending_since = None;
                (self.changed)(Ok(()));
            }
            let patience = match pending_since {
                Some(_) => QUIET * 2,
                None if self.polls => POLL_INTERVAL,
                None => Duration::MAX,
            };
            let Some(next) = self.collect(patience) else { return };
            burst = next;
        }
    }

    /// Waits for a burst to begin and then to settle. `None` means stop.
    fn collect(&mut self, patience: Duration) -> Option<Burst> {
        let (mut burst, mut began) = (Burst::default(), None);
        let mut deadline = Instant::now().checked_add(patience);
        loop {
            let wait = deadline.map_or(Some(Duration::MAX), |deadline| deadline.checked_duration_since(Instant::now()));
            let is_relevant = match wait.map(|wait| self.messages.recv_timeout(wait)) {
                None | Some(Err(RecvTimeoutError::Timeout)) => return Some(burst),
                Some(Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected)) => return None,
                Some(Ok(Message::Follow(files, since))) => {
                    let differs = self.survey.follow(files, since);
                    burst.needs_new_watches |= differs;
                    differs
                }
                Some(Ok(Message::Event(Ok(event)))) => self.note(event, &mut burst),
                Some(Ok(Message::Event(Err(error)))) => {
                    self.fall_back(&error);
                    true
                }
            };
            if is_relevant {
                let now = Instant::now();
                deadline = Some((now + QUIET).min(*began.get_or_insert(now) + LONGEST_WAIT));
            }
        }
    }

    fn note(&self, event: Event, burst: &mut Burst) -> bool {
        let comes_or_goes =
            matches!(event.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let moves_root = comes_or_goes && event.paths.iter().any(|path| self.survey.leads_to_root(path));
        let mut is_relevant = moves_root || event.need_rescan();
        burst.needs_new_watches |= is_relevant;
        for path in event.paths {
            for link in self.survey.links_through(&path) {
                burst.touched.insert(link.clone());
                burst.needs_new_watches |= comes_or_goes && self.around.contains(&path);
                is_relevant = true;
            }
            if self.survey.covers(&path) {
                burst.touched.insert(path);
                is_relevant = true;
            }
        }
        is_relevant
    }

    fn arm(&mut self) {
        self.watcher = None;
        if !self.polls && !self.survey.roots().is_empty() {
            self.around = self.survey.folders_around();
            match self.new_watcher() {
                Ok(watcher) => self.watcher = Some(watcher),
                Err(error) => self.fall_back(&error),
            }
        }
    }

    /// A watch dies with its file or directory, so the folders above are watched for its return.
    fn new_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let sender = self.sender.clone();
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(move |event| drop(sender.send(Message::Event(event))), config)?;
        let roots = self.survey.roots();
        let is_inside_root = |path: &Path| self.survey.is_inside_root(path);
        for folder in &self.around {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => return Err(error),
                // A folder on the way may be missing, or not ours to read.
                _ => {}
            }
        }
        for root in roots.iter().filter(|root| root.is_dir() && !root.parent().is_some_and(is_inside_root)) {
            match watcher.watch(root, RecursiveMode::Recursive) {
                Err(error) if !is_vanished(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(watcher)
    }

    fn fall_back(&mut self, error: &notify::Error) {
        if self.polls || is_vanished(error) {
            return;
        }
        self.polls = true;
        let path = self.survey.roots().first().map_or(Path::new("."), PathBuf::as_path);
        let cause = format!("file events failed ({error}), so it is being polled instead");
        let remedy = "For prompter reloads, watch a smaller directory or raise fs.inotify.max_user_watches.";
        (self.changed)(Err(Problem::new(path, cause, remedy)));
    }
}

/// A build deleted something while it was being watched, which its parent will report.
fn is_vanished(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::Io(error) => error.kind() == std::io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound | notify::ErrorKind::WatchNotFound),
    }
}
