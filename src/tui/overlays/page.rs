//! Text to read and scroll: help, the messages about the input, and a summary of changes.

use crate::explain::spill_doubt;
use crate::listing::{Look, Role, changes, glyphs};
use crate::problem::Problem;
use crate::toolchain::process::{self, Severity};
use crate::tui::canvas::Canvas;
use crate::tui::clipboard::{clipping, copy};
use crate::tui::command::Command;
use crate::tui::component::{Context, Hint};
use crate::tui::kernel_view::KernelView;
use crate::tui::keymap::Keymap;
use crate::tui::layout::{Layout, Popup};
use crate::tui::loading::Loading;
use crate::tui::measuring::Measuring;
use crate::tui::outbox::{Outbox, Request};
use crate::tui::text::{self, Spans, span};
use crate::workbench::benchmark::Measured;
use crate::workbench::builds::Comparison;
use ratatui::layout::Position;
use std::collections::BTreeSet;

const KEYS_WIDTH: usize = 17;
const COLUMN_WIDTH: usize = 58;
const PROSE_WIDTH: usize = 100;
/// Of each kind. A directory can hold any number of bad files.
const MAX_MESSAGES: usize = 200;
const MAX_QUOTE: usize = 400;

enum Content {
    /// Blocks that flow into as many columns as fit.
    Blocks(Vec<Vec<Spans<'static>>>),
    Paragraphs(Vec<(String, Role)>),
}

pub struct Page {
    title: &'static str,
    lines: Vec<Spans<'static>>,
    top: usize,
    /// It holds a compiler's errors, lies at the bottom of the screen, and goes with the next good build.
    pub is_failure: bool,
    content: Content,
    /// The width that `lines` were set for.
    room: Option<usize>,
}

impl Page {
    fn new(title: &'static str, content: Content) -> Self {
        Self { title, lines: Vec::new(), top: 0, is_failure: false, content, room: None }
    }

    pub fn help(keymap: &Keymap, look: Look) -> Self {
        let entry = |keys: &str, role: Role, meaning: &str| {
            let mut line = text::padded(vec![span(format!("{} ", look.text(keys)), role)], KEYS_WIDTH);
            line.push(span(meaning, Role::Plain));
            line
        };
        let heading = |title: &str| vec![span(title, Role::Strong)];
        let mut blocks = Vec::new();
        for (title, commands) in Command::GROUPS {
            let mut block = vec![heading(title)];
            for &command in *commands {
                let keys = keymap.fitting_keys(command, KEYS_WIDTH - 1);
                block.extend((!keys.is_empty()).then(|| entry(&keys, Role::Accent, command.summary())));
            }
            blocks.push(block);
        }
        blocks.push(vec![
            heading("On the screen"),
            entry("live", Role::Faint, "Registers live before, after or written"),
            entry("sp  +12", Role::Spill, "Spill slots that are live as well"),
            entry(
                &format!("{} {}", glyphs::DASHED_VERTICAL, glyphs::DASHED_HORIZONTAL),
                Role::Faint,
                "Get under this for more occupancy",
            ),
            entry(&glyphs::FILLS.join(" "), Role::Faint, "The three largest owners; the rest"),
            entry("a|b  for a", Role::Faint, "Either variable; a step towards a"),
            entry("&a  a[]", Role::Faint, "An address in a; loaded from a"),
            entry("UR  nvd", Role::Faint, "Uniform registers; nvdisasm's own count"),
            entry(&format!("^ v x {}", glyphs::VERTICAL), Role::Written, "Written, read, both, carried"),
            entry("+ !", Role::FlowOpcode, "Guards the row: if true, if false"),
            entry("wait rd wr", Role::Faint, "Scoreboards awaited; held to read, write"),
            entry("stall  Y", Role::Faint, "Cycles to the next instruction; a yield"),
            entry("spill refill", Role::Spill, "A spill's store and load (?: inferred)"),
            entry("save restore", Role::Local, "A callee keeps its caller's register"),
            entry("local arg", Role::Local, "A local array; a stack argument"),
            entry("callee +5", Role::Local, "The most that a callee adds to its call"),
            entry(&format!("{} {}", glyphs::SPOT, glyphs::POINTER), Role::Spill, "Under the strip: spills; the cursor"),
            entry("440/380 B", Role::Spill, "Bytes stored/loaded; a verdict sums them"),
            entry(
                &format!("{} {}", glyphs::HATCH, glyphs::HORIZONTAL),
                Role::Faint,
                "Strip: the baseline was higher; lower",
            ),
            entry(&format!("{} {}", glyphs::BETTER, glyphs::WORSE), Role::Good, "Better, worse than the baseline"),
            entry("! + - ~", Role::Warning, "Diff: changed, added, removed, renamed"),
            entry(&format!("~ {}", glyphs::AT_MOST), Role::Warning, "Approximate or inferred; an upper bound"),
        ]);
        Self::new("Help", Content::Blocks(blocks))
    }

    pub fn failures(title: &'static str, problems: &[&Problem]) -> Self {
        let mut paragraphs = Vec::new();
        for problem in problems.iter().take(MAX_MESSAGES) {
            let role = |line: &str| match process::severity(line) {
                Some(Severity::Error) => Role::Error,
                Some(Severity::Warning) => Role::Warning,
                None => Role::Plain,
            };
            paragraphs.extend(problem.log.iter().map(|line| (line.clone(), role(line))));
            // The cause repeats the log's first error.
            let path = problem.path.display();
            let advice =
                if problem.log.is_empty() { problem.to_string() } else { format!("{path}: {}", problem.remedy) };
            paragraphs.push((advice, if problem.log.is_empty() { Role::Plain } else { Role::Faint }));
        }
        Self { is_failure: true, ..Self::new(title, Content::Paragraphs(paragraphs)) }
    }

    /// A benchmark's last words matter most.
    pub fn failed_run(problem: &Problem) -> Self {
        Self { top: usize::MAX, ..Self::failures("The benchmark failed", &[problem]) }
    }

    pub fn changes(comparison: &Comparison) -> Self {
        let mut paragraphs =
            vec![(changes::tally(&comparison.old, &comparison.new, &comparison.alignment), Role::Plain)];
        if let Some(owners) = comparison.owners.as_ref().filter(|owners| !owners.changes.is_empty()) {
            let title = if owners.are_inferred { "Owners at the peak (inferred)" } else { "Owners at the peak" };
            paragraphs.push((title.to_owned(), Role::Strong));
            paragraphs.extend(owners.changes.iter().map(|change| (changes::owner_change(change), Role::Plain)));
        }
        if !comparison.opcodes.is_empty() {
            paragraphs.extend([("Opcodes".to_owned(), Role::Strong), (changes::mix(&comparison.opcodes), Role::Plain)]);
        }
        paragraphs.extend((!comparison.lines.is_empty()).then(|| ("Source lines".to_owned(), Role::Strong)));
        paragraphs.extend(comparison.lines.iter().map(|line| {
            let spans = changes::line_change(line);
            (spans.iter().map(|span| &*span.text).collect(), spans.last().map_or(Role::Plain, |span| span.role))
        }));
        Self::new("What changed", Content::Paragraphs(paragraphs))
    }

    pub fn messages(loading: &Loading, measuring: &Measuring, view: Option<&KernelView>) -> Self {
        let mut paragraphs = Vec::new();
        let mut section = |title: &str, role: Role, messages: Vec<String>| {
            if !messages.is_empty() {
                let more = messages.len().checked_sub(MAX_MESSAGES + 1).map(|more| format!("and {} more", more + 1));
                paragraphs.push((title.to_owned(), role));
                paragraphs.extend(messages.into_iter().take(MAX_MESSAGES).chain(more).map(|text| (text, Role::Plain)));
                paragraphs.push((String::new(), Role::Plain));
            }
        };
        section("This is the last good build", Role::Warning, Vec::from_iter(loading.stale.clone()));
        if let Some(view) = view {
            section("Why this kernel's figures are approximate", Role::Warning, view.analysis().why_approximate());
            section("Why its spills are not exact", Role::Warning, Vec::from_iter(spill_doubt(view.analysis())));
        }
        let errors =
            loading.catalog.found.errors.iter().chain(loading.catalog.failures.values()).chain(&loading.watch_failure);
        section("Errors", Role::Error, Vec::from_iter(errors.map(ToString::to_string).collect::<BTreeSet<_>>()));
        section("Warnings", Role::Warning, loading.catalog.found.warnings.iter().map(ToString::to_string).collect());
        let found = &loading.catalog.found;
        let logs = found.errors.iter().chain(&found.warnings).flat_map(|problem| problem.log.iter().cloned());
        section("What the compiler printed", Role::Strong, logs.collect());
        match measuring.outcome() {
            Some(Ok(Measured { measurement, line })) => {
                let source = match line {
                    Some(line) => format!("{measurement}, from this line: {line:.MAX_QUOTE$}"),
                    None => format!("{measurement} of wall time, as it printed no figure."),
                };
                section("The benchmark", Role::Strong, vec![source]);
            }
            Some(Err(problem)) => {
                section("The benchmark failed", Role::Error, vec![problem.to_string()]);
                section("What the benchmark printed", Role::Strong, problem.log.clone());
            }
            None => {}
        }
        if paragraphs.pop().is_none() {
            paragraphs.push(("No errors, warnings or caveats.".to_owned(), Role::Plain));
        }
        Self::new("Messages", Content::Paragraphs(paragraphs))
    }

    pub fn hints() -> Vec<Hint> {
        vec![
            Hint::listing(Command::Down, "down"),
            Hint::listing(Command::Up, "up"),
            Hint::dialog(Command::Cancel, "close"),
        ]
    }

    pub const fn step(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines);
    }

    /// False for a command that keeps its usual meaning, because the user did not open this page.
    pub fn run(&mut self, command: Command, cx: &Context<'_>, out: &mut Outbox) -> bool {
        if self.is_failure
            && matches!(command, Command::Quit | Command::Reload | Command::Help | Command::Messages | Command::Edit)
        {
            return false;
        }
        if let Some(lines) = command.step(self.popup(cx.layout).inner.height.into()) {
            self.step(lines);
        } else if matches!(command, Command::Copy | Command::CopyAll) {
            copy(clipping(self.lines.iter().cloned(), cx.setup.look), out);
        } else if command.closes_overlay() {
            out.request(Request::CloseOverlay);
        }
        true
    }

    pub fn click(&self, at: Position, layout: &Layout, out: &mut Outbox) {
        if !self.popup(layout).frame.contains(at) {
            out.request(Request::CloseOverlay);
        }
    }

    pub fn draw(&self, layout: &Layout, canvas: &mut Canvas<'_, '_>) {
        let popup = self.popup(layout);
        let below = self.lines.len().saturating_sub(self.top + usize::from(popup.inner.height));
        canvas.popup(
            &popup,
            self.title,
            &if below > 0 { format!("{} {below} more", glyphs::DOWN) } else { String::new() },
        );
        canvas.lines(popup.inner, self.lines.iter().skip(self.top));
    }

    pub fn popup(&self, layout: &Layout) -> Popup {
        if self.is_failure {
            return layout.drawer(self.lines.len(), layout.columns.is_some());
        }
        layout.popup(self.lines.iter().map(|line| text::width(line)).max().unwrap_or(0), self.lines.len())
    }

    pub fn resize(&mut self, layout: &Layout) {
        let room = usize::from(layout.body.width.saturating_sub(4));
        if self.room != Some(room) {
            self.room = Some(room);
            self.lines = match &self.content {
                Content::Blocks(blocks) => in_columns(blocks, (room / COLUMN_WIDTH).clamp(1, 3)),
                Content::Paragraphs(paragraphs) => {
                    let width = if self.is_failure { room } else { room.min(PROSE_WIDTH) };
                    paragraphs.iter().flat_map(|(text, role)| text::wrap(text, *role, width)).collect()
                }
            };
        }
        self.top = self.top.min(self.lines.len().saturating_sub(self.popup(layout).inner.height.into()));
    }
}

fn in_columns(blocks: &[Vec<Spans<'static>>], count: usize) -> Vec<Spans<'static>> {
    let total: usize = blocks.iter().map(|block| block.len() + 1).sum();
    let mut columns = vec![Vec::new(); count];
    let mut placed = 0;
    for block in blocks {
        let column = &mut columns[(placed + block.len() / 2) * count / total];
        column.extend((!column.is_empty()).then(Vec::new));
        column.extend(block.iter().cloned());
        placed += block.len() + 1;
    }
    let line = |at: usize| {
        columns.iter().enumerate().fold(Vec::new(), |line, (number, column)| {
            let mut line = text::padded(line, number * COLUMN_WIDTH);
            line.extend(column.get(at).cloned().unwrap_or_default());
            line
        })
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}
