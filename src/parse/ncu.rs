//! The rows of Nsight Compute's `--page source --csv`, in its `sass` and `cuda,sass` layouts.
//!
//! Lines are taken one at a time, because the profiled program's own output can lie between them.

use super::{bare, bounded, measures};
use crate::sass::limits::{MAX_NAME_BYTES, MAX_PATH_BYTES};
use csv::{Position, ReaderBuilder, StringRecord};
use std::collections::HashMap;
use std::io::{Cursor, SeekFrom};
use std::rc::Rc;

/// An export with every metric has about a hundred.
const MAX_COLUMNS: usize = 1024;

/// Follows the headings of an export.
#[derive(Default)]
pub struct Table {
    /// Made at the first heading, which shows the delimiter, and reused as it is costly to build.
    splitter: Option<csv::Reader<Cursor<Vec<u8>>>>,
    record: StringRecord,
    header: StringRecord,
    kernel: Rc<str>,
    file: Rc<str>,
    source_line: Option<u32>,
    /// How many tables each kernel has had for each file. A launch has one per file.
    tables: HashMap<(Rc<str>, Rc<str>), u32>,
    launch: u32,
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
    header: &'a StringRecord,
    record: &'a StringRecord,
}

impl<'a> Row<'a> {
    /// The cell under a heading, such as `# Samples`. Of the two `Source` columns, this gives the SASS.
    pub fn column(&self, heading: &str) -> Option<&'a str> {
        cell(self.header, self.record, heading)
    }

    /// Each heading with its cell.
    pub fn columns(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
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
        let excess = match (record.get(0), record.get(1)) {
            (Some("Kernel Name" | "Function Name"), Some(name)) => {
                set(&mut self.kernel, bounded("name", name, MAX_NAME_BYTES))
            }
            (Some("File Path" | "File Name"), Some(path)) => set(&mut self.file, bounded("path", path, MAX_PATH_BYTES)),
            _ if ["Address", "Source"].iter().all(|heading| record.iter().any(|cell| cell == *heading)) => {
                self.header = record.iter().take(MAX_COLUMNS).collect();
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
        let cell = |heading| cell(&self.header, &self.record, heading);
        let line = cell("Line No").filter(|&cell| cell != "-").and_then(|cell| measures::count(cell)?.try_into().ok());
        self.source_line = line.or(self.source_line);
        let code = cell("Source").unwrap_or_default();
        let is_cut_short =
            self.record.len() < self.header.len() && self.record.iter().next_back().map(str::trim) == Some(code);
        match cell("Address").and_then(address) {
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
        if self.splitter.is_none() {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(heading_delimiter(line)?).has_headers(false).flexible(true);
            self.splitter = Some(builder.from_reader(Cursor::default()));
        }
        let splitter = self.splitter.as_mut()?;
        line.as_bytes().clone_into(splitter.get_mut().get_mut());
        splitter.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        splitter.read_record(&mut self.record).ok()?.then_some(())
    }
}

fn cell<'a>(header: &StringRecord, record: &'a StringRecord, heading: &str) -> Option<&'a str> {
    let mut columns = header.iter().enumerate().filter(|(_, cell)| *cell == heading).map(|(index, _)| index);
    let first = columns.next()?;
    record.get(if heading == "Source" { columns.next().unwrap_or(first) } else { first }).map(str::trim)
}

/// The delimiter after one of an export's headings. A spreadsheet may have changed it.
fn heading_delimiter(line: &str) -> Option<u8> {
    const HEADINGS: [&str; 6] = ["Kernel Name", "Function Name", "File Path", "File Name", "Address", "Source"];
    HEADINGS.iter().find_map(|heading| {
        let (before, after) = line.split_once(heading)?;
        let delimiter = after.trim_start_matches('"').chars().next().filter(|next| ",;\t".contains(*next))?;
        let before = before.trim_end_matches('"');
        (before.is_empty() || before.ends_with(delimiter)).then_some(delimiter as u8)
    })
}

/// `0x7f10e37ac200`, or `00007f10 e37ac200` as the graphical program shows it.
fn address(cell: &str) -> Option<u64> {
    match cell.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(&cell.replace(' ', ""), 16).ok().filter(|_| cell.len() >= 12),
    }
}
