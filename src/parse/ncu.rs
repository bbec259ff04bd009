//! The rows of Nsight Compute's `--page source --csv`, in its `sass` and `cuda,sass` layouts.
//!
//! Lines are taken one at a time, because the profiled program's own output can lie between them.

use super::{bare, bounded, measures};
use crate::sass::limits::{MAX_NAME_BYTES, MAX_PATH_BYTES};
use csv::{Position, ReaderBuilder, StringRecord};
use regex::Regex;
use std::collections::HashMap;
use std::io::{Cursor, SeekFrom};
use std::rc::Rc;
use std::sync::LazyLock;

/// An export with every metric has about a hundred.
const MAX_COLUMNS: usize = 1024;

/// Follows the headings of an export.
#[derive(Default)]
pub struct Table {
    /// Made at the first heading, which shows the delimiter, and reused as it is costly to build.
    splitter: Option<csv::Reader<Cursor<Vec<u8>>>>,
    delimiter: u8,
    record: StringRecord,
    header: Vec<Heading>,
    kernel: Rc<str>,
    file: Rc<str>,
    source_line: Option<u32>,
    /// How many tables each kernel has had for each file. A launch has one per file.
    tables: HashMap<(Rc<str>, Rc<str>), u32>,
    launch: u32,
}

pub struct Heading {
    pub written: String,
    /// Its words in lower case, joined by `_`: `samples` for `# Samples`. Other programs respell headings.
    pub key: String,
}

impl Heading {
    fn new(cell: &str) -> Self {
        let words = cell.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        Self { written: cell.trim().to_owned(), key: Vec::from_iter(words).join("_").to_lowercase() }
    }
}

/// One instruction. In the `cuda,sass` layout rows come in source order, and one can come twice.
pub struct Row<'a> {
    /// Demangled. Empty if the export has no heading that names it.
    pub kernel: &'a Rc<str>,
    /// Where the kernel was loaded on the GPU, plus the instruction's offset.
    pub address: u64,
    /// The file and line that it is listed under.
    pub source: Option<(&'a Rc<str>, u32)>,
    /// Counted from 1 for each kernel name.
    pub launch: u32,
    header: &'a [Heading],
    record: &'a StringRecord,
}

impl<'a> Row<'a> {
    pub fn code(&self) -> &'a str {
        code(self.header, self.record)
    }

    /// Each heading with its cell.
    pub fn columns(&self) -> impl Iterator<Item = (&'a Heading, &'a str)> {
        self.header.iter().zip(self.record.iter().map(str::trim))
    }
}

pub enum Entry<'a> {
    Instruction(Row<'a>),
    /// A row that was cut short or has lost its address, and what it has of its instruction.
    Damaged(&'a str),
    /// A heading or a line of CUDA source.
    Context,
    /// A heading that is past a limit, and what was done about it.
    Excess(String),
    /// No part of an export.
    Foreign,
}

impl Table {
    pub fn read(&mut self, line: &str) -> Entry<'_> {
        if self.split(line).is_none() {
            return Entry::Foreign;
        }
        let record = &self.record;
        let set = |field: &mut Rc<str>, (text, excess): (&str, Option<String>)| {
            *field = text.into();
            excess
        };
        let is_heading = |heading: &str| record.iter().any(|cell| cell.trim().eq_ignore_ascii_case(heading));
        let first = Heading::new(record.get(0).unwrap_or_default());
        let excess = match (first.key.as_str(), record.get(1).map(str::trim)) {
            ("kernel_name" | "function_name", Some(name)) => {
                set(&mut self.kernel, bounded("name", name, MAX_NAME_BYTES))
            }
            ("file_path" | "file_name", Some(path)) => set(&mut self.file, bounded("path", path, MAX_PATH_BYTES)),
            _ if is_heading("address") && is_heading("source") => {
                self.header = record.iter().take(MAX_COLUMNS).map(Heading::new).collect();
                self.source_line = None;
                let tables = self.tables.entry((self.kernel.clone(), self.file.clone())).or_default();
                *tables += 1;
                self.launch = *tables;
                (record.len() > MAX_COLUMNS).then(|| format!("cut a table at the limit of {MAX_COLUMNS} columns"))
            }
            _ => return self.read_row(),
        };
        excess.map_or(Entry::Context, Entry::Excess)
    }

    fn read_row(&mut self) -> Entry<'_> {
        let cell = |key| cells(&self.header, &self.record, key).next();
        let line = cell("line_no").filter(|&cell| cell != "-").and_then(|cell| measures::count(cell)?.try_into().ok());
        self.source_line = line.or(self.source_line);
        let code = code(&self.header, &self.record);
        let is_cut_short =
            self.record.len() < self.header.len() && self.record.iter().next_back().map(str::trim) == Some(code);
        match cell("address").and_then(address) {
            Some(_) if is_cut_short => Entry::Damaged(code),
            Some(address) => Entry::Instruction(Row {
                kernel: &self.kernel,
                address,
                source: self.source_line.map(|line| (&self.file, line)),
                launch: self.launch,
                header: &self.header,
                record: &self.record,
            }),
            None if line.is_some() => Entry::Context,
            None if self.record.len() == self.header.len() && bare::is_instruction(code) => Entry::Damaged(code),
            None => Entry::Foreign,
        }
    }

    fn split(&mut self, line: &str) -> Option<()> {
        // Until there is a table, a line of the program's own output may have passed for a heading.
        if self.header.is_empty() {
            let delimiter = heading_delimiter(line)?;
            if delimiter != self.delimiter {
                let mut builder = ReaderBuilder::new();
                builder.delimiter(delimiter).has_headers(false).flexible(true);
                self.splitter = Some(builder.from_reader(Cursor::default()));
                self.delimiter = delimiter;
            }
        }
        let splitter = self.splitter.as_mut()?;
        copy_unpadded(line, self.delimiter, splitter.get_mut().get_mut());
        splitter.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        splitter.read_record(&mut self.record).ok()?.then_some(())
    }
}

/// Leaves out the spaces before each cell, behind which a quote would not count as one.
fn copy_unpadded(line: &str, delimiter: u8, copy: &mut Vec<u8>) {
    copy.clear();
    let mut is_quoted = false;
    for byte in line.bytes() {
        is_quoted ^= byte == b'"';
        if byte != b' ' || is_quoted || copy.last().is_some_and(|&last| last != delimiter) {
            copy.push(byte);
        }
    }
}

fn cells<'a>(header: &[Heading], record: &'a StringRecord, key: &str) -> impl Iterator<Item = &'a str> {
    header.iter().zip(record).filter(move |(heading, _)| heading.key == key).map(|(_, cell)| cell.trim())
}

/// The `cuda,sass` layout has two `Source` columns, and leaves the other empty beside an instruction.
fn code<'a>(header: &[Heading], record: &'a StringRecord) -> &'a str {
    cells(header, record, "source").filter(|cell| !matches!(*cell, "" | "-")).last().unwrap_or_default()
}

/// The delimiter after one of an export's headings. A spreadsheet may have changed it.
fn heading_delimiter(line: &str) -> Option<u8> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?i-u)(?:^|[,;\t])[ "]*(?:(?:kernel|function|file)[ _-]+(?:name|path)|address|source)[ "]*[,;\t]"#,
        )
        .expect("a valid pattern")
    });
    HEADING.find(line)?.as_str().bytes().next_back()
}

/// `0x7f10e37ac200`, or `00007f10 e37ac200` as the graphical program shows it.
fn address(cell: &str) -> Option<u64> {
    match cell.strip_prefix("0x").or(cell.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(&cell.replace(' ', ""), 16).ok().filter(|_| cell.len() >= 12),
    }
}
