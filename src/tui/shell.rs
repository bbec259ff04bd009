//! The loop that joins the state to the world: block, drain, update, draw once.

use super::app::App;
use super::editor;
use super::jobs::{Jobs, Message};
use super::outbox::Effect;
use super::saving::save_patch;
use super::terminal::{self, Screen};
use crate::load::Sources;
use crate::workbench::Workbench;
use anyhow::{Context, Result, bail};
use crossterm::event::{self, MouseEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

/// How long results gather before they are drawn, so that drawing leaves the processor to the jobs.
const GATHER: Duration = Duration::from_millis(50);

/// So that a flood of events cannot keep a frame from being drawn.
const MAX_QUEUED: usize = 4096;

/// Held by whoever may read the terminal.
static KEYBOARD: Mutex<()> = Mutex::new(());
static EDITOR_WANTS_KEYBOARD: AtomicBool = AtomicBool::new(false);

enum Event {
    Message(Message),
    Signal(i32),
    InputFailed(io::Error),
    Panicked,
}

pub fn run(mut app: App, workbench: Workbench, sources: Sources, watch: bool, poll: bool) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let post = |sender: Sender<Event>| move |message| _ = sender.send(Event::Message(message));
    // Watching starts before the first load, so that no change falls between them.
    let changed = post(sender.clone());
    if watch {
        workbench.watch(poll, move |outcome| changed(Message::Changed(outcome)))?;
    }
    let mut jobs = Jobs::new(workbench, sources, post(sender.clone()));

    forward_signals(sender.clone())?;
    forward_panics(sender.clone());
    let mut screen = Screen::take().context(terminal::MISSING)?;
    forward_hang_up(sender.clone());
    forward_input(sender);

    let outcome = match serve(&mut app, &mut screen, &mut jobs, &events) {
        // Drawing may fail before the news comes, and there is nowhere left to show an error.
        Err(_) if terminal::has_closed() => Ok(Some(SIGHUP)),
        outcome => outcome,
    };
    terminal::restore();
    jobs.stop();
    if let Some(signal) = outcome? {
        // Dying of the signal tells the parent what happened.
        emulate_default_handler(signal)?;
    }
    Ok(())
}

/// Returns the signal that ended it, if one did.
fn serve(app: &mut App, screen: &mut Screen, jobs: &mut Jobs, events: &Receiver<Event>) -> Result<Option<i32>> {
    loop {
        let mut pending = Vec::new();
        for effect in app.settle(screen.size()?) {
            match effect {
                Effect::Start(job) => jobs.start(job),
                Effect::Stop(kind) => jobs.cancel(kind),
                Effect::Suspend => {
                    // As the terminal would do outside raw mode. The signal comes back as an event.
                    terminal::restore();
                    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
                }
                Effect::Edit { path, line } => {
                    let outcome = edit(&path, line, screen, events, &mut pending)?;
                    pending.push(Event::Message(Message::Edited(outcome)));
                }
                Effect::Copy(text) => terminal::copy(&text)?,
                Effect::SavePatch { stem, text } => {
                    pending.push(Event::Message(Message::Saved(save_patch(Path::new(""), &stem, &text))))
                }
                Effect::Quit => return Ok(None),
                Effect::Fail(problem) => return Err(problem.into()),
            }
        }
        screen.draw(|frame| app.draw(frame))?;
        for event in if pending.is_empty() { next_frame(events)? } else { pending } {
            match event {
                Event::Message(message) => app.update(message),
                Event::Signal(SIGTSTP) => {
                    terminal::restore();
                    emulate_default_handler(SIGTSTP)?;
                    screen.retake()?;
                }
                Event::Signal(signal) => return Ok(Some(signal)),
                Event::InputFailed(error) => return Err(error).context("cannot read keys from the terminal"),
                Event::Panicked => bail!("a background job crashed. This is a bug: please report the message above"),
            }
        }
    }
}

/// Lends the terminal to the user's editor until it ends. Events that come meanwhile go into `pending`.
fn edit(
    path: &Path,
    line: u32,
    screen: &mut Screen,
    events: &Receiver<Event>,
    pending: &mut Vec<Event>,
) -> Result<Result<(), String>> {
    let Some(name) = editor::chosen() else {
        return Ok(Err("No editor is set. Name one in $EDITOR, as in: export EDITOR=vim".to_owned()));
    };
    EDITOR_WANTS_KEYBOARD.store(true, Ordering::SeqCst);
    // The thread that reads keys sleeps until an event comes, and this passes for a resize.
    raise(SIGWINCH)?;
    let _keyboard = KEYBOARD.lock().unwrap_or_else(PoisonError::into_inner);
    EDITOR_WANTS_KEYBOARD.store(false, Ordering::SeqCst);
    terminal::restore();
    let status = editor::start(&name, path, line).and_then(|mut child| {
        loop {
            let status = child.try_wait()?;
            match (events.recv_timeout(GATHER), status) {
                // Keys that send these were meant for the editor.
                (Ok(Event::Signal(SIGINT | SIGQUIT)), _) => {}
                (Ok(Event::Signal(SIGTSTP)), _) => emulate_default_handler(SIGTSTP)?,
                (Ok(event), _) => pending.push(event),
                (Err(_), Some(status)) => return Ok(status),
                (Err(_), None) => {}
            }
        }
    });
    screen.retake()?;
    Ok(match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{name}` ended with {status}. Check $VISUAL and $EDITOR")),
        Err(error) => Err(format!("Cannot run `{name}`: {error}. Check $VISUAL and $EDITOR")),
    })
}

/// Blocks for one event, then takes those that are queued. It waits for more only while all of them can wait.
fn next_frame(events: &Receiver<Event>) -> Result<Vec<Event>> {
    let mut batch = vec![events.recv()?];
    let deadline = Instant::now() + GATHER;
    while matches!(batch.last(), Some(Event::Message(message)) if message.can_wait()) {
        let left = deadline.checked_duration_since(Instant::now());
        let Some(event) = left.and_then(|left| events.recv_timeout(left).ok()) else { break };
        batch.push(event);
    }
    batch.extend(events.try_iter().take(MAX_QUEUED));
    Ok(batch)
}

fn forward_input(sender: Sender<Event>) {
    thread::spawn(move || {
        loop {
            if EDITOR_WANTS_KEYBOARD.load(Ordering::SeqCst) {
                thread::yield_now();
                continue;
            }
            let _keyboard = KEYBOARD.lock().unwrap_or_else(PoisonError::into_inner);
            match event::read() {
                Ok(event::Event::Mouse(mouse)) if mouse.kind == MouseEventKind::Moved => {}
                Ok(input) => _ = sender.send(Event::Message(Message::Input(input))),
                Err(error) => return sender.send(Event::InputFailed(error)).ok(),
            }
        }
    });
}

/// Under `setsid`, or a script that traps it, no SIGHUP comes, and crossterm reads a closed terminal for ever.
fn forward_hang_up(sender: Sender<Event>) {
    thread::spawn(move || {
        if terminal::wait_until_closed() {
            _ = sender.send(Event::Signal(SIGHUP));
        }
    });
}

fn forward_signals(sender: Sender<Event>) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(Event::Signal(signal)).ok()));
    Ok(())
}

/// The terminal is restored first, or the panic's message would vanish with the alternate screen.
fn forward_panics(sender: Sender<Event>) {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        terminal::restore();
        report(info);
        _ = sender.send(Event::Panicked);
    }));
}
