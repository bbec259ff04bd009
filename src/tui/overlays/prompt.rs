//! One line of input: a search, a filter, or a place to go. The listing follows it as it is typed.

use crate::insight::SourceLine;
use crate::listing::{Filter, Role};
use crate::tui::canvas::Canvas;
use crate::tui::command::Command;
use crate::tui::kernel_view::{Direction, KernelView};
use crate::tui::layout::Layout;
use crate::tui::outbox::{Outbox, Question, Request};
use crate::tui::text::{self, span};
use crate::tui::typing;
use crossterm::event::Event;
use regex::{Regex, RegexBuilder};
use tui_input::Input;

pub struct Prompt {
    question: Question,
    input: Input,
    /// Why the text as it stands cannot be accepted.
    objection: Option<String>,
    /// The cursor's row when the prompt opened.
    origin: usize,
    earlier_search: Option<Regex>,
    earlier_filter: Filter,
}

impl Prompt {
    pub fn new(question: Question, view: &KernelView) -> Self {
        let earlier_search = view.search.clone();
        let earlier_filter = view.filter().clone();
        Self {
            question,
            input: Input::default(),
            objection: None,
            origin: view.cursor(),
            earlier_search,
            earlier_filter,
        }
    }

    /// Another build has come into view.
    pub const fn restart_from(&mut self, row: usize) {
        self.origin = row;
    }

    pub fn on_text(&mut self, event: &Event, view: &mut KernelView) {
        if typing::edit(&mut self.input, event) {
            self.preview(view);
        }
    }

    pub fn run(&mut self, command: Command, view: &mut KernelView, out: &mut Outbox) {
        if command == Command::Cancel {
            self.undo(view);
            out.request(Request::CloseOverlay);
        } else if command == Command::Accept {
            match self.accept(view) {
                Err(objection) => self.objection = Some(objection),
                Ok(remark) => {
                    out.request(Request::CloseOverlay);
                    if let (Question::BlockSize, Ok(size)) = (self.question, self.block_size()) {
                        out.request(Request::SetBlockSize(size));
                    }
                    if let Some(remark) = remark {
                        out.say(remark);
                    }
                }
            }
        }
    }

    pub fn draw(&self, layout: &Layout, canvas: &mut Canvas<'_, '_>) {
        let objection = span(self.objection.as_deref().unwrap_or_default(), Role::Warning);
        canvas.field(layout.message, &format!(" {}", self.label()), &self.input, objection, true);
    }

    const fn label(&self) -> &'static str {
        match self.question {
            Question::Search => "/",
            Question::Filter => "Show rows matching: ",
            Question::GoTo => "Go to address, label or :line: ",
            Question::BlockSize => "Threads per block: ",
        }
    }

    /// Puts the view back as it was when the prompt opened.
    fn undo(&self, view: &mut KernelView) {
        view.search.clone_from(&self.earlier_search);
        if self.question == Question::Filter {
            view.set_filter(self.earlier_filter.clone());
        }
        if !view.lines.is_empty() {
            view.show(self.origin);
        }
    }

    /// Shows what accepting the text would do.
    fn preview(&mut self, view: &mut KernelView) {
        self.objection = None;
        let text = self.input.value();
        let regex = match self.question {
            Question::GoTo | Question::BlockSize => return,
            Question::Search | Question::Filter => compile(text),
        };
        match regex {
            Err(objection) => self.objection = Some(objection),
            Ok(regex) if self.question == Question::Filter => {
                view.set_filter(Filter { only: None, grep: regex, context: self.earlier_filter.context });
            }
            Ok(regex) => {
                self.undo(view);
                let Some(regex) = regex else { return };
                view.search = Some(regex);
                match view.find(Direction::Forward, |row| view.is_match(row)) {
                    Some(row) => view.show(row),
                    None => self.objection = Some("no match".to_owned()),
                }
            }
        }
    }

    fn block_size(&self) -> Result<Option<u32>, String> {
        let text = self.input.value().trim();
        let size = text.parse().ok().filter(|size| (1..=1024).contains(size));
        if text.is_empty() || size.is_some() {
            Ok(size)
        } else {
            Err("give 1 to 1024, or nothing for the kernel's own".to_owned())
        }
    }

    /// Returns what to tell the user, or an objection that keeps the prompt open.
    fn accept(&self, view: &mut KernelView) -> Result<Option<String>, String> {
        let text = self.input.value();
        match self.question {
            Question::BlockSize => _ = self.block_size()?,
            Question::GoTo if text.trim().is_empty() => {}
            Question::GoTo => {
                let place = text.trim().rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
                let (row, remark) = match place {
                    Some((file, line)) => locate_line(file, line, view)?,
                    None => (locate(text.trim(), view)?, None),
                };
                view.jump(row);
                return Ok(remark);
            }
            Question::Filter if text.is_empty() => view.set_filter(Filter { grep: None, ..view.filter().clone() }),
            Question::Filter => _ = compile(text)?,
            Question::Search if text.is_empty() => {}
            Question::Search => {
                compile(text)?;
                view.remember(self.origin, view.cursor());
                let is_shown_match =
                    |line: &&_| matches!(line, &&crate::listing::Line::Instruction(row) if view.is_match(row));
                return Ok(Some(match view.lines.iter().filter(is_shown_match).count() {
                    0 => format!("No match for {text}"),
                    rows => format!("Found on {}", text::count(rows, "row")),
                }));
            }
        }
        Ok(None)
    }
}

/// Ignores case unless the pattern holds a capital letter of its own, which the `S` of `\S` is not.
fn compile(pattern: &str) -> Result<Option<Regex>, String> {
    let mut letters = pattern.chars().zip(std::iter::once(' ').chain(pattern.chars()));
    let has_capital = letters.any(|(letter, before)| letter.is_uppercase() && before != '\\');
    let regex = RegexBuilder::new(pattern).case_insensitive(!has_capital).build().map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("bad regex: {cause}. Put \\ before a literal [ ( . + or *")
    })?;
    Ok((!pattern.is_empty()).then_some(regex))
}

/// The first row of a source line, or of the next line that has code, with a remark if so. `file` is the end of a
/// path; without one, the cursor's file is meant.
fn locate_line(file: &str, line: u32, view: &KernelView) -> Result<(usize, Option<String>), String> {
    let lines = &view.study.lines;
    let first = lines.keys().next().ok_or("no source lines: use -lineinfo")?;
    let current = SourceLine::of(view.analysis(), view.cursor()).map_or(first.file.clone(), |line| line.file);
    let is_meant = |path: &str| match path.strip_suffix(file.trim_start_matches("./")) {
        _ if file.is_empty() => *path == *current,
        Some(folder) => folder.is_empty() || folder.ends_with(['/', '\\']),
        None => file.ends_with(&format!("/{}", path.trim_start_matches("./"))),
    };
    let in_file = || lines.iter().filter(|(place, _)| is_meant(&place.file));
    let last = in_file().map(|(place, _)| place.line).max().ok_or("no code from that file")?;
    let found = in_file().filter(|(place, _)| place.line >= line).min_by_key(|(place, _)| place.line);
    let (place, pressure) = found.ok_or_else(|| format!("its code ends at line {last}"))?;
    let remark = (place.line != line).then(|| format!("Line {line} has no code in this kernel. This is {place}"));
    Ok((pressure.rows[0], remark))
}

/// A label, a hexadecimal address, or part of a label, in that order.
fn locate(text: &str, view: &KernelView) -> Result<usize, String> {
    let label =
        |wanted: &dyn Fn(&str) -> bool| view.listing.labels().find(|(_, name)| wanted(name)).map(|(row, _)| row);
    if let Some(row) = label(&|name| name.trim_start_matches('.') == text.trim_matches(['.', ':'])) {
        return Ok(row);
    }
    let instructions = &view.analysis().kernel.code.instructions;
    let Ok(address) = u64::from_str_radix(text.to_lowercase().trim_start_matches("0x"), 16) else {
        return label(&|name| name.contains(text)).ok_or_else(|| "no such label; try 1a0 or :12".to_owned());
    };
    let last = instructions.len() - 1;
    if address > instructions[last].address.into() {
        return Err(format!("the kernel ends at {}", view.address(last)));
    }
    Ok(instructions.partition_point(|instruction| u64::from(instruction.address) <= address).saturating_sub(1))
}
