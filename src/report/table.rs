//! Rows of cells, laid out for reading.

use super::{Page, markdown};
use crate::listing::{Role, Span, safe};
use crate::sass::distinct_names;
use rayon::prelude::*;
use std::io::{self, Write};

const GAP: usize = 2;
/// In a pipe there is no width to fit, but one 3,000-character name should not pad every row.
const NAME_IN_A_PIPE: usize = 80;
const MIN_NAME: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A kernel's name, which is shortened to fit.
    Name,
    Text,
    Number,
}

#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    /// Sentences to print below it.
    pub notes: Vec<String>,
}

struct Column {
    title: &'static str,
    kind: Kind,
    cells: Vec<Span<'static>>,
}

/// A cell of untrusted text.
pub fn cell(text: &str, role: Role) -> Span<'static> {
    Span::new(safe(text).into_owned(), role)
}

/// A number, or `?` where the input does not tell.
pub fn known(value: Option<impl ToString>) -> Span<'static> {
    value.map_or(Span::new("?", Role::Faint), |value| Span::new(value.to_string(), Role::Plain))
}

impl Table {
    /// Adds a column, unless all its cells are empty.
    pub fn column(&mut self, title: &'static str, kind: Kind, cells: impl IntoIterator<Item = Span<'static>>) {
        let cells: Vec<Span<'static>> = cells.into_iter().collect();
        if cells.iter().any(|cell| !cell.text.is_empty()) {
            self.columns.push(Column { title, kind, cells });
        }
    }

    fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    fn shorten_names(&mut self, width: usize) {
        for column in self.columns.iter_mut().filter(|column| column.kind == Kind::Name) {
            let names = distinct_names(&Vec::from_iter(column.cells.iter().map(|cell| &*cell.text)), width);
            column.cells.iter_mut().zip(names).for_each(|(cell, name)| cell.text = name.into());
        }
    }

    pub fn write_markdown(mut self, mut out: impl Write) -> io::Result<()> {
        self.shorten_names(NAME_IN_A_PIPE);
        let mut paragraphs: Vec<String> = self.notes.iter().map(|note| markdown::prose(note) + "\n").collect();
        if self.rows() > 0 {
            let line = |text: &dyn Fn(&Column) -> String| {
                format!("| {} |\n", Vec::from_iter(self.columns.iter().map(text)).join(" | "))
            };
            let mut table = line(&|column| column.title.to_owned());
            table += &line(&|column| if column.kind == Kind::Number { "---:" } else { "---" }.to_owned());
            for row in 0..self.rows() {
                table += &line(&|column| match &column.cells[row] {
                    name if column.kind == Kind::Name => markdown::code(&name.text),
                    path if path.role == Role::Source => markdown::code(&path.text),
                    other => markdown::prose(&other.text),
                });
            }
            paragraphs.insert(0, table);
        }
        out.write_all(paragraphs.join("\n").as_bytes())
    }

    pub fn write_text(mut self, mut out: impl Write, page: Page) -> io::Result<()> {
        let width = |column: &Column| column.cells.iter().map(Span::width).fold(column.title.len(), usize::max);
        let others: usize =
            self.columns.iter().filter(|column| column.kind != Kind::Name).map(|column| width(column) + GAP).sum();
        let room = page.width.map_or(NAME_IN_A_PIPE, |total| total.saturating_sub(others).max(MIN_NAME));
        self.shorten_names(room);
        let widths: Vec<usize> = self.columns.iter().map(width).collect();

        let line = |mut text: String, row: Option<usize>| {
            let mut spans = Vec::with_capacity(3 * widths.len());
            for (column, &width) in self.columns.iter().zip(&widths) {
                let cell = match row.map(|row| &column.cells[row]) {
                    Some(cell) => Span::new(&*cell.text, cell.role),
                    None => Span::new(column.title, Role::Strong),
                };
                let padding = width - cell.width();
                let before = if column.kind == Kind::Number { padding } else { 0 };
                spans.extend([Span::blank(before), cell, Span::blank(padding - before + GAP)]);
            }
            spans.pop();
            page.line(&mut text, &spans);
            text
        };
        let mut text = line(String::new(), None);
        text.par_extend((0..self.rows()).into_par_iter().map(Some).fold(String::new, line));
        if !self.notes.is_empty() {
            text.push('\n');
        }
        for note in &self.notes {
            page.line(&mut text, &[cell(note, Role::Faint)]);
        }
        out.write_all(text.as_bytes())
    }
}
