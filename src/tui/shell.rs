//! The loop that joins the state to the world: block, drain, update, draw once.

use super::app::{App, Effect, Message};
use super::jobs::Jobs;
use super::terminal::{self, Screen};
use crate::load::{Loader, Watch};
use anyhow::{Context, Result, bail};
use crossterm::event::{self, MouseEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

/// How long results gather before they are drawn, so that drawing leaves the processor to the jobs.
const GATHER: Duration = Duration::from_millis(50);

/// So that a flood of events cannot keep a frame from being drawn.
const MAX_QUEUED: usize = 4096;

enum Event {
    Message(Message),
    Signal(i32),
    InputFailed(io::Error),
    Panicked,
}

pub fn run(mut app: App, loader: Loader, watched: &[PathBuf], poll: bool) -> Result<()> {
    let (sender, events) = mpsc::channel();
    let post = |sender: Sender<Event>| move |message| _ = sender.send(Event::Message(message));
    // Watching starts before the first load, so that no change falls between them.
    let changed = post(sender.clone());
    let start_watch = || Watch::start(watched, poll, move |outcome| changed(Message::Changed(outcome)));
    let _watch = (!watched.is_empty()).then(start_watch).transpose()?;
    let mut jobs = Jobs::new(loader, post(sender.clone()));

    forward_signals(sender.clone())?;
    forward_panics(sender.clone());
    let mut screen = Screen::take().context(terminal::MISSING)?;
    forward_input(sender);

    let outcome = serve(&mut app, &mut screen, &mut jobs, &events);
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
        for effect in app.settle(screen.size()?) {
            match effect {
                Effect::Start(job) => jobs.start(job),
                Effect::Stop(kind) => jobs.cancel(kind),
                Effect::Suspend => {
                    // As the terminal would do outside raw mode. The signal comes back as an event.
                    terminal::restore();
                    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
                }
                Effect::Quit => return Ok(None),
                Effect::Fail(problem) => return Err(problem.into()),
            }
        }
        screen.draw(|frame| super::draw::draw(app, frame))?;
        for event in next_frame(events)? {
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
            match event::read() {
                Ok(event::Event::Mouse(mouse)) if mouse.kind == MouseEventKind::Moved => {}
                Ok(input) => _ = sender.send(Event::Message(Message::Input(input))),
                Err(error) => return sender.send(Event::InputFailed(error)).ok(),
            }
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
