//! Taking over the terminal, and giving it back.

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};

pub const MISSING: &str = "the explorer needs a terminal. In a pipe or a script, use `sasscope dump` for the \
    listing or `sasscope report` for the figures";

/// Global, because the panic hook must reach it from any thread.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// Large enough that a frame reaches the terminal in one write, and so does not tear.
const FRAME_BYTES: usize = 1 << 18;

/// Gives the terminal back when dropped.
pub struct Screen(ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn take() -> io::Result<Self> {
        let screen =
            Self(ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout())))?);
        screen.enter()?;
        Ok(screen)
    }

    fn enter(&self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableMouseCapture, EnableBracketedPaste)
    }

    /// Takes the terminal again after [`restore`]. The next frame is drawn in full.
    pub fn retake(&mut self) -> io::Result<()> {
        self.0.swap_buffers();
        self.enter()
    }

    pub fn size(&self) -> io::Result<ratatui::layout::Size> {
        self.0.size()
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut ratatui::Frame<'_>)) -> io::Result<()> {
        if TAKEN.load(Ordering::SeqCst) { self.0.draw(paint).map(drop) } else { Ok(()) }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// Uses OSC 52, which also works over SSH. The terminal does not say whether it obeyed.
pub fn copy(text: &str) -> io::Result<()> {
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
}

pub fn has_closed() -> bool {
    closes_within(Some(&Timespec::default()))
}

/// False if the system cannot tell.
pub fn wait_until_closed() -> bool {
    closes_within(None)
}

fn closes_within(patience: Option<&Timespec>) -> bool {
    let (keyboard, screen) = (io::stdin(), io::stdout());
    let mut ends = vec![screen.as_fd()];
    if keyboard.is_terminal() {
        ends.push(keyboard.as_fd());
    }
    // A hang-up is reported without being asked for.
    let mut ends = Vec::from_iter(ends.iter().map(|end| PollFd::new(end, PollFlags::empty())));
    _ = retry_on_intr(|| poll(&mut ends, patience));
    ends.iter().any(|end| end.revents().contains(PollFlags::HUP))
}

/// Errors are ignored: they mean that the terminal has gone.
pub fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(io::stdout(), DisableBracketedPaste, DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}
